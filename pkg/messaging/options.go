package messaging

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

const (
	defaultWorkers = 4
	// defaultMaxBatch is for a queue with SharedTx.
	defaultMaxBatch = 64
)

// Options are one queue's own settings. A field left at zero takes its default, or the one in Config.
type Options struct {
	// Workers is how many transactions run at once, each on a connection from the pool. The default is 4.
	Workers int
	// SharedTx lets several messages share one transaction, which is several times quicker. Each handler then sees the
	// role, settings, temporary tables, locks and now() of those before it. Without it, each has a transaction of its own.
	SharedTx bool
	// MaxBatch is how many messages may share a transaction. A number above 1 implies SharedTx, whose default is 64.
	MaxBatch int
	// Timeout replaces Config.HandlerTimeout.
	Timeout time.Duration
	// RetryDelays replaces Config.RetryDelays and Config.NoRetries.
	RetryDelays []time.Duration
	// NoRetries dead-letters a message at its first failure.
	NoRetries bool

	// InOrder hands each aggregate's events to their handlers by their numbers, however they arrive. An early
	// event is held in the database, and a failing one holds back those after it. A type with no handler only
	// moves the count on. The events need a Sequence method, and the queue's patterns must end in "#".
	//
	// A new queue passes over the aggregates that began before it subscribed, unless History is set. A queue that was
	// consumed without order goes on with every aggregate from where it had got to.
	InOrder bool
	// History has an ordered subscriber take older aggregates too. Their earlier events must then be re-sent.
	History bool
	// IgnoreUnknownTypes acks a type that has no handler, where the default is to dead-letter it.
	IgnoreUnknownTypes bool
	// Refillable says that the handlers have no effect outside this service's database, not even through a job or
	// an event. If the database is restored from a backup, ops then sends what it has forgotten without asking.
	Refillable bool
}

func (o Options) validate() error {
	switch {
	case o.Workers < 0 || o.MaxBatch < 0 || o.Timeout < 0 || anyNegative(o.RetryDelays):
		return errors.New("the options hold a negative number or duration")
	case o.NoRetries && len(o.RetryDelays) > 0:
		return errors.New("the options have both NoRetries and RetryDelays")
	case o.History && !o.InOrder:
		return errors.New("the options have History without InOrder")
	}
	return nil
}

// withDefaults leaves RetryDelays empty if, and only if, there are no retries.
func (o Options) withDefaults(timeout time.Duration, delays []time.Duration) Options {
	o.Workers = cmp.Or(o.Workers, defaultWorkers)
	if o.SharedTx {
		o.MaxBatch = cmp.Or(o.MaxBatch, defaultMaxBatch)
	}
	o.MaxBatch = cmp.Or(o.MaxBatch, 1)
	o.Timeout = cmp.Or(o.Timeout, timeout)
	if len(o.RetryDelays) == 0 && !o.NoRetries {
		o.RetryDelays = delays
	}
	return o
}

func anyNegative(durations []time.Duration) bool {
	return slices.ContainsFunc(durations, func(d time.Duration) bool { return d < 0 })
}
