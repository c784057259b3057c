package broker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"example.com/orderflow/internal/retry"
)

const (
	// MaxSend is the most messages one Send takes. The buffer for returns is as large, because the
	// client drops a return that nobody reads.
	MaxSend = 1000
	// ConfirmTimeout is the longest that Send takes.
	ConfirmTimeout = 10 * time.Second
)

// Why a message was not sent. After any other error, and after ErrTimeout, the broker may or may not have it.
var (
	ErrNeverAccepted = errors.New("the broker will never accept this message")
	ErrReturned      = errors.New("returned by the broker: no queue takes it")
	ErrNacked        = errors.New("refused by the broker (nack)")
	ErrTimeout       = errors.New("no confirm from the broker in time")
	ErrBlocked       = errors.New("the broker is blocking publishers: it has a memory or disk alarm")
)

// LinkFailure returns the first of Send's results that is not about its own message, or nil.
func LinkFailure(results []error) error {
	for _, err := range results {
		aboutTheMessage := errors.Is(err, ErrNeverAccepted) || errors.Is(err, ErrReturned) || errors.Is(err, ErrNacked)
		if err != nil && !aboutTheMessage {
			return err
		}
	}
	return nil
}

// Sender publishes on a connection of its own, which it opens when needed. A connection shared with a
// consumer would stop that consumer's acks during a broker alarm.
type Sender struct {
	Dialer   *Dialer
	Name     string
	Topology Topology

	mu       sync.Mutex
	conn     atomic.Pointer[Conn]
	declared time.Time
	ch       *amqp.Channel
	returns  chan amqp.Return
	closes   chan *amqp.Error
}

// Blocked reports whether a broker alarm is holding this sender up.
func (s *Sender) Blocked() bool {
	conn := s.conn.Load()
	return conn != nil && conn.blocked.Load()
}

// Prepare connects and declares the topology, as far as either is due.
func (s *Sender) Prepare(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.prepare(ctx)
}

// Redeclare is Prepare with the topology declared whether or not that is due.
func (s *Sender) Redeclare(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.declared = time.Time{}
	return s.prepare(ctx)
}

// Measure is Conn.Inspect in one round trip, for a queue of the sender's topology.
func (s *Sender) Measure(ctx context.Context, queue string) (ready, consumers int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.prepare(ctx); err != nil {
		return 0, 0, err
	}
	err = s.conn.Load().call(ctx, func() error {
		ready, consumers, err = measure(s.ch, queue)
		return err
	})
	if err != nil {
		s.declared = time.Time{}
	}
	return ready, consumers, explainAccess("read on "+queue, err)
}

func (s *Sender) prepare(ctx context.Context) (err error) {
	conn := s.conn.Load()
	if conn == nil || conn.amqp.IsClosed() {
		if conn, err = s.Dialer.Dial(ctx, s.Name); err != nil {
			return err
		}
		s.conn.Store(conn)
		s.declared, s.ch = time.Time{}, nil
	}
	if conn.blocked.Load() {
		return retry.BrokerDown(ErrBlocked)
	}
	if time.Since(s.declared) > RedeclareEvery {
		if err := conn.Declare(ctx, s.Topology); err != nil {
			return err
		}
		s.declared = time.Now()
	}
	if s.ch != nil && !s.ch.IsClosed() {
		return nil
	}
	return conn.call(ctx, func() error {
		ch, err := conn.amqp.Channel()
		if err != nil {
			return err
		}
		if err := ch.Confirm(false); err != nil {
			return err
		}
		s.ch = ch
		s.returns = ch.NotifyReturn(make(chan amqp.Return, MaxSend))
		s.closes = ch.NotifyClose(make(chan *amqp.Error, 1))
		return nil
	})
}

// Close drops the connection. The next Send opens another.
func (s *Sender) Close() {
	if conn := s.conn.Swap(nil); conn != nil {
		conn.Close()
	}
}

// Send publishes the messages in order, with all their confirms in flight together. It returns one
// result for each: nil means confirmed and not returned.
func (s *Sender) Send(ctx context.Context, messages []Outgoing) []error {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, ConfirmTimeout)
	defer cancel()

	results := s.send(ctx, messages)
	// One bad message closes the channel and fails its neighbours too. Only a message sent alone can be blamed.
	for i := range results {
		if objected(results[i]) && len(messages) > 1 {
			results[i] = s.send(ctx, messages[i:i+1])[0]
		}
		if objected(results[i]) {
			results[i] = fmt.Errorf("%w: %w", ErrNeverAccepted, results[i])
		}
	}
	return results
}

// errObjected is the broker closing the channel over the content of some message.
var errObjected = errors.New("channel closed")

func objected(err error) bool { return errors.Is(err, errObjected) }

func (s *Sender) send(ctx context.Context, messages []Outgoing) []error {
	results := make([]error, len(messages))
	if err := s.prepare(ctx); err != nil {
		for i := range results {
			results[i] = err
		}
		return results
	}
	conn := s.conn.Load()

	// Deferred confirms, because NotifyPublish can report a refused message as acked.
	confirms := make([]*amqp.DeferredConfirmation, len(messages))
	_ = conn.call(ctx, func() error {
		for i, m := range messages {
			if results[i] = m.check(); results[i] == nil {
				// Mandatory: without it, a message for a missing queue is confirmed and dropped.
				confirms[i], _ = s.ch.PublishWithDeferredConfirm(m.Exchange, m.RoutingKey, true, false, m.publishing())
			}
		}
		return nil
	})
	acked := make([]bool, len(messages))
	for i, confirm := range confirms {
		if confirm != nil {
			_, _ = confirm.WaitContext(ctx)
			acked[i] = confirm.Acked()
		}
	}

	// A return arrives before its ack, so every acked message's return is in the buffer by now.
	returned := map[string]bool{}
	for range len(s.returns) {
		returned[(<-s.returns).MessageId] = true
	}
	var unconfirmed error
	for i, m := range messages {
		switch {
		case results[i] != nil:
		case returned[m.ID]:
			results[i], s.declared = ErrReturned, time.Time{}
		case !acked[i]:
			if unconfirmed == nil {
				unconfirmed = retry.BrokerDown(s.explain(ctx, conn))
			}
			results[i] = unconfirmed
		}
	}
	return results
}

// explain says why a confirm did not come, and leaves the sender fit to try again.
func (s *Sender) explain(ctx context.Context, conn *Conn) error {
	s.declared = time.Time{}
	if ctx.Err() != nil {
		// A blocked connection is kept: the broker would not notice it closing, and they would pile up.
		if conn.blocked.Load() {
			return fmt.Errorf("%w: %w", ErrTimeout, ErrBlocked)
		}
		conn.abort()
		s.Close()
		return ErrTimeout
	}
	if !s.ch.IsClosed() {
		return ErrNacked
	}
	reason := <-s.closes
	if reason == nil {
		return amqp.ErrClosed
	}
	if !conn.amqp.IsClosed() {
		conn.onError("channel")
	}
	if hasCode(reason, amqp.PreconditionFailed) || hasCode(reason, amqp.ContentTooLarge) {
		return fmt.Errorf("%w: %w", errObjected, reason)
	}
	return explainAccess("write on the exchange", reason)
}
