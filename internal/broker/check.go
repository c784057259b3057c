package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	amqp "github.com/rabbitmq/amqp091-go"
)

// DefaultExchange reaches a queue by its name. Permissions call it amq.default.
const DefaultExchange = ""

// Needs is all that a process asks of the broker.
type Needs struct {
	Topologies []Topology
	// Reads lists the queues that it consumes, and Writes the exchanges that it publishes to.
	Reads, Writes []string
}

// Check tries every node, and then each need. It changes nothing on the broker.
func (d *Dialer) Check(ctx context.Context, name string, needs Needs) error {
	var problems []error
	var reached *Conn
	for i, url := range d.urls {
		conn, err := d.dial(ctx, url, name)
		if err != nil {
			problems = append(problems, fmt.Errorf("node %d: %w", i+1, err))
			continue
		}
		defer conn.Close()
		reached = conn
	}
	if reached != nil {
		problems = append(problems, reached.declaring(ctx, func(d *declarer) error { return d.check(needs) }))
	}
	return errors.Join(problems...)
}

func (d *declarer) check(needs Needs) error {
	var problems []error
	l := layoutOf(needs.Topologies...)
	if slices.ContainsFunc(needs.Topologies, func(t Topology) bool { return t.Provisioned }) {
		problems = append(problems, d.verify(l))
	} else {
		for _, o := range d.objectsOf(l) {
			try := o.tryAccess
			if exists := o.find() == nil; exists {
				try = o.declare
			}
			problems = append(problems, o.explain(try()))
		}
	}
	for _, queue := range needs.Reads {
		problems = append(problems, explainAccess("read on "+queue, d.checkRead(queue)))
	}
	for _, exchange := range needs.Writes {
		problems = append(problems, explainAccess("write on "+cmp.Or(exchange, "amq.default"), d.checkWrite(exchange)))
	}
	return errors.Join(problems...)
}

// checkRead has a bad argument, so it shows whether a good request would be allowed, and has no effect.
func (d *declarer) checkRead(queue string) error {
	return refusedAccess(d.do(func(ch *amqp.Channel) error {
		_, err := ch.Consume(queue, "", false, false, false, false, amqp.Table{"x-priority": "only checking"})
		return err
	}))
}

// checkWrite publishes in a transaction, which it rolls back.
func (d *declarer) checkWrite(exchange string) error {
	ch, err := d.conn.amqp.Channel()
	if err != nil {
		return err
	}
	closes := ch.NotifyClose(make(chan *amqp.Error, 1))
	if ch.Tx() == nil {
		_, _ = ch.Publish(exchange, "only checking", false, false, amqp.Publishing{}), ch.TxRollback()
	}
	_ = ch.Close()
	if reason := <-closes; reason != nil {
		return refusedAccess(reason)
	}
	return nil
}

func refusedAccess(err error) error {
	if hasCode(err, amqp.AccessRefused) {
		return err
	}
	return nil
}
