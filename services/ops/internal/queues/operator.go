// Package queues is the broker access that the ops service needs: draining the dead-letter queue,
// putting messages back, measuring queues and watching events. Ordinary services have no use for it.
package queues

import (
	"context"
	"errors"
	"maps"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/retry"
	"example.com/orderflow/pkg/messaging"
)

// DeadLetterQueue is the queue that Drain empties.
const DeadLetterQueue = broker.DeadLetterQueue

const (
	// InspectTimeout keeps a frozen broker from holding up a page.
	InspectTimeout = 3 * time.Second

	drainPrefetch = 200
	drainGather   = 10 * time.Millisecond
)

// Message is a message with the library's headers and its producer's own. Its strings may be any bytes.
type Message struct {
	ID            string
	Type          string
	CorrelationID string
	ContentType   string
	Timestamp     time.Time
	Headers       map[string]string
	Body          []byte
}

// AggregateID is empty for a message that was published without the CloudEvents headers.
func (m Message) AggregateID() string { return m.Headers[broker.HeaderSubject] }

// Time is when the event was written, or zero if the message does not say.
func (m Message) Time() time.Time { return broker.Message(m).Time() }

// EraseOrigin takes out the ids and headers that a caller chose, for an aggregate that has been erased.
func (m *Message) EraseOrigin(aggregateID string) { (*broker.Message)(m).EraseOrigin(aggregateID) }

// Number is the event's number within its aggregate, or 0 if it has none.
func (m Message) Number() int64 {
	number, _ := broker.Message(m).Sequence()
	return number
}

// OwnHeaders returns the headers that its producer added, which may hold anything. Those that are not plain text
// are together in one, with its other properties.
func (m Message) OwnHeaders() map[string]string {
	own := maps.Clone(m.Headers)
	maps.DeleteFunc(own, func(name, _ string) bool { return broker.IsLibraryHeader(name) })
	return own
}

// DeadLetter is a message from the dead-letter queue.
type DeadLetter struct {
	Message Message
	// Queue is where it died. It is empty if the message was unroutable.
	Queue string
	// Reason is failed, unreadable, overflowed, expired or unroutable.
	Reason   string
	Error    string
	Attempts int
	// Exchange and RoutingKey are where an unroutable message was sent.
	Exchange, RoutingKey string
}

// Queue is a measurement of a queue. Ready leaves out the messages that consumers hold.
type Queue struct {
	Exists           bool
	Ready, Consumers int
}

// Broker opens connections as it needs them.
type Broker struct {
	name     string
	dialer   *broker.Dialer
	topology broker.Topology
	sender   *broker.Sender
	draining atomic.Bool

	// inspecting guards inspector. Unlike a mutex, it can be given up on while a frozen broker holds it.
	inspecting *semaphore.Weighted
	inspector  *broker.Conn
}

// New uses the configuration's Name, URL, Topology.Quorum and Topology.Provisioned.
func New(config messaging.Config) (*Broker, error) {
	dialer, err := broker.NewDialer(config.URL)
	if err != nil {
		return nil, err
	}
	dialer.Terms = broker.ServiceTerms()
	topology := broker.Topology{Quorum: config.Topology.Quorum, Provisioned: config.Topology.Provisioned}
	return &Broker{
		name: config.Name, dialer: dialer, topology: topology, inspecting: semaphore.NewWeighted(1),
		sender: &broker.Sender{Dialer: dialer, Name: config.Name + " replays", Topology: topology},
	}, nil
}

// Ready returns nil while Drain is consuming.
func (b *Broker) Ready() error {
	if !b.draining.Load() {
		return errors.New("not consuming " + DeadLetterQueue)
	}
	return nil
}

// Check returns every permission that Drain and Send lack. It changes nothing.
func (b *Broker) Check(ctx context.Context) error {
	return b.dialer.Check(ctx, b.name+" check", broker.Needs{
		Topologies: []broker.Topology{b.topology}, Reads: []string{DeadLetterQueue}, Writes: []string{broker.DefaultExchange},
	})
}

// Drain passes batches of dead letters to keep, and acks each batch once keep returns nil. It returns when
// ctx ends, keep fails or the connection is lost; unacked letters then go back to the queue.
func (b *Broker) Drain(ctx context.Context, keep func(context.Context, []DeadLetter) error) error {
	conn, err := b.dialer.Dial(ctx, b.name+" parking lot")
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.Declare(ctx, b.topology); err != nil {
		return err
	}
	prefetch := broker.Prefetch{Count: drainPrefetch, Bytes: broker.DefaultPrefetchBytes}
	stream, err := conn.Consume(ctx, DeadLetterQueue, prefetch)
	if err != nil {
		return err
	}
	b.draining.Store(true)
	defer b.draining.Store(false)

	for {
		batch, err := gather(ctx, stream)
		if err != nil {
			return err
		}
		if err := keep(ctx, deadLetters(batch)); err != nil {
			return err
		}
		if err := stream.Ack(batch...); err != nil {
			return err
		}
	}
}

// gather waits for a delivery, and returns it with those that follow within drainGather.
func gather(ctx context.Context, stream *broker.Stream) (batch []*broker.Delivery, err error) {
	var due <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-stream.Ended:
			return nil, broker.ErrDeliveriesEnded
		case <-due:
			return batch, nil
		case d := <-stream.Deliveries:
			if batch == nil {
				due = time.After(drainGather)
			}
			batch = append(batch, d)
		}
	}
}

func deadLetters(batch []*broker.Delivery) []DeadLetter {
	letters := make([]DeadLetter, len(batch))
	for i, d := range batch {
		letters[i] = DeadLetter{
			Message:    Message(d.Message),
			Queue:      d.Failure.Queue,
			Reason:     d.Failure.Reason,
			Error:      d.Failure.Error,
			Attempts:   d.Failure.Attempts,
			Exchange:   d.Exchange,
			RoutingKey: d.RoutingKey,
		}
	}
	return letters
}

// Send publishes at most 1,000 messages with fresh attempt counts, and returns nil for each that was
// confirmed and routed. An empty exchange, with a queue's name as the key, reaches that queue alone.
func (b *Broker) Send(ctx context.Context, exchange, key string, messages []Message) []error {
	outgoing := make([]broker.Outgoing, len(messages))
	for i, m := range messages {
		outgoing[i] = broker.Outgoing{Message: broker.Message(m), Exchange: exchange, RoutingKey: key}
	}
	return b.sender.Send(ctx, outgoing)
}

// Return is Send for letters that their queue shed. They keep the attempts that they have spent.
func (b *Broker) Return(ctx context.Context, queue string, letters []DeadLetter) []error {
	outgoing := make([]broker.Outgoing, len(letters))
	for i, letter := range letters {
		outgoing[i] = broker.Outgoing{Message: broker.Message(letter.Message), RoutingKey: queue}
		if letter.Attempts > 0 {
			outgoing[i].Failure = &broker.Failure{Queue: queue, Reason: broker.ReasonFailed, Error: letter.Error, Attempts: letter.Attempts}
		}
	}
	return b.sender.Send(ctx, outgoing)
}

// Inspect measures a queue.
func (b *Broker) Inspect(ctx context.Context, queue string) (q Queue, err error) {
	if err := b.inspecting.Acquire(ctx, 1); err != nil {
		return q, retry.BrokerDown(err)
	}
	defer b.inspecting.Release(1)
	// The end of a context closes the connection, which every request shares. So a caller that leaves must not end this one.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), InspectTimeout)
	defer cancel()
	if b.inspector == nil {
		if b.inspector, err = b.dialer.Dial(ctx, b.name+" inspector"); err != nil {
			return q, err
		}
	}
	if q.Ready, q.Consumers, q.Exists, err = b.inspector.Inspect(ctx, queue); err != nil {
		b.inspector.Close()
		b.inspector = nil
	}
	return q, err
}

// Tail calls listening once it is bound, then see for each event that one of the subscriptions matches,
// until ctx ends or see fails. It is at most once: a temporary queue, and no acks. It binds no wider than
// the subscriptions do, or it would keep unroutable messages from the dead-letter queue.
func (b *Broker) Tail(
	ctx context.Context, subscriptions []messaging.Subscription, listening func(), see func(Message) error,
) error {
	conn, err := b.dialer.Dial(ctx, b.name+" tail")
	if err != nil {
		return err
	}
	defer conn.Close()
	var bindings []broker.Binding
	for _, s := range subscriptions {
		bindings = append(bindings, bindingOf(s))
	}
	return conn.Tap(ctx, bindings, listening, func(m broker.Message) error { return see(Message(m)) })
}

// Close closes the connections that Send and Inspect opened.
func (b *Broker) Close() {
	b.sender.Close()
	_ = b.inspecting.Acquire(context.Background(), 1)
	defer b.inspecting.Release(1)
	if b.inspector != nil {
		b.inspector.Close()
	}
}
