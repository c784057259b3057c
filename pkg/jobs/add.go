package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/payload"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/wiring"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/messaging"
)

const (
	maxName     = 255
	maxArgs     = 16 << 20
	maxError    = 1024
	maxPriority = 1_000_000
	// lastYear is the last that JSON, and so an operator's tools, can write.
	lastYear = 9999
	// soon is how near a timer must be for its commit to alert the clock. The clock finds later ones by polling.
	soon = time.Minute
)

// addition is a job on its way into the table.
type addition struct {
	store.AddParams
	hasKey, hasID, replaces bool
	report                  *Addition
	priority                int
}

// Add writes the job in tx. It runs if and only if tx commits. It carries on the correlation id, causation id,
// headers and trace of ctx, and so do the events that it enqueues. A job that could not arrive as it is, such as one
// with text that is not UTF-8, is refused with a permanent error.
func Add(ctx context.Context, tx messaging.Tx, job Job, options ...Option) error {
	a, err := newAddition(ctx, job, options, tx.Wiring().Origin)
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

// newAddition takes the job's id from its origin, so that the job has the same key if it is made again.
func newAddition(ctx context.Context, job Job, options []Option, origin *lineage.Origin) (addition, error) {
	args, err := payload.Encode(job)
	if err != nil {
		return addition{}, err
	}
	from := lineage.From(ctx)
	a := addition{AddParams: store.AddParams{
		Kind:        job.JobKind(),
		Destination: job.JobKind(),
		Args:        args,
		AggregateID: from.AggregateID,
		Headers:     lineage.EncodeHeaders(from.Headers),
	}}
	if about, ok := job.(interface{ AggregateID() string }); ok {
		a.AggregateID = about.AggregateID()
	}
	for _, option := range options {
		option(&a)
	}
	if !a.hasID {
		a.ID = origin.JobID(args, a.Kind, a.Key, a.Destination)
	}
	a.Priority = int32(a.priority)
	a.AggregateOwner = from.OwnerOf(a.AggregateID)
	a.CorrelationID = cmp.Or(from.CorrelationID, a.ID.String())
	a.CausationID = cmp.Or(from.CausationID, a.CorrelationID)
	a.Traceparent, a.Tracestate = lineage.SaveTrace(ctx)
	return a, a.check(from.Headers)
}

func (a addition) check(headers map[string]string) error {
	switch year := a.NotBefore.UTC().Year(); {
	case len(a.Args) > maxArgs:
		return fmt.Errorf("it is %d bytes; the limit is %d", len(a.Args), maxArgs)
	case a.Kind == "" || a.Destination == "" || a.hasKey && a.Key == "":
		return errors.New("its kind, key and destination must not be empty")
	case a.replaces && (!a.hasKey || a.hasID):
		return errors.New("the option Replace needs a Key, and cannot be used with ID")
	case a.priority < -maxPriority || a.priority > maxPriority:
		return fmt.Errorf("its priority must be from -%[1]d to %[1]d", maxPriority)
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
	hasKey := func(job wiring.Job) bool { return job.Kind == a.Kind && job.Key == a.Key }
	if finishing := tx.Wiring().Finishes; hasKey(finishing) {
		return store.New(tx.Wiring().Own()).ReleaseKey(ctx, finishing.ID)
	}
	if running, _ := ctx.Value(runningKey{}).(*lease); hasKey(running.identity()) && a.report == nil && !a.replaces {
		return messaging.Permanent(fmt.Errorf("jobs: a running %s job can add its own key again only in its Finish", a.Kind))
	}
	return nil
}

// isHeldBack means that nobody needs an answer, so the row can travel with the commit.
func (a addition) isHeldBack() bool { return a.report == nil && !a.replaces }

func (a addition) insert(ctx context.Context, tx messaging.Tx) error {
	if a.isHeldBack() {
		_, err := store.New(tx.Wiring().Own()).Add(ctx, a.AddParams)
		return err
	}
	result, err := a.insertAtOnce(ctx, tx)
	if err == nil && a.report != nil {
		*a.report = result
	}
	return err
}

func (a addition) insertAtOnce(ctx context.Context, tx messaging.Tx) (Addition, error) {
	if a.replaces {
		return a.replace(ctx, tx)
	}
	if added, err := store.New(tx).Add(ctx, a.AddParams); err != nil || added > 0 {
		return Added, err
	}
	return Duplicate, nil
}

// announce has the commit wake the runner in this process. Other replicas find the job by polling.
func (a addition) announce(tx messaging.Tx) {
	isTimer := a.Delay > 0 || !a.NotBefore.IsZero()
	switch {
	case !isTimer:
		announce(tx, wiring.Job{ID: a.ID, Kind: a.Kind, Destination: a.Destination, Bytes: len(a.Args)})
	case a.Delay < soon && time.Until(a.NotBefore) < soon:
		announce(tx, wiring.Job{})
	}
}

func announce(tx messaging.Tx, job wiring.Job) {
	if runner := tx.Wiring().Service.Jobs; runner != nil {
		runner.Added(tx.Wiring(), job)
	}
}
