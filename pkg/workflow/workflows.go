package workflow

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/payload"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/workflow/internal/machine"
	"example.com/orderflow/pkg/workflow/internal/store"
)

// Workflows is all the workflows of one kind. The errors of its methods that are the caller's fault are *web.Problem, so an
// HTTP handler can return them as they are: 404 for an id that has not started, and 409 for a message that is refused.
type Workflows[D any] struct {
	host       *Host
	definition *machine.Definition
}

// Handlers returns a handler for each event type that has a rule, for you to subscribe. To split them between queues, name
// the beginnings of the types that you want, such as "order.".
func (w *Workflows[D]) Handlers(prefixes ...string) (handlers []messaging.Handler) {
	seen := map[string]bool{}
	for _, rule := range w.definition.AllRules() {
		example, isEvent := reflect.Zero(rule.Message).Interface().(messaging.Event)
		wanted := func(prefix string) bool { return strings.HasPrefix(rule.Name(), prefix) }
		if isEvent && !seen[rule.Name()] && (prefixes == nil || slices.ContainsFunc(prefixes, wanted)) {
			seen[rule.Name()] = true
			handlers = append(handlers, messaging.OnLike(example, w.onEvent))
		}
	}
	return handlers
}

func (w *Workflows[D]) onEvent(ctx context.Context, tx messaging.Tx, m messaging.Message[messaging.Event]) error {
	message, err := machine.Encode(m.Event, "")
	if err != nil {
		return messaging.Permanent(err)
	}
	message.ID = m.ID
	if alias, hasRoute := w.definition.AliasOf(m.Event); hasRoute {
		return w.host.deliverByAlias(ctx, tx, w.definition, alias, letter{Message: message})
	}
	return w.host.deliver(ctx, tx, w.definition, m.Event.AggregateID(), letter{Message: message})
}

// Start starts the workflow with this id in your own transaction. The message must have a [StartOn] rule. If the workflow
// has been started by a message of this type, Start leaves it as it is, so a repeated request is harmless. [Report] says which it was.
func (w *Workflows[D]) Start(ctx context.Context, tx messaging.Tx, id string, message Message, options ...SignalOption) error {
	if !w.definition.StartsOn(machine.NameOf(message)) {
		return fmt.Errorf("workflow %s: it has no StartOn for %s", w.definition.Kind, machine.NameOf(message))
	}
	return w.Signal(ctx, tx, id, message, options...)
}

// SignalOption changes a signal.
type SignalOption func(*letter)

// HoldUntilStart has a signal wait for a workflow that has not started yet. After an hour, it goes to review.
func HoldUntilStart() SignalOption { return func(l *letter) { l.needsStart = false } }

// Standing is how a workflow stood when a message came.
type Standing int

const (
	// Began means that it had not started, so a Start has begun it.
	Began Standing = iota + 1
	// WasRunning means that it had started, and not finished.
	WasRunning
	// HadFinished means that it had finished, and has not been pruned yet.
	HadFinished
)

// Report has Start or Signal write to standing how the workflow stood.
func Report(standing *Standing) SignalOption { return func(l *letter) { l.report = standing } }

func standingOf(d *machine.Definition, i machine.Instance) Standing {
	switch {
	case i.State == "":
		return Began
	case d.Finished(i):
		return HadFinished
	}
	return WasRunning
}

// AfterStep has f called after each step of a workflow that has started, in that step's transaction, so that it can keep tables
// of your own up to date. The snapshot has no History. If f fails, so does the step, and its message comes again. Call it before Run.
func (w *Workflows[D]) AfterStep(f func(ctx context.Context, tx messaging.Tx, id string, s Snapshot[D]) error) {
	kind := w.definition.Kind
	w.host.hooks[kind] = append(w.host.hooks[kind], func(ctx context.Context, step *locked) error {
		s, err := w.snapshot(step.instance)
		if err != nil {
			return err
		}
		return f(ctx, step.tx, step.ID, s)
	})
}

func (h *Host) tellHooks(ctx context.Context, w *locked) error {
	for _, hook := range h.hooks[w.Kind] {
		if w.instance.State == "" {
			break
		}
		if err := hook(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

func (w *Workflows[D]) snapshot(i machine.Instance) (Snapshot[D], error) {
	s := Snapshot[D]{State: State(i.State), Finished: w.definition.Finished(i), Review: i.WhyInReview(), Actions: w.definition.Actions(i)}
	return s, payload.Decode(i.Data, &s.Data)
}

// Signal delivers a message in your own transaction. If the workflow has not started, its state has no rule for the message,
// or the rule refuses it, Signal returns an error and nothing changes.
func (w *Workflows[D]) Signal(ctx context.Context, tx messaging.Tx, id string, message Message, options ...SignalOption) error {
	m, err := machine.Encode(message, "")
	if err != nil {
		return err
	}
	if w.definition.TypeOf(m.Name) == nil {
		return fmt.Errorf("workflow %s: no state has a rule for %s", w.definition.Kind, m.Name)
	}
	signal := letter{Message: m, callerWaits: true, needsStart: !w.definition.StartsOn(m.Name)}
	for _, option := range options {
		option(&signal)
	}
	return w.host.deliver(ctx, tx, w.definition, id, signal)
}

// Act takes one of the actions that the workflow's review, or an [Offer], allows. by says who did so and why, for its history.
func (w *Workflows[D]) Act(ctx context.Context, tx messaging.Tx, id string, action Message, by string) error {
	m, err := machine.Encode(action, machine.FromOperator)
	if err != nil {
		return err
	}
	return w.host.deliver(ctx, tx, w.definition, id, letter{Message: m, callerWaits: true, by: by})
}

// Snapshot is one workflow as it stands.
type Snapshot[D any] struct {
	State State
	Data  D
	// Finished means that it is in a final state, and waits for nothing.
	Finished bool
	// Review says why it waits for a person, if it does. Actions names what they can do.
	Review  string
	Actions []string
	History []Step
}

// Step is one line of a workflow's history.
type Step struct {
	At   time.Time `json:"at"`
	What string    `json:"what"`
}

// Get returns the workflow with this id.
func (w *Workflows[D]) Get(ctx context.Context, id string) (s Snapshot[D], err error) {
	if err := checkID(id); err != nil {
		return s, err
	}
	row, err := w.host.queries.Get(ctx, store.GetParams{Kind: w.definition.Kind, ID: id})
	if errors.Is(err, pgx.ErrNoRows) || err == nil && row.State == "" {
		return s, notFound(w.definition)
	}
	if err != nil {
		return s, err
	}
	instance, err := open(w.definition, row.Instance)
	if err != nil {
		return s, unreadable(w.definition, err)
	}
	if s, err = w.snapshot(instance); err != nil {
		return s, err
	}
	history, err := w.host.queries.History(ctx, store.HistoryParams{Kind: row.Kind, ID: id, Through: row.Steps})
	for _, line := range history {
		s.History = append(s.History, Step{At: line.At, What: line.What})
	}
	return s, err
}

// Summary is a workflow in a list.
type Summary struct {
	ID     string
	State  State
	Review string
}

// Filter picks workflows. A field left at zero matches all.
type Filter struct {
	State State
	// InReview picks those that wait for a person, and Running those that have started and are neither in review nor finished.
	InReview, Running bool
	// Label and LabelValue pick those that [Run.Label] has been called for with these.
	Label, LabelValue string
}

// List returns a page of workflows, in the order of their ids. The cursor is an id.
func (w *Workflows[D]) List(ctx context.Context, filter Filter, paging web.Paging[string]) (web.Page[Summary], error) {
	rows, err := w.host.queries.List(ctx, store.ListParams{
		Kind: w.definition.Kind, State: string(filter.State), Label: filter.Label, LabelValue: filter.LabelValue,
		Unfinished: filter.InReview || filter.Running, InReview: filter.InReview, After: paging.Cursor, MaxRows: paging.Fetch(),
	})
	return web.NewPage(paging, rows, func(row store.ListRow) (Summary, string) {
		return Summary{ID: row.ID, State: State(row.State), Review: row.Review}, row.ID
	}), err
}
