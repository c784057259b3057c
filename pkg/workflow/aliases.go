package workflow

import (
	"context"
	"net/http"
	"reflect"

	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/workflow/internal/machine"
	"example.com/orderflow/pkg/workflow/internal/store"
)

// The roles of a row of messaging_workflow_links.
const (
	aliasRole = "alias"
	labelRole = "label"
	childRole = "child"
)

// Alias gives the workflow a second id, such as a tracking number, by which messages find it as [By] says. Messages that have
// waited for it arrive at once. If a running workflow of the same kind has it already, both go to review.
//
// A workflow can have 100 aliases and 100 labels. A name has up to 40 bytes and a value up to 200. Operators see both.
func (w *Run[D]) Alias(name, value string) { w.turn.Alias(machine.Link{Name: name, Value: value}) }

// Label lets lists find the workflow, through an index. It can have several labels of one name.
func (w *Run[D]) Label(name, value string) { w.turn.Label(machine.Link{Name: name, Value: value}) }

// By has messages of the type M find their workflow by an alias, whose value the function returns, and not by its id. A message
// whose alias no workflow has yet waits for it. After an hour, it goes to review.
func By[M any](alias string, value func(M) string) Part {
	route := machine.Route{Alias: alias, Message: reflect.TypeFor[M](), Value: func(message any) string { return value(message.(M)) }}
	return part(func(d *machine.Definition) { d.Routes = append(d.Routes, route) })
}

// Route is [Workflows.Signal] for a message that has a [By], such as the body of a webhook. It never refuses the message: one that
// the workflow cannot take goes to review.
func (w *Workflows[D]) Route(ctx context.Context, tx messaging.Tx, message Message) error {
	m, err := machine.Encode(message, "")
	if err != nil {
		return err
	}
	alias, _ := w.definition.AliasOf(message)
	return w.host.deliverByAlias(ctx, tx, w.definition, alias, letter{Message: m})
}

func (h *Host) deliverByAlias(ctx context.Context, tx messaging.Tx, d *machine.Definition, alias machine.Link, l letter) error {
	if err := alias.Check(); err != nil {
		return messaging.Permanent(web.Refuse(http.StatusUnprocessableEntity, "%s needs an alias from workflow.By, and %v.", l.Name, err))
	}
	holder, waiting, err := h.findHolder(ctx, tx, d, alias, func(store.HolderOfRow) bool { return true })
	switch {
	case err != nil:
		return err
	case holder.ID != "":
		return h.deliver(ctx, tx, d, holder.ID, l)
	}
	return waiting.take(ctx, []letter{l})
}

// findHolder returns the workflow that has the alias, if any. Unless that is enough, it first locks the row in which messages
// wait for the alias, so that a message and a claim which come together take turns.
func (h *Host) findHolder(
	ctx context.Context, tx messaging.Tx, d *machine.Definition, alias machine.Link, isEnough func(store.HolderOfRow) bool,
) (holder store.HolderOfRow, waiting *locked, err error) {
	read := func() error {
		rows, err := store.New(tx.Wiring().Own()).HolderOf(ctx, store.HolderOfParams{Kind: d.Kind, Name: alias.Name, Value: alias.Value})
		if holder = (store.HolderOfRow{}); len(rows) > 0 {
			holder = rows[0]
		}
		return err
	}
	if err := read(); err != nil || holder.ID != "" && isEnough(holder) {
		return holder, nil, err
	}
	if waiting, err = h.lock(ctx, tx, d, alias.WaitingID(), []letter{{}}); err != nil {
		return holder, nil, err
	}
	return holder, waiting, read()
}

// claim takes an alias, and returns the messages that follow from that.
func (w *locked) claim(ctx context.Context, alias machine.Link) (next []machine.Message, err error) {
	isOwn := func(holder store.HolderOfRow) bool { return holder.ID == w.ID }
	holder, waiting, err := w.host.findHolder(ctx, w.tx, w.definition, alias, isOwn)
	switch other := (machine.Ref{Kind: w.Kind, ID: holder.ID}); {
	case err != nil || isOwn(holder):
		return nil, err
	case holder.ID != "" && !holder.Finished:
		self := machine.Ref{Kind: w.Kind, ID: w.ID}
		return []machine.Message{machine.AliasShared(alias, other)}, w.addPost(ctx, other, machine.AliasShared(alias, self))
	case holder.ID != "":
		stale := store.DeleteLinkParams(w.link(aliasRole, alias))
		stale.ID = holder.ID
		if err := w.queries().DeleteLink(ctx, stale); err != nil {
			return nil, err
		}
	}
	if err := w.queries().AddLink(ctx, w.link(aliasRole, alias)); err != nil {
		return nil, err
	}
	return waiting.release(ctx)
}

// release empties the row in which messages wait for an alias.
func (w *locked) release(ctx context.Context) (waiting []machine.Message, err error) {
	if _, err := w.read(ctx); err != nil {
		return nil, err
	}
	if w.instance, err = open(w.definition, w.Instance); err != nil || len(w.instance.Early) == 0 {
		return nil, err
	}
	waiting = w.instance.Release()
	if err := w.forgetJobs(ctx, machine.Effects{}); err != nil {
		return nil, err
	}
	return waiting, w.save(ctx)
}

func (w *locked) link(role string, l machine.Link) store.AddLinkParams {
	return store.AddLinkParams{Kind: w.Kind, ID: w.ID, Role: role, Name: l.Name, Value: l.Value}
}
