package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/internal/compact"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/tracing"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/messaging"
)

const (
	maxName  = 255
	maxArgs  = 16 << 20
	maxError = 1024
)

// Job is the arguments of a job, which are stored as JSON. Define it on a struct type with value receivers.
// With an AggregateID() string method it shows in that aggregate's trace; without, in the handled message's.
type Job interface {
	// JobKind names the function that does it, such as "charge". It must not depend on the value.
	JobKind() string
}

// Option changes a job as it is added.
type Option func(*store.AddParams)

// Key names the job. Within a kind, the same key twice is one job, for as long as an inbox id is remembered.
func Key(key string) Option { return func(row *store.AddParams) { row.Key = key } }

// After makes the job a timer, by the database's clock.
func After(delay time.Duration) Option { return func(row *store.AddParams) { row.Delay = delay } }

// At makes the job a timer.
func At(t time.Time) Option { return func(row *store.AddParams) { row.NotBefore = t } }

// Destination names what the job calls, such as one customer's webhook. The default is the job's kind.
// A destination that is down pauses its own jobs only, and a slow one gets only some of the workers.
func Destination(name string) Option { return func(row *store.AddParams) { row.Destination = name } }

// ID sets the id that operators see, for a job that stands for a row of your own. The same id twice is one job.
func ID(id uuid.UUID) Option { return func(row *store.AddParams) { row.ID = id } }

// ParkedBy adds the job as already parked, for carrying failed work over from an older mechanism.
func ParkedBy(cause string) Option {
	return func(row *store.AddParams) { row.State, row.LastError = string(Parked), text.Bounded(cause, maxError) }
}

// Add writes the job in tx. It runs if and only if tx commits. It carries on the correlation id, causation id,
// headers and trace of ctx, and so do the events that it enqueues.
func Add(ctx context.Context, tx messaging.Tx, job Job, options ...Option) error {
	row, err := newRow(ctx, job)
	if err != nil {
		return err
	}
	for _, option := range options {
		option(&row)
	}
	if err := checkStorable(row); err != nil {
		return messaging.Permanent(fmt.Errorf("%T cannot be added: %w", job, err))
	}
	if err := store.Merging(tx.Deferred()).Add(ctx, row); err != nil {
		return fmt.Errorf("add a %s job: %w", row.Kind, err)
	}
	if dueNow := row.Delay <= 0 && row.NotBefore.Before(time.Now()); dueNow {
		messaging.Notify(tx, topic(row.Kind, row.Destination))
	}
	return nil
}

// topic is what the commit tells the runner in this process. Other replicas find the job by polling.
func topic(kind, destination string) string { return kind + "\x00" + destination }

func newRow(ctx context.Context, job Job) (store.AddParams, error) {
	args, err := compact.JSON(job)
	if err != nil {
		return store.AddParams{}, fmt.Errorf("encode a %s job: %w", job.JobKind(), err)
	}
	id, from := uuid.Must(uuid.NewV7()), lineage.From(ctx)
	correlationID := cmp.Or(from.CorrelationID, id.String())
	if about, ok := job.(interface{ AggregateID() string }); ok {
		from.AggregateID = about.AggregateID()
	}
	traceparent, tracestate := tracing.Save(ctx)
	return store.AddParams{
		ID:            id,
		Kind:          job.JobKind(),
		Destination:   job.JobKind(),
		Args:          args,
		State:         string(Waiting),
		AggregateID:   from.AggregateID,
		CorrelationID: correlationID,
		CausationID:   cmp.Or(from.CausationID, correlationID),
		Traceparent:   traceparent,
		Tracestate:    tracestate,
		Headers:       lineage.EncodeHeaders(from.Headers),
	}, nil
}

func checkStorable(row store.AddParams) error {
	if len(row.Args) > maxArgs {
		return fmt.Errorf("it is %d bytes; the limit is %d", len(row.Args), maxArgs)
	}
	if row.Kind == "" || row.Destination == "" {
		return errors.New("its kind and destination must not be empty")
	}
	for _, name := range []string{row.Kind, row.Key, row.Destination, row.AggregateID} {
		if len(name) > maxName || !text.Storable(name) {
			return fmt.Errorf("its kind, key, destination and aggregate id must be text of at most %d bytes", maxName)
		}
	}
	return nil
}

// Cancellation is what came of [Cancel].
type Cancellation int

const (
	// NotFound means that no job has the key.
	NotFound Cancellation = iota
	// Cancelled means that the job has had no effect, and never will. Its key can be added again.
	Cancelled
	// TooLate means that an attempt may have had an effect. The job runs to its end, or its result would be lost.
	TooLate
)

// Cancel cancels the job of T's kind that has the key, if tx commits. To move a timer, cancel it and add it again.
func Cancel[T Job](ctx context.Context, tx messaging.Tx, key string) (Cancellation, error) {
	var job T
	for {
		result, err := store.New(tx).Cancel(ctx, store.CancelParams{Kind: job.JobKind(), Key: key})
		switch {
		case err != nil:
			return NotFound, fmt.Errorf("cancel a %s job: %w", job.JobKind(), err)
		case result.InTime:
			return Cancelled, nil
		case result.Found:
			return TooLate, nil
		case !result.Existed:
			return NotFound, nil
		}
		// Another transaction has just cancelled it, and may have added it again, which only a new statement sees.
	}
}

// State is where a job stands.
type State string

// A job that is waiting may be due, a timer, or between two attempts. A paused one waits for its destination,
// and a parked one for an operator, who retries or discards it.
const (
	Waiting      State = "waiting"
	Running      State = "running"
	Paused       State = "paused"
	Parked       State = "parked"
	Done         State = "done"
	Discarded    State = "discarded"
	WasCancelled State = "cancelled"
)
