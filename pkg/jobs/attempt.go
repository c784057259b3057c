package jobs

import (
	"cmp"
	"context"
	"fmt"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/payload"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/messaging"
)

const maxProgress = 4096

// Attempt is one run of a job.
type Attempt[T Job] struct {
	Job T
	// ID is the job's.
	ID string
	// Key is the same on every attempt: the one given to Add, or else the job's id. Pass it to the other side.
	Key string
	// Number counts from 1.
	Number int
	// Unknown says that an earlier attempt may have had its effect without our hearing of it. Ask the other side
	// before calling again, unless it honours the key.
	Unknown bool
	// Progress is what an earlier attempt last saved.
	Progress string

	lease *lease
}

// Finish ends the job, in one transaction with whatever f writes. The transaction commits only while this attempt holds
// the job's lease, so those writes happen once. Otherwise Finish returns ErrLeaseLost. f may run more than once, and
// your function should return Finish's error.
//
// f gets the kind's Timeout, or 20 seconds if that is longer. If the database is down, Finish waits for it, because
// giving up would mean making the call again.
func (a Attempt[T]) Finish(ctx context.Context, f func(tx messaging.Tx) error) error {
	return a.lease.finish(ctx, succeeded(a.lease.job), f)
}

// Skip is Finish for a job that has turned out to have nothing to do. Its trace then says why, and does not call it done.
// f may be nil.
func (a Attempt[T]) Skip(ctx context.Context, why string, f func(tx messaging.Tx) error) error {
	e := succeeded(a.lease.job)
	e.Outcome, e.Error = outcomeSkipped, text.Bounded(cmp.Or(why, "it had nothing to do"), maxError)
	return a.lease.finish(ctx, e, f)
}

// SaveProgress keeps up to 4 KiB of text for the next attempt, should this one fail or die.
func (a Attempt[T]) SaveProgress(ctx context.Context, progress string) error {
	if len(progress) > maxProgress || !text.Storable(progress) {
		return fmt.Errorf("jobs: progress must be text of at most %d bytes", maxProgress)
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	job := a.lease.job
	owned, err := a.lease.worker.connections.queries.SaveProgress(ctx, store.SaveProgressParams{ID: job.ID, Attempt: job.Attempts, Progress: progress})
	if err == nil && owned == 0 {
		a.lease.stop(ErrLeaseLost)
		return ErrLeaseLost
	}
	return err
}

// Kind is a type of job, with the function that does it. Make one with [Do].
type Kind[T Job] struct {
	// Do is called with no transaction open. It must return when ctx ends: at its Timeout, in a shutdown, or when
	// its lease is lost.
	Do func(ctx context.Context, a Attempt[T]) error
	// Parked, if set, runs in the transaction that parks a job. If it fails, the job is parked without it. It also
	// runs when an operator cancels or discards a job that is not parked, with [ErrCancelled], and its failure then refuses the cancelling.
	Parked func(ctx context.Context, tx messaging.Tx, a Attempt[T], cause error) error
	Options
}

// Do makes a kind with the default options.
func Do[T Job](f func(ctx context.Context, a Attempt[T]) error) Kind[T] { return Kind[T]{Do: f} }

// AnyKind is a [Kind] of any type.
type AnyKind interface {
	describe() (name string, options Options)
	bind(*lease) (functions, error)
	// label is the JobLabel of the job that has these arguments, if its type has one.
	label(arguments func() []byte) string
}

// functions are a kind's functions, bound to one attempt.
type functions struct {
	do     func(context.Context) error
	parked func(context.Context, messaging.Tx, error) error
}

func (k Kind[T]) describe() (string, Options) {
	var job T
	return job.JobKind(), k.Options
}

func (k Kind[T]) bind(l *lease) (functions, error) {
	a := Attempt[T]{
		ID:       l.job.ID.String(),
		Key:      l.job.ID.String(),
		Number:   int(l.job.Attempts),
		Unknown:  l.job.Unknown,
		Progress: l.job.Progress,
		lease:    l,
	}
	if l.job.Key != nil {
		a.Key = *l.job.Key
	}
	if err := payload.Decode(l.job.Args, &a.Job); err != nil {
		return functions{}, fmt.Errorf("its arguments do not decode as a %T: %w", a.Job, err)
	}

	bound := functions{do: func(ctx context.Context) error { return k.Do(ctx, a) }}
	if k.Parked != nil {
		bound.parked = func(ctx context.Context, tx messaging.Tx, cause error) error {
			parked := a
			parked.Unknown = a.Unknown || outcomeIsUnknown(cause)
			return k.Parked(ctx, tx, parked, cause)
		}
	}
	return bound, nil
}

func (k Kind[T]) label(arguments func() []byte) (label string) {
	type labelled interface{ JobLabel() string }
	var job T
	if _, has := any(job).(labelled); !has || payload.Decode(arguments(), &job) != nil {
		return ""
	}
	var panicked error // which costs only the label
	defer guard.Recover(&panicked)
	return text.Bounded(any(job).(labelled).JobLabel(), maxName)
}
