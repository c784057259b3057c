package testkit

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"
)

// OnChannel runs f on a connection of its own to the test's virtual host, as a foreign program would.
func (s *System) OnChannel(f func(*amqp.Channel) error) error {
	conn, err := s.dial()
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	ch, err := conn.Channel()
	if err != nil {
		return err
	}
	return f(ch)
}

func (s *System) dial() (conn *amqp.Connection, err error) {
	for url := range strings.SplitSeq(s.AMQPURL(), ",") {
		if conn, err = amqp.Dial(url); err == nil {
			break
		}
	}
	return conn, err
}

// Publish sends messages by hand and waits for their confirms.
func (s *System) Publish(exchange, key string, messages ...amqp.Publishing) {
	s.T.Helper()
	require.NoError(s.T, s.OnChannel(func(ch *amqp.Channel) error {
		require.NoError(s.T, ch.Confirm(false))
		var confirms []*amqp.DeferredConfirmation
		for _, message := range messages {
			message.DeliveryMode = amqp.Persistent
			confirm, err := ch.PublishWithDeferredConfirm(exchange, key, false, false, message)
			require.NoError(s.T, err)
			confirms = append(confirms, confirm)
		}
		for _, confirm := range confirms {
			require.True(s.T, confirm.Wait())
		}
		return nil
	}))
}

// Message is the least that a foreign publisher has to send for an event.
func Message(id string, event interface{ EventType() string }) amqp.Publishing {
	body, err := json.Marshal(event)
	if err != nil {
		panic(err)
	}
	return amqp.Publishing{MessageId: id, Type: event.EventType(), Body: body}
}

// Depth is the number of ready messages in a queue, or -1 if there is no such queue.
func (s *System) Depth(queue string) int {
	g := gauge{system: s}
	defer g.close()
	return g.depth(queue)
}

// AwaitDepth waits until a queue has that many ready messages.
func (s *System) AwaitDepth(want int, queue string) {
	s.T.Helper()
	g := gauge{system: s}
	defer g.close()
	Await(s.T, "depth of "+queue, want, func() int { return g.depth(queue) })
}

// gauge measures queues on one connection, for as long as that works.
type gauge struct {
	system  *System
	conn    *amqp.Connection
	channel *amqp.Channel
}

func (g *gauge) depth(queue string) int {
	if g.conn == nil && g.open() != nil {
		g.close()
		return -1
	}
	q, err := g.channel.QueueDeclarePassive(queue, true, false, false, false, nil)
	if err != nil {
		g.close()
		return -1
	}
	return q.Messages
}

func (g *gauge) open() error {
	conn, err := g.system.dial()
	if err != nil {
		return err
	}
	g.conn = conn
	g.channel, err = conn.Channel()
	return err
}

func (g *gauge) close() {
	if g.conn != nil {
		_ = g.conn.Close()
		g.conn = nil
	}
}

// Take waits until a queue holds exactly n messages, and removes them.
func (s *System) Take(n int, queue string) (taken []amqp.Delivery) {
	s.T.Helper()
	s.AwaitDepth(n, queue)
	require.NoError(s.T, s.OnChannel(func(ch *amqp.Channel) error {
		deliveries, err := ch.Consume(queue, "", false, false, false, false, nil)
		if err != nil || n == 0 {
			return err
		}
		for len(taken) < n {
			select {
			case delivery := <-deliveries:
				taken = append(taken, delivery)
				require.NoError(s.T, delivery.Ack(false))
			case <-time.After(Patience):
				return fmt.Errorf("%s gave %d of its %d messages", queue, len(taken), n)
			}
		}
		return ch.Close() // which returns once the broker has the acks
	}))
	return taken
}
