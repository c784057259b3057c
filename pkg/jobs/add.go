package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/payload"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/tracing"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/messaging"
)

const (
	maxName  = 255
	maxArgs  = 16 << 20
	maxError = 1024
	// lastYear is the last that JSON, and so an operator's tools, can write.
	lastYear = 9999
	// soon is how near a timer must be for its commit to alert the clock. The clock finds later ones by polling.
	soon = time.Minute
)

// Option changes a job as it is added.
type Option func(*addition)

// addition is a job on its way into the table.
type addition struct {
	store.AddParams
	hasKey bool
	report *Addition
}

// Key names the job. Within a kind, the same key twice is one job, for as long as an inbox id is remembered.
// The key of a job that was cancelled or discarded is free again, and a job's Finish may add its own key again.
func Key(key string) Option { return func(a *addition) { a.Key, a.hasKey = key, true } }

// After makes the job a timer, by the database's clock.
func After(delay time.Duration) Option { return func(a *addition) { a.Delay = max(delay, 0) } }

// At makes the job a timer for a time up to the year 9999. A time in the past means now.
func At(t time.Time) Option { return func(a *addition) { a.NotBefore = t } }

// Destination names what the job calls, such as one customer's webhook. The default is the job's kind.
// A destination that is down pauses its own jobs only, and a slow one gets only some of the workers.
func Destination(name string) Option { return func(a *addition) { a.Destination = name } }

// ID sets the id that operators see, for a job that stands for a row of your own. The same id twice is one job.
func ID(id uuid.UUID) Option { return func(a *addition) { a.ID = id } }

// ParkedBy adds the job as already parked, for carrying failed work over from an older mechanism.
func ParkedBy(cause string) Option {
	return func(a *addition) { a.State, a.LastError = string(Parked), text.Bounded(cause, maxError) }
}

// Addition is what came of [Add].
type Addition int

const (
	// Added means that the job is new.
	Added Addition = iota + 1
	// Duplicate means that another job has its key or its id, so nothing was added.
	Duplicate
)

// Report has Add say whether it added the job. That costs a round trip to the database.
func Report(result *Addition) Option { return func(a *addition) { a.report = result } }

// Add writes the job in tx. It runs if and only if tx commits. It carries on the correlation id, causation id,
// headers and trace of ctx, and so do the events that it enqueues. A job that could not arrive as it is, such as one
// with text that is not UTF-8, is refused with a permanent error.
func Add(ctx context.Context, tx messaging.Tx, job Job, options ...Option) error {
	a, err := newAddition(ctx, job, options)
	if err != nil {
		return messaging.Permanent(fmt.Errorf("%T cannot be added: %w", job, err))
	}
	if err := takeOverOwnKey(ctx, tx, a); err != nil {
		return err
	}
	if err := a.insert(ctx, tx); err != nil {
		return fmt.Errorf("add a %s job: %w", a.Kind, err)
	}
	a.announce(tx)
	return nil
}

func newAddition(ctx context.Context, job Job, options []Option) (addition, error) {
	args, err := payload.Encode(job)
	if err != nil {
		return addition{}, err
	}
	id, from := uuid.Must(uuid.NewV7()), lineage.From(ctx)
	correlationID := cmp.Or(from.CorrelationID, id.String())
	if about, ok := job.(interface{ AggregateID() string }); ok {
		from.AggregateID = about.AggregateID()
	}
	traceparent, tracestate := tracing.Save(ctx)
	a := addition{AddParams: store.AddParams{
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
	}}
	for _, option := range options {
		option(&a)
	}
	return a, a.check(from.Headers)
}

func (a addition) check(headers map[string]string) error {
	switch year := a.NotBefore.UTC().Year(); {
	case len(a.Args) > maxArgs:
		return fmt.Errorf("it is %d bytes; the limit is %d", len(a.Args), maxArgs)
	case a.Kind == "" || a.Destination == "" || a.hasKey && a.Key == "":
		return errors.New("its kind, key and destination must not be empty")
	case year < 0 || year > lastYear:
		return fmt.Errorf("its time is in the year %d; the last is %d", year, lastYear)
	}
	for _, name := range []string{a.Kind, a.Key, a.Destination, a.AggregateID} {
		if len(name) > maxName || !text.Storable(name) {
			return fmt.Errorf("its kind, key, destination and aggregate id must be text of at most %d bytes", maxName)
		}
	}
	for name, value := range headers {
		if !utf8.ValidString(name) || !utf8.ValidString(value) {
			return fmt.Errorf("its header %.70q holds bytes that are not UTF-8", name)
		}
	}
	return nil
}

// takeOverOwnKey lets a job that is finishing hand its key on to the next. Anywhere else in its attempt, the job may yet
// run again and need its key, so the new one would be dropped as a duplicate.
func takeOverOwnKey(ctx context.Context, tx messaging.Tx, a addition) error {
	if finishing, _ := transaction.Of(tx).Value(finishingKey{}).(*lease); finishing.hasKey(a.Kind, a.Key) {
		return store.New(tx.Deferred()).ReleaseKey(ctx, finishing.job.ID)
	}
	if running, _ := ctx.Value(runningKey{}).(*lease); running.hasKey(a.Kind, a.Key) && a.report == nil {
		return messaging.Permanent(fmt.Errorf("jobs: a running %s job can add its own key again only in its Finish", a.Kind))
	}
	return nil
}

func (a addition) insert(ctx context.Context, tx messaging.Tx) error {
	if a.report == nil {
		return store.Merging(tx.Deferred()).Add(ctx, a.AddParams)
	}
	added, err := store.AddAtOnce(ctx, tx, a.AddParams)
	switch {
	case err != nil:
	case added:
		*a.report = Added
	default:
		*a.report = Duplicate
	}
	return err
}

// announce has the commit wake the runner in this process. Other replicas find the job by polling.
func (a addition) announce(tx messaging.Tx) {
	isTimer := a.Delay > 0 || !a.NotBefore.IsZero()
	switch {
	case !isTimer:
		messaging.Notify(tx, dueTopic+a.Kind)
	case a.Delay < soon && time.Until(a.NotBefore) < soon:
		messaging.Notify(tx, timerTopic)
	}
}

const (
	// dueTopic is followed by the job's kind.
	dueTopic   = "jobs: due: "
	timerTopic = "jobs: timer"
)
