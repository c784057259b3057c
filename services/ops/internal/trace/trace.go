// Package trace follows an id through the outboxes, inboxes, jobs, dead letters and audit log, and says where it stands.
package trace

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/queues"
	"example.com/orderflow/services/ops/internal/services"
)

const maxTraced = 200

// Tracer asks every service.
type Tracer struct{ Directory *services.Directory }

// evidence is every record of one message.
type evidence struct {
	id       string
	producer *services.Producer
	outbox   *adminapi.OutboxRow
	inbox    []adminapi.InboxRow
	letters  []opsapi.Letter
	parkings map[int64][]opsapi.Parking
	audit    []opsapi.AuditEntry
	// waitsFor is the dossier's.
	waitsFor map[[2]string]int64
}

// dossier collects evidence, in the order that its messages were first met.
type dossier struct {
	asked string
	all   []*evidence
	// actions has the audit entries about each aggregate as a whole.
	actions   map[string][]opsapi.AuditEntry
	jobs      []jobEvidence
	workflows []adminapi.WorkflowDetail
	// waitsFor is the number that an ordered queue waits for, by queue and aggregate.
	waitsFor  map[[2]string]int64
	truncated bool
}

func (e *evidence) hasHadTrouble() bool {
	wasRetried := slices.ContainsFunc(e.inbox, func(row adminapi.InboxRow) bool { return row.Attempts > 1 })
	return wasRetried || len(e.letters)+len(e.audit) > 0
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

// aggregates lists those that anything in the dossier is about.
func (d *dossier) aggregates() (ids []string) {
	for _, e := range d.all {
		if e.outbox != nil {
			ids = append(ids, e.outbox.AggregateID)
		}
		for _, row := range e.inbox {
			ids = append(ids, row.AggregateID)
		}
	}
	for _, job := range d.jobs {
		ids = append(ids, job.AggregateID)
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(ids))), func(id string) bool { return id == "" })
}

func (d *dossier) isEmpty() bool { return len(d.all)+len(d.jobs)+len(d.workflows)+len(d.actions) == 0 }

func (d *dossier) journeys(s *services.Survey, measured map[string]queues.Queue) (all []opsapi.Journey) {
	for _, e := range d.all {
		journey := e.journey(s, measured)
		for _, job := range d.jobs {
			job.qualify(&journey)
		}
		journey.Routine = isRoutine(journey, e.hasHadTrouble())
		all = append(all, journey)
	}
	for _, job := range d.jobs {
		all = append(all, job.journey())
	}
	return all
}

// Trace follows a message, or all the messages of an aggregate or a correlation id.
func (t *Tracer) Trace(ctx context.Context, id string) (trace opsapi.Trace, err error) {
	spellings := text.Spellings(id)
	if len(spellings) == 0 {
		return trace, web.Refuse(http.StatusBadRequest, "Give the id of a message, an aggregate or a correlation.")
	}
	s, err := t.Directory.Survey(ctx)
	if err != nil {
		return trace, err
	}
	audit.Log{Directory: t.Directory}.Collect(ctx)
	d, err := t.find(ctx, s, spellings)
	if err != nil {
		return trace, err
	}
	measured := map[string]queues.Queue{}
	for _, q := range s.Queues {
		measured[q.Name], _ = s.Measure(ctx, q.Name)
	}
	trace.Messages, trace.Jobs = []opsapi.Journey{}, []opsapi.Journey{}
	for _, journey := range opsapi.InCausalOrder(d.journeys(s, measured)) {
		if journey.Job {
			trace.Jobs = append(trace.Jobs, journey)
		} else {
			trace.Messages = append(trace.Messages, journey)
		}
	}
	for _, w := range d.workflows {
		trace.Workflows = append(trace.Workflows, workflowJourney(w))
	}
	for _, id := range slices.Sorted(maps.Keys(d.actions)) {
		trace.Actions = append(trace.Actions, opsapi.Journey{
			MessageID: id, Type: "actions", AggregateID: id, Steps: auditSteps(d.actions[id]), Verdicts: []opsapi.Verdict{},
		})
	}
	trace.Verdict = summarize(ctx, s, d, trace)
	trace.At, trace.Unreachable, trace.Truncated = time.Now(), s.Unreachable, d.truncated
	return trace, nil
}

// Related lists the ids of all that a trace of the id would show. It returns what it can find.
func (t *Tracer) Related(ctx context.Context, id string) []string {
	if id == "" {
		return nil
	}
	s, err := t.Directory.Survey(ctx)
	if err != nil {
		return nil
	}
	d, err := t.find(ctx, s, text.Spellings(id))
	if err != nil {
		return nil
	}
	ids := append(d.ids(), d.workflowIDs()...)
	for _, job := range d.jobs {
		ids = append(ids, job.ID)
	}
	return ids
}

func (t *Tracer) find(ctx context.Context, s *services.Survey, spellings []string) (*dossier, error) {
	for _, id := range spellings {
		if d, err := t.gather(ctx, s, id); err != nil || !d.isEmpty() {
			return d, err
		}
	}
	if len(s.Unreachable) > 0 { // its verdict says what cannot be seen
		return &dossier{}, nil
	}
	return nil, web.Refuse(http.StatusNotFound, "No outbox, inbox or dead letter knows the id %q.", spellings[0])
}
