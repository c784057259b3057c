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
	// waitsFor is the dossier's.
	waitsFor map[[2]string]int64
}

// dossier collects evidence, in the order that its messages were first met.
type dossier struct {
	all  []*evidence
	jobs []jobEvidence
	// waitsFor is the number that an ordered queue waits for, by queue and aggregate.
	waitsFor  map[[2]string]int64
	truncated bool
}

func (d *dossier) of(id string) *evidence {
	if i := slices.IndexFunc(d.all, func(e *evidence) bool { return e.id == id }); i >= 0 {
		return d.all[i]
	}
	e := &evidence{id: id}
	if len(d.all) == maxTraced {
		d.truncated = true
	} else {
		d.all = append(d.all, e)
	}
	return e
}

func (d *dossier) add(event *evidence) {
	e := d.of(event.id)
	e.producer, e.outbox = event.producer, event.outbox
}

func (d *dossier) addJob(job jobEvidence) {
	switch {
	case slices.ContainsFunc(d.jobs, func(known jobEvidence) bool { return known.ID == job.ID }):
	case len(d.jobs) == maxTraced:
		d.truncated = true
	default:
		d.jobs = append(d.jobs, job)
	}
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
	if len(d.all)+len(d.jobs) == 0 {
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
		journey := e.journey(s, measured)
		for _, job := range d.jobs {
			job.qualify(&journey)
		}
		trace.Messages = append(trace.Messages, journey)
	}
	for _, job := range d.jobs {
		trace.Messages = append(trace.Messages, job.journey())
	}
	trace.Messages = inCausalOrder(trace.Messages)
	trace.Unreachable, trace.Truncated = s.unreachable, d.truncated
	return trace, nil
}
