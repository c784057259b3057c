package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"example.com/orderflow/internal/payload"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/workflow/internal/machine"
	"example.com/orderflow/pkg/workflow/internal/store"
)

// AnyDefinition is a [Definition] with any type of data.
type AnyDefinition = machine.Public

// StartChild starts another workflow, which the same Host must serve, with a message that it has a [StartOn] for. When that has
// finished, this one receives an [Ended]. A workflow can start 10,000 children. If the id is in use, this one goes to review.
//
// The messages between a parent and its children need no broker. Each arrives once, but two may arrive in either order.
func (w *Run[D]) StartChild(child AnyDefinition, id string, start Message) {
	w.turn.StartChild(machine.Of(child), id, start)
}

// ChildrenRunning counts the children whose [Ended] has not arrived. A workflow has not finished while there are any.
func (w *Run[D]) ChildrenRunning() int { return w.turn.ChildrenRunning() }

// TellChildren sends a message to every child. One that has ended ignores it, unless its state has a rule for it.
func (w *Run[D]) TellChildren(message Message) { w.turn.TellChildren(message) }

// TellChild is [Run.TellChildren] for one of them.
func (w *Run[D]) TellChild(child AnyDefinition, id string, message Message) {
	w.turn.TellChild(machine.Of(child), id, message)
}

// TellParent sends a message to the workflow that started this one.
func (w *Run[D]) TellParent(message Message) { w.turn.TellParent(message) }

// Ended is the message that arrives, once, when a child whose data is a C has finished.
type Ended[C any] struct {
	ID    string `json:"child_id"`
	State State  `json:"child_state"`
	Data  C      `json:"child_data"`
}

// MessageName is "ended-" and the name of the type C, which is written as that of a [Message] is.
func (Ended[C]) MessageName() string { return machine.EndedName(reflect.TypeFor[C]()) }

// post is the job that takes a message from one workflow to another. No step then locks two of a family, so none can deadlock.
// Its members have names that no personal field is likely to have, since an erasure goes by those.
type post struct {
	ToKind   string          `json:"to_workflow"`
	ToID     string          `json:"to_workflow_id"`
	FromKind string          `json:"from_workflow"`
	FromID   string          `json:"from_workflow_id"`
	Name     string          `json:"message_name"`
	Source   machine.Source  `json:"message_source"`
	Body     json.RawMessage `json:"message_body"`
}

func (post) JobKind() string       { return "workflow-message" }
func (p post) AggregateID() string { return p.ToID }

// postWorkers is small because the children of one parent end one at a time, each holding a connection while it waits.
const postWorkers = 8

func (h *Host) posts() jobs.AnyKind {
	options := patiently()
	options.Workers = postWorkers
	return jobs.Kind[post]{Options: options, Parked: refuseCancelling[post]("message"), Do: func(ctx context.Context, a jobs.Attempt[post]) error {
		p := a.Job
		d := h.kinds[p.ToKind]
		if d == nil {
			return jobs.NotBefore(0, fmt.Errorf("this program has no workflow %s", p.ToKind))
		}
		m := machine.Message{Name: p.Name, Body: p.Body, Source: p.Source, From: &machine.Ref{Kind: p.FromKind, ID: p.FromID}}
		return h.finish(ctx, a.Finish, d, p.ToID, nil, letter{Message: m})
	}}
}

// addPosts writes a step's messages to other workflows, and remembers its new children.
func (w *locked) addPosts(ctx context.Context, posts []machine.Post) error {
	for _, p := range posts {
		children, err := w.childrenFor(ctx, p)
		if err != nil {
			return err
		}
		for _, to := range p.Recipients(children) {
			if err := w.addPost(ctx, to, p.Message); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *locked) childrenFor(ctx context.Context, p machine.Post) (children []machine.Ref, err error) {
	if p.To != (machine.Ref{}) {
		return nil, nil
	}
	rows, err := w.queries().ChildrenOf(ctx, store.ChildrenOfParams{ParentKind: w.Kind, ParentID: w.ID, MaxRows: machine.MaxChildren})
	for _, row := range rows {
		children = append(children, machine.Ref(row))
	}
	return children, err
}

func (w *locked) addPost(ctx context.Context, to machine.Ref, m machine.Message) error {
	job := post{ToKind: to.Kind, ToID: to.ID, FromKind: m.From.Kind, FromID: m.From.ID, Name: m.Name, Source: m.Source, Body: m.Body}
	args, err := payload.Encode(job)
	if err != nil {
		return err
	}
	return jobs.Add(ctx, w.tx, job, jobs.ID(w.origin.JobID(args, job.JobKind())))
}

// noteChildren links the children that a step has asked for.
func (w *locked) noteChildren(ctx context.Context, posts []machine.Post) error {
	for _, p := range posts {
		if p.Message.Source != machine.FromParentToStart {
			continue
		}
		if err := w.queries().AddLink(ctx, w.link(childRole, machine.Link{Name: p.To.Kind, Value: p.To.ID})); err != nil {
			return err
		}
	}
	return nil
}

// disown forgets a workflow that was asked to be a child, and had been started by something else.
func (w *locked) disown(ctx context.Context, l letter) error {
	if l.Source != machine.FromParentToStart || w.instance.Parent != nil && *w.instance.Parent == *l.From {
		return nil
	}
	return w.queries().DeleteLink(ctx, store.DeleteLinkParams{Kind: l.From.Kind, ID: l.From.ID, Role: childRole, Name: w.Kind, Value: w.ID})
}
