package broker

import (
	"cmp"
	"log/slog"
	"maps"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	maxLength  = "x-max-length"
	messageTTL = "x-message-ttl"

	// Releases up to d8d816c gave these to every classic queue that asked for nothing else. Such queues still exist.
	formerMaxLength = 300
	formerTTL       = 24 * time.Hour
)

// Cap has a classic queue shed its oldest messages to the dead-letter exchange. Zero means no limit.
type Cap struct {
	MaxLength int
	TTL       time.Duration
}

func (c Cap) addTo(args amqp.Table) amqp.Table {
	args = maps.Clone(args)
	if c.MaxLength > 0 {
		args["x-overflow"], args[maxLength] = "drop-head", int64(c.MaxLength)
	}
	if c.TTL > 0 {
		args[messageTTL] = c.TTL.Milliseconds()
	}
	return args
}

// workQueue uses a queue that has the former cap as it is, since the broker cannot change a queue's arguments.
func (d *declarer) workQueue(name string, args amqp.Table, asked Cap) error {
	former := Cap{MaxLength: cmp.Or(asked.MaxLength, formerMaxLength), TTL: cmp.Or(asked.TTL, formerTTL)}
	found := &d.conn.dialer.foundCaps
	if known, _ := found.Load(name); known == former && d.findQueue(name) == nil && d.fittingQueue(name, former.addTo(args)) == nil {
		return nil
	}
	found.Delete(name)
	err := d.fittingQueue(name, args)
	if !isDifferent(err) || former == asked || d.fittingQueue(name, former.addTo(args)) != nil {
		return err
	}
	found.Store(name, former)
	slog.Warn("a queue has a cap that this program does not ask for, and sheds messages past it; the changelog says how to lift it",
		"queue", name, "max_length", former.MaxLength, "ttl", former.TTL.String())
	return nil
}

// MaxLength is where a queue of the topology overflows, or 0. It is what the queue was found to have, if that differs.
func (d *Dialer) MaxLength(t Topology, queue string) int {
	if found, ok := d.foundCaps.Load(queue); ok {
		return found.(Cap).MaxLength
	}
	return t.Caps[queue].MaxLength
}
