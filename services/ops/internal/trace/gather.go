package trace

import (
	"context"
	"fmt"
	"slices"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/deadletters"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

// maxChains bounds the correlation ids that one trace follows into other aggregates.
const maxChains = 20

// gather collects every record that the id leads to, and whatever followed from those.
func (t *Tracer) gather(ctx context.Context, s *services.Survey, id string) (*dossier, error) {
	d := &dossier{asked: id}
	for _, e := range findEvents(ctx, s, id) {
		d.add(e)
	}
	t.gatherWorkflows(ctx, s, d, []string{id})
	for _, w := range d.workflows {
		if isRelative := w.ID != id; isRelative && w.Parent == nil {
			for _, e := range findEvents(ctx, s, w.ID) {
				d.add(e)
			}
		}
	}
	t.gatherJobs(ctx, s, d, []string{id})
	followEffects(ctx, s, d, id)

	// The dead letters and the inboxes also know messages that no outbox does: pruned ones, and those published by hand.
	letters, err := t.findLetters(ctx, d, append(d.ids(), id))
	if err != nil {
		return nil, err
	}
	for _, letter := range letters {
		d.of(letter.Subject())
	}
	for _, service := range s.Consumers {
		rows, err := services.Ask(ctx, service, adminapi.SearchInbox, adminapi.InboxSearch{MessageIDs: append(d.ids(), id), AggregateID: &id})
		if err != nil {
			s.Miss(service.Name, err)
		}
		for _, row := range rows {
			e := d.of(row.MessageID)
			e.inbox = append(e.inbox, row)
		}
	}
	t.gatherJobs(ctx, s, d, d.ids())
	t.gatherWorkflows(ctx, s, d, d.aggregates())
	t.gatherJobs(ctx, s, d, d.workflowIDs())
	gatherHeld(ctx, s, d)
	return d, t.gatherActions(ctx, d)
}

// findLetters also finds one that has no message id, by the name that the audit log gives it.
func (t *Tracer) findLetters(ctx context.Context, d *dossier, messageIDs []string) ([]opsapi.Letter, error) {
	params := store.FindLettersParams{MessageIds: messageIDs, OtherID: &d.asked, MaxRows: adminapi.MaxBatch}
	_, _ = fmt.Sscanf(d.asked, "letter %d", &params.ID)
	return deadletters.Letters(t.Directory.DB.FindLetters(ctx, params))
}

func findEvents(ctx context.Context, s *services.Survey, id string) (found []*evidence) {
	for _, p := range s.Producers {
		rows, err := services.Ask(ctx, p.Service, adminapi.FindOutbox, adminapi.ID{ID: id})
		if err != nil {
			s.Miss(p.Name, err)
		}
		for _, row := range rows {
			found = append(found, &evidence{id: row.MessageID, producer: &p, outbox: &row})
		}
	}
	return found
}

// followEffects adds the events that those found so far have caused, whatever they are about.
func followEffects(ctx context.Context, s *services.Survey, d *dossier, asked string) {
	var chains []string
	for _, e := range d.all {
		if chain := e.outbox.CorrelationID; chain != asked && !slices.Contains(chains, chain) {
			chains = append(chains, chain)
		}
	}
	d.truncated = d.truncated || len(chains) > maxChains
	var candidates []*evidence
	for _, chain := range chains[:min(len(chains), maxChains)] {
		candidates = append(candidates, findEvents(ctx, s, chain)...)
	}
	for before := -1; before != len(d.all); {
		before = len(d.all)
		known := d.ids()
		for _, e := range candidates {
			if slices.Contains(known, e.outbox.CausationID) {
				d.add(e)
			}
		}
	}
}

func (t *Tracer) gatherJobs(ctx context.Context, s *services.Survey, d *dossier, ids []string) {
	ids = slices.DeleteFunc(ids, func(id string) bool { return id == "" })
	for _, service := range t.Directory.Services {
		if s.Missed(service.Name) || len(ids) == 0 {
			continue
		}
		jobs, err := service.SearchJobs(ctx, ids)
		if err != nil {
			s.Miss(service.Name, err)
		}
		for _, job := range jobs {
			d.addJob(jobEvidence{Job: job, service: service.Name})
		}
	}
}

// gatherHeld asks what each held message waits for.
func gatherHeld(ctx context.Context, s *services.Survey, d *dossier) {
	d.waitsFor = map[[2]string]int64{}
	for _, e := range d.all {
		for _, row := range e.inbox {
			key, q := [2]string{row.Queue, row.AggregateID}, s.Queue(row.Queue)
			if row.Status != adminapi.InboxHeld || q == nil || q.Consumer == nil || d.waitsFor[key] != 0 {
				continue
			}
			page, _ := q.Consumer.Held(ctx, row.Queue, row.AggregateID, "", 1) // without it, the verdict says less
			for _, held := range page.Items {
				d.waitsFor[key] = held.WaitsFor
			}
		}
		e.waitsFor = d.waitsFor
	}
}

// gatherActions adds the letters, some of which do not carry their aggregate's id, and the audit entries.
func (t *Tracer) gatherActions(ctx context.Context, d *dossier) error {
	ids := d.ids()
	letters, err := t.findLetters(ctx, d, ids)
	if err != nil {
		return err
	}
	parkings, err := deadletters.Parkings(ctx, t.Directory.DB.Queries, letters)
	if err != nil {
		return err
	}
	for _, job := range d.jobs {
		ids = append(ids, job.ID)
	}
	aggregates := slices.DeleteFunc(services.Union(d.aggregates(), append(d.workflowIDs(), d.asked)), func(id string) bool { return slices.Contains(ids, id) })
	entries, err := audit.Log{Directory: t.Directory}.About(ctx, append(ids, aggregates...))
	about := func(id string) []opsapi.AuditEntry {
		return slices.DeleteFunc(slices.Clone(entries), func(a opsapi.AuditEntry) bool { return id == "" || !slices.Contains(a.MessageIds, id) })
	}
	for _, e := range d.all {
		e.letters = slices.DeleteFunc(slices.Clone(letters), func(l opsapi.Letter) bool { return l.Subject() != e.id })
		e.parkings, e.audit = parkings, about(e.id)
	}
	for i, job := range d.jobs {
		d.jobs[i].audit = about(job.ID)
	}
	d.actions = map[string][]opsapi.AuditEntry{}
	for _, id := range aggregates {
		if own := about(id); len(own) > 0 {
			d.actions[id] = own
		}
	}
	return err
}
