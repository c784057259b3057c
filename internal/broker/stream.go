package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"example.com/orderflow/internal/retry"
)

// ErrDeliveriesEnded explains a stream that has ended.
var ErrDeliveriesEnded = retry.BrokerDown(
	errors.New("deliveries ended: the connection or channel closed, or the queue was deleted"))

// DefaultPrefetchBytes keeps a consumer of large messages small, since a handler makes several copies of each.
const DefaultPrefetchBytes = 8 << 20

// ackDelay is how long an ack may wait for those of the other deliveries in hand. That makes the default consumer 25% faster.
const ackDelay = 10 * time.Millisecond

// Prefetch bounds the deliveries that are not yet acked.
type Prefetch struct {
	Count int
	// Bytes can be passed by one message.
	Bytes int
}

// Stream is a queue's deliveries, and the account of those that are not yet acked.
//
// The broker can limit only their number. To limit their bytes the stream stops reading from the socket,
// so its connection must be used for nothing else.
type Stream struct {
	// Deliveries is never closed. Ended is, when no more will come.
	Deliveries <-chan *Delivery
	Ended      <-chan struct{}

	ch       *amqp.Channel
	socket   *socket
	maxBytes int
	// maxUnsent bounds the acks that wait, so that the broker keeps sending.
	maxUnsent int

	mu      sync.Mutex
	unacked []*Delivery // in the order delivered
	bytes   int
	lastAck time.Time
	// unsent counts the deliveries that are settled, and whose ack waits.
	unsent int
	// newest and oldestHeld are for TakePlace.
	newest, oldestHeld time.Time
}

// Consume starts deliveries that must be acked. They end with the connection. The prefetch is per consumer:
// a global one closes the connection on a quorum queue.
func (c *Conn) Consume(ctx context.Context, queue string, prefetch Prefetch) (*Stream, error) {
	s := &Stream{socket: c.socket, maxBytes: prefetch.Bytes, maxUnsent: prefetch.Count / 4}
	var from <-chan amqp.Delivery
	err := c.call(ctx, func() (err error) {
		if s.ch, err = c.amqp.Channel(); err != nil {
			return err
		}
		if err := s.ch.Qos(prefetch.Count, 0, false); err != nil {
			return err
		}
		from, err = s.ch.Consume(queue, "", false, false, false, false, nil)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("consume from %s: %w", queue, explainAccess("read on it", err))
	}

	// With room for the whole prefetch a send never blocks, so every delivery is counted as it arrives.
	deliveries, ended := make(chan *Delivery, prefetch.Count), make(chan struct{})
	s.Deliveries, s.Ended = deliveries, ended
	c.stream.Store(s)
	go func() {
		defer close(ended)
		for raw := range from {
			deliveries <- s.hold(raw)
		}
	}()
	return s, nil
}

func (s *Stream) hold(raw amqp.Delivery) *Delivery {
	d := Read(raw)
	d.tag, d.size, d.received = raw.DeliveryTag, len(raw.Body), time.Now()
	d.written = writtenAt(d.Message, d.received)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unacked = append(s.unacked, d)
	s.notePlace(d)
	s.bytes += d.size
	s.socket.pauseReading(s.bytes >= s.maxBytes)
	return d
}

// Ack tells the broker to forget deliveries. Any goroutine may call it.
func (s *Stream) Ack(deliveries ...*Delivery) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range deliveries {
		d.settled = true
		s.bytes -= d.size
	}
	s.lastAck = time.Now()
	s.socket.pauseReading(s.bytes >= s.maxBytes)

	isFirst := s.unsent == 0
	s.unsent += len(deliveries)
	if othersInHand := s.unsent < len(s.unacked); !othersInHand || s.unsent >= s.maxUnsent {
		return retry.BrokerDown(s.sendAcks())
	}
	if isFirst {
		time.AfterFunc(ackDelay, s.flushAcks)
	}
	return nil
}

// flushAcks ignores a failure, which ends the deliveries too.
func (s *Stream) flushAcks() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.sendAcks()
}

// sendAcks uses a multiple ack only for an unbroken run from the oldest delivery, since that covers every
// earlier one on the channel, other workers' too.
func (s *Stream) sendAcks() error {
	defer func() {
		s.unacked, s.unsent = slices.DeleteFunc(s.unacked, func(d *Delivery) bool { return d.settled }), 0
	}()
	run := 0
	for run < len(s.unacked) && s.unacked[run].settled {
		run++
	}
	if run > 0 {
		if err := s.ch.Ack(s.unacked[run-1].tag, true); err != nil {
			return err
		}
	}
	for _, d := range s.unacked[run:] {
		if !d.settled {
			continue
		}
		if err := s.ch.Ack(d.tag, false); err != nil {
			return err
		}
	}
	return nil
}

// Progress is how a stream's consumer is getting on. Both times are zero while it holds nothing.
type Progress struct {
	// Oldest is how long the oldest unacked delivery has been held.
	Oldest time.Duration
	// SinceAck is how long deliveries have been held with none acked.
	SinceAck time.Duration
}

// Progress measures the stream now.
func (s *Stream) Progress() Progress {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unacked) == 0 {
		return Progress{}
	}
	oldest := time.Since(s.unacked[0].received)
	return Progress{Oldest: oldest, SinceAck: min(oldest, time.Since(s.lastAck))}
}
