package broker

import (
	"context"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// RedeclareEvery bounds how long a binding that someone removed stays missing. Nothing else would
// tell: while another binding matches, the broker confirms and returns nothing.
const RedeclareEvery = 30 * time.Second

// Declare creates whatever is missing. Of a provisioned topology, it only names what is.
func (c *Conn) Declare(ctx context.Context, t Topology) error {
	return c.declaring(ctx, func(d *declarer) error {
		if t.Provisioned {
			return d.verify(layoutOf(t))
		}
		return d.create(layoutOf(t))
	})
}

// declarer expects refusals. Each closes its channel, so it opens another.
type declarer struct {
	Terms
	conn *Conn
	ch   *amqp.Channel
}

func (c *Conn) declaring(ctx context.Context, f func(*declarer) error) error {
	return c.call(ctx, func() error {
		d := &declarer{Terms: c.dialer.Terms, conn: c}
		err := f(d)
		if d.ch != nil {
			_ = d.ch.Close()
		}
		if err != nil && !c.amqp.IsClosed() {
			c.onError("channel")
		}
		return err
	})
}

func (d *declarer) do(f func(*amqp.Channel) error) (err error) {
	if d.ch == nil {
		if d.ch, err = d.conn.amqp.Channel(); err != nil {
			return err
		}
	}
	if err = f(d.ch); err != nil {
		d.ch = nil
	}
	return err
}

// object is an exchange or a queue of a layout.
type object struct {
	find, declare func() error
	// tryAccess shows whether declaring it would be allowed, and has no effect.
	tryAccess func() error
	explain   func(error) error
}

func (d *declarer) objectsOf(l layout) (objects []object) {
	// The broker looks at permissions before arguments, so a request with a bad argument tries only the permission.
	for _, name := range names(l.exchanges) {
		objects = append(objects, object{
			find:      func() error { return d.findExchange(name) },
			declare:   func() error { return d.exchange(name, l.exchanges[name]) },
			tryAccess: func() error { return refusedAccess(d.exchange(name, amqp.Table{"alternate-exchange": int32(0)})) },
			explain:   func(err error) error { return d.explainExchange(name, err) },
		})
	}
	for _, name := range names(l.queues) {
		objects = append(objects, object{
			find: func() error { return d.findQueue(name) },
			declare: func() error {
				if asked, isClassicWorkQueue := l.caps[name]; isClassicWorkQueue {
					return d.workQueue(name, l.queues[name], asked)
				}
				return d.fittingQueue(name, l.queues[name])
			},
			tryAccess: func() error { return refusedAccess(d.queue(name, amqp.Table{messageTTL: "only checking"})) },
			explain:   func(err error) error { return d.explainQueue(name, err) },
		})
	}
	return objects
}

// create compares what exists before it makes anything, so that a refusal leaves someone else's broker as it was.
func (d *declarer) create(l layout) error {
	var missing []object
	for _, o := range d.objectsOf(l) {
		if o.find() != nil {
			missing = append(missing, o)
		} else if err := o.declare(); err != nil {
			return o.explain(err)
		}
	}
	for _, o := range missing {
		if err := o.declare(); err != nil {
			return o.explain(err)
		}
	}
	for _, b := range l.bindings {
		err := d.do(func(ch *amqp.Channel) error { return ch.QueueBind(b.Queue, b.Pattern, b.Exchange, false, nil) })
		if err != nil {
			return d.explainDeclare("the binding of "+b.Queue, err)
		}
	}
	return nil
}

func (d *declarer) exchange(name string, args amqp.Table) error {
	return d.do(func(ch *amqp.Channel) error {
		return ch.ExchangeDeclare(name, "topic", true, false, false, false, args)
	})
}

func (d *declarer) queue(name string, args amqp.Table) error {
	return d.do(func(ch *amqp.Channel) error {
		_, err := ch.QueueDeclare(name, true, false, false, false, args)
		return err
	})
}

// fittingQueue goes by what the broker answers, and never by its version: queues outlive upgrades.
func (d *declarer) fittingQueue(name string, args amqp.Table) error {
	switch {
	case args[queueMode] != nil:
		return d.lazyQueue(name, args)
	case d.conn.untyped[name]:
		args = without(args, queueType)
	}
	err := d.queue(name, args)
	// An old broker holds it against us that the queue was first declared with no type.
	madeWithoutType := hasCode(err, amqp.PreconditionFailed) && args[queueType] == "classic" && d.findQueue(name) == nil
	d.conn.untyped[name] = d.conn.untyped[name] && err == nil
	if madeWithoutType && d.queue(name, without(args, queueType)) == nil {
		d.conn.untyped[name] = true
		return nil
	}
	return err
}

// lazyQueue uses one that exists as it is, and makes a new one lazy if the broker takes that.
func (d *declarer) lazyQueue(name string, args amqp.Table) error {
	if err := d.findQueue(name); !hasCode(err, amqp.NotFound) {
		return err
	}
	err := d.queue(name, args)
	if refusedTheMode := err != nil && !d.conn.amqp.IsClosed() && !hasCode(err, amqp.AccessRefused); refusedTheMode {
		return d.queue(name, without(args, queueMode))
	}
	return err
}

func (d *declarer) findQueue(name string) error {
	return d.do(func(ch *amqp.Channel) error {
		_, _, err := measure(ch, name)
		return err
	})
}

func (d *declarer) findExchange(name string) error {
	return d.do(func(ch *amqp.Channel) error {
		return ch.ExchangeDeclarePassive(name, "topic", true, false, false, false, nil)
	})
}

// verify cannot see bindings, nor what the user has no permission on.
func (d *declarer) verify(l layout) error {
	var missing []string
	var failure error
	note := func(what string, err error) {
		if hasCode(err, amqp.NotFound) {
			missing = append(missing, what)
		} else if err != nil && !hasCode(err, amqp.AccessRefused) {
			failure = err
		}
	}
	for _, name := range names(l.exchanges) {
		note("exchange "+name, d.findExchange(name))
	}
	for _, name := range names(l.queues) {
		note("queue "+name, d.findQueue(name))
	}
	if missing == nil {
		return failure
	}
	return d.explainMissing(missing)
}

// Unbind removes a binding, if it is there.
func (c *Conn) Unbind(ctx context.Context, b Binding) error {
	return c.remove(ctx, func(ch *amqp.Channel) error { return ch.QueueUnbind(b.Queue, b.Pattern, b.Exchange, nil) })
}

// Delete removes a queue with its messages, if it is there.
func (c *Conn) Delete(ctx context.Context, queue string) error {
	return c.remove(ctx, func(ch *amqp.Channel) error {
		_, err := ch.QueueDelete(queue, false, false, false)
		return err
	})
}

func (c *Conn) remove(ctx context.Context, f func(*amqp.Channel) error) error {
	if err := c.onChannel(ctx, f); !hasCode(err, amqp.NotFound) {
		return explainAccess("configure and write on the queue", err)
	}
	return nil
}
