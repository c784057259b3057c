package messaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/loop"
)

// Foreign is a queue that someone else owns. The bus only reads and acks there. It moves each message to the subscription's own
// queue, and acks once the broker has confirmed that, so retries and dead letters are as for any other queue.
type Foreign struct {
	// URL is that of their broker. The default is Config.URL.
	URL string
	// Queue is the name of their queue.
	Queue string
	// Identify returns the event type that picks a message's handler, and an id that every copy of the message shares. If it
	// fails, the message is dead-lettered. The default reads the type and message_id properties.
	Identify func(ForeignMessage) (eventType, id string, err error)
}

// ForeignMessage is a message as it came from a [Foreign] queue.
type ForeignMessage struct {
	// ID is the message_id property, which may be empty. Type is the type property, or else the routing key.
	ID, Type   string
	RoutingKey string
	// Headers has all of them, each as text.
	Headers map[string]string
	Body    []byte
}

// importer moves the messages of a foreign queue to a consumer's own.
type importer struct {
	from   Foreign
	dialer *broker.Dialer
	to     *consumer
	health broker.Health
}

func newImporter(from Foreign, ownURL string, to *consumer) (*importer, error) {
	dialer, err := broker.NewDialer(cmp.Or(from.URL, ownURL))
	if err != nil {
		return nil, fmt.Errorf("Foreign.URL: %w", err)
	}
	return &importer{from: from, dialer: dialer, to: to}, nil
}

func (im *importer) run(ctx context.Context) {
	loop.Job{Name: "foreign queue", Log: im.to.log, Step: im.move}.Run(ctx)
}

// move works for the life of one connection.
func (im *importer) move(ctx context.Context) (connected bool, err error) {
	defer func() { im.health.Set(cmp.Or(err, ctx.Err())) }()
	conn, err := im.dialer.Dial(ctx, im.to.service+" importer")
	if err != nil {
		return false, err
	}
	defer conn.Close()
	stream, err := conn.Consume(ctx, im.from.Queue, im.to.prefetch)
	if err != nil {
		return false, err
	}
	im.health.Set(nil)
	sender := &broker.Sender{Dialer: im.to.dialer, Name: im.to.service + " imports", Topology: im.to.topology}
	forwarder := broker.NewForwarder(sender, im.to.prefetch.Count, im.to.log)
	forwarding, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { forwarder.Run(forwarding, stream.Ended) })
	defer running.Wait()
	defer stop()
	for {
		select {
		case <-ctx.Done():
			return true, ctx.Err()
		case <-stream.Ended:
			return true, broker.ErrDeliveriesEnded
		case d := <-stream.Deliveries:
			forwarder.Send(broker.Copy{
				Outgoing:  im.address(d),
				Confirmed: func() { _ = stream.Ack(d) }, // if that is lost it comes again, and is a duplicate
				Delayed: func(err error) {
					im.to.log.WarnContext(ctx, "cannot move a message from the foreign queue yet", slog.Any("error", err))
				},
			})
		}
	}
}

// address sends a message to the consumer's queue, or to the dead letters if it cannot be identified.
func (im *importer) address(d *broker.Delivery) broker.Outgoing {
	next := broker.Outgoing{Message: d.Message, RoutingKey: im.to.queue}
	eventType, id, err := im.identify(d)
	if err == nil {
		next.Type, next.ID = eventType, id
		return next
	}
	why := text.Bounded("it could not be identified: "+err.Error(), broker.MaxError)
	next.Exchange, next.RoutingKey = broker.DeadLetterExchange, d.Type
	next.Failure = &broker.Failure{Queue: im.to.queue, Reason: broker.ReasonUnreadable, Error: why, Attempts: 1}
	im.to.metrics.DeadLetters[broker.ReasonUnreadable].Inc()
	return next
}

func (im *importer) identify(d *broker.Delivery) (eventType, id string, err error) {
	if im.from.Identify == nil {
		return d.Type, d.ID, nil
	}
	defer guard.Recover(&err)
	m := ForeignMessage{ID: d.ID, Type: d.Type, RoutingKey: d.RoutingKey, Headers: d.AllHeaders(), Body: d.Body}
	if eventType, id, err = im.from.Identify(m); err != nil {
		return "", "", err
	}
	if !broker.ValidMessageID(id) {
		return "", "", fmt.Errorf("its id must be text of 1 to %d characters", broker.MaxMessageID)
	}
	return eventType, id, broker.CheckName("its type", eventType)
}

func (im *importer) ready() error {
	if err := im.health.Get(); err != nil {
		return fmt.Errorf("not consuming the foreign queue %s: %w", im.from.Queue, err)
	}
	return nil
}

func (c Config) checkForeign(s Subscription) error {
	if s.Foreign == nil {
		return nil
	}
	isOwn := func(other Subscription) bool { return other.Queue == s.Foreign.Queue }
	switch onOwnBroker := s.Foreign.URL == "" || s.Foreign.URL == c.URL; {
	case s.Foreign.Queue == "":
		return errors.New("Foreign.Queue is required")
	case onOwnBroker && slices.ContainsFunc(c.Subscriptions, isOwn):
		return errors.New("its Queue is one that the bus declares, so it needs another name than Foreign.Queue")
	}
	return nil
}
