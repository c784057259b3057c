package ops

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/messaging/operator"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/store"
)

const maxTraced = 200

// evidence is every record of one message.
type evidence struct {
	id       string
	producer *producer
	outbox   *adminapi.OutboxRow
	inbox    []adminapi.InboxRow
	letters  []opsapi.Letter
	audit    []store.Audit
}

// dossier collects evidence, in the order that its messages were first met.
type dossier struct {
	all       []*evidence
	truncated bool
}

func (d *dossier) of(id string) *evidence {
	if i := slices.IndexFunc(d.all, func(e *evidence) bool { return e.id == id }); i >= 0 {
		return d.all[i]
	}
	e := &evidence{id: id}
	if d.truncated = len(d.all) == maxTraced; !d.truncated {
		d.all = append(d.all, e)
	}
	return e
}

func (d *dossier) ids() (ids []string) {
	for _, e := range d.all {
		ids = append(ids, e.id)
	}
	return ids
}

// Trace follows a message, or all the messages of an aggregate or a correlation id.
func (o *Ops) Trace(ctx context.Context, id string) (trace opsapi.Trace, err error) {
	if id = strings.TrimSpace(id); id == "" {
		return trace, web.Refuse(http.StatusBadRequest, "Give a message, order or correlation id.")
	}
	s, err := o.survey(ctx)
	if err != nil {
		return trace, err
	}
	d, err := o.gather(ctx, s, id)
	if err != nil {
		return trace, err
	}
	if len(d.all) == 0 {
		problem := web.Refuse(http.StatusNotFound, "No outbox, inbox or dead letter knows the id %q.", id)
		for _, u := range s.unreachable {
			problem.Detail += " " + u.Service + " cannot be reached, so it may."
		}
		return trace, problem
	}
	measured := map[string]operator.Queue{}
	for _, q := range s.queues {
		measured[q.Name] = o.measure(ctx, s, q.Name)
	}
	for _, e := range d.all {
		trace.Messages = append(trace.Messages, e.journey(s, measured))
	}
	trace.Unreachable, trace.Truncated = s.unreachable, d.truncated
	return trace, nil
}

func (o *Ops) gather(ctx context.Context, s *survey, id string) (*dossier, error) {
	d := &dossier{}
	for _, p := range s.producers {
		rows, err := p.FindOutbox(ctx, id)
		if err != nil {
			s.miss(p.Name, err)
		}
		for _, row := range rows {
			e := d.of(row.MessageID)
			e.producer, e.outbox = &p, &row
		}
	}
	// The lot and the inboxes also know messages that no outbox does: pruned ones, and those published by hand.
	letters, err := asLetters(o.queries.FindLetters(ctx, store.FindLettersParams{MessageIds: append(d.ids(), id), OtherID: &id, MaxRows: adminapi.MaxBatch}))
	if err != nil {
		return nil, err
	}
	for _, letter := range letters {
		d.of(letter.MessageID)
	}
	for _, service := range s.consumers {
		rows, err := service.SearchInbox(ctx, adminapi.InboxSearch{MessageIDs: append(d.ids(), id), AggregateID: &id})
		if err != nil {
			s.miss(service.Name, err)
		}
		for _, row := range rows {
			e := d.of(row.MessageID)
			e.inbox = append(e.inbox, row)
		}
	}
	// A message found only through an inbox may have letters that do not carry the aggregate's id.
	if letters, err = asLetters(o.queries.FindLetters(ctx, store.FindLettersParams{MessageIds: d.ids(), MaxRows: adminapi.MaxBatch})); err != nil {
		return nil, err
	}
	entries, err := o.queries.AuditOf(ctx, store.AuditOfParams{MessageIds: d.ids(), MaxRows: adminapi.MaxBatch})
	for _, e := range d.all {
		e.letters = slices.DeleteFunc(slices.Clone(letters), func(l opsapi.Letter) bool { return l.MessageID != e.id })
		e.audit = slices.DeleteFunc(slices.Clone(entries), func(a store.Audit) bool { return !slices.Contains(a.MessageIds, e.id) })
	}
	return d, err
}
