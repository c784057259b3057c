package reconcile

import (
	"context"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

// rewind takes back what earlier passes concluded from a database that has since gone back in time.
func (p *pass) rewind(ctx context.Context) error {
	answered := slices.DeleteFunc(slices.Clone(p.directory.Services), func(s *services.Service) bool { return p.survey.Missed(s.Name) })
	sideBySide(answered, func(service *services.Service) { p.check("asking "+service.Name, p.moveBookmark(ctx, service)) })

	restores, err := p.db.ListRestores(ctx)
	if err != nil {
		return err
	}
	for _, restore := range restores {
		if restore.Rewound {
			continue
		}
		if err := p.eraseAgain(ctx, restore.Service); err != nil {
			p.check("erasing customers from "+restore.Service+" again", err)
			continue
		}
		// A publisher numbers its next events from its head again. A subscriber may lack any event that is retained.
		cursors := store.RewindCursorsParams{Service: restore.Service, Seq: restore.Head}
		if len(queuesOf(p.survey, restore.Service)) > 0 {
			cursors = store.RewindCursorsParams{}
		}
		if err := p.db.InTx(ctx, func(ctx context.Context, queries *store.Queries) error {
			if err := queries.RewindCursors(ctx, cursors); err != nil {
				return err
			}
			if err := queries.TellAgain(ctx); err != nil {
				return err
			}
			return queries.MarkRewound(ctx, store.MarkRewoundParams{Service: restore.Service, NoticedAt: restore.NoticedAt})
		}); err != nil {
			return err
		}
	}
	return nil
}

// eraseAgain repeats every erasure in a database that may have been restored from before it.
func (p *pass) eraseAgain(ctx context.Context, name string) error {
	const batch = 100
	service := p.directory.Service(name)
	for after := ""; service != nil; {
		rows, err := p.db.ListErased(ctx, store.ListErasedParams{After: after, MaxRows: batch})
		if len(rows) == 0 {
			return err
		}
		request := adminapi.Erase{Subject: "nobody@erased.invalid"} // ops has forgotten whose they were
		for _, row := range rows {
			request.Add(row.AggregateID, row.Owners...)
			request.Fields = services.Union(request.Fields, row.Fields)
			after = row.AggregateID
		}
		if _, err := services.Ask(ctx, service, adminapi.EraseSubject, request); err != nil {
			return err
		}
	}
	return nil
}

// AskFirstBefore is the time before which an event that the queue lacks may be one that its restored database has
// forgotten, and must not be sent without an operator. It is zero if there is no such doubt.
func (h *Reconciler) AskFirstBefore(ctx context.Context, q *services.Queue) (time.Time, error) {
	restores, err := h.db.ListRestores(ctx)
	for _, restore := range restores {
		if restore.Service == q.Service && !restore.Refill && !q.Said.Refillable {
			return restore.NoticedAt, nil
		}
	}
	return time.Time{}, err
}

// followRestores searches for what restored publishers have forgotten, and closes the restores that need nothing more.
func (p *pass) followRestores(ctx context.Context) error {
	restores, err := p.db.ListRestores(ctx)
	if err != nil || len(restores) == 0 {
		return err
	}
	for _, restore := range restores {
		p.check("searching for what "+restore.Service+" has forgotten", p.searchForgotten(ctx, restore))
	}
	open, err := p.Restores(ctx, p.survey)
	for _, restore := range open {
		if !restore.Mended() {
			p.later("%s", restore.Text())
			p.report.Restores = append(p.report.Restores, restore.Brief())
			continue
		}
		if err := p.db.CloseRestore(ctx, store.CloseRestoreParams{Service: restore.Service, NoticedAt: restore.NoticedAt}); err != nil {
			return err
		}
	}
	return err
}

// Restores lists the databases that have gone back in time, and are not mended yet.
func (h *Reconciler) Restores(ctx context.Context, s *services.Survey) ([]opsapi.Restore, error) {
	rows, err := h.db.ListRestores(ctx)
	if err != nil {
		return nil, err
	}
	restores := make([]opsapi.Restore, len(rows))
	for i, row := range rows {
		if restores[i], err = h.describe(ctx, s, row); err != nil {
			return nil, err
		}
	}
	return restores, nil
}

func (h *Reconciler) describe(ctx context.Context, s *services.Survey, row store.Restore) (opsapi.Restore, error) {
	restore := opsapi.Restore{Service: row.Service, NoticedAt: row.NoticedAt, WentBackTo: row.WentBackTo}
	// This comes first. A pass may be under way, and a restore that is shown as checked must have all that it found.
	checked, err := h.isChecked(ctx, s, row)
	if err != nil {
		return restore, err
	}
	forgotten, err := h.db.ListForgotten(ctx, row.Service)
	if err != nil {
		return restore, err
	}
	restore.Checked, restore.Forgotten, restore.ForgottenTotal = checked, append([]string{}, forgotten...), len(forgotten)
	restore.BeyondOutbox = isBeyondOutbox(s, row)
	counts, err := h.db.CountSentBefore(ctx, store.CountSentBeforeParams{Queues: names(queuesOf(s, row.Service)), Before: row.NoticedAt})
	if err != nil {
		return restore, err
	}
	for _, count := range counts {
		restore.Missing += count.Count
		restore.AsksFirst = restore.AsksFirst || !row.Refill && !s.Queue(count.Queue).Said.Refillable
	}
	return restore, nil
}

// isBeyondOutbox reports whether a publisher may have pruned events that the restored subscriber has forgotten.
func isBeyondOutbox(s *services.Survey, restore store.Restore) bool {
	for _, q := range queuesOf(s, restore.Service) {
		for _, from := range s.ProducersOf(q) {
			keptFrom := restore.NoticedAt.Add(-time.Duration(from.RetentionSeconds * float64(time.Second)))
			if from.PrunedThrough > 0 && restore.WentBackTo.Before(keptFrom) && q.Since.Before(keptFrom) {
				return true
			}
		}
	}
	return false
}

// isChecked reports whether everything from before the restore was noticed has been read, and searched, since.
func (h *Reconciler) isChecked(ctx context.Context, s *services.Survey, restore store.Restore) (bool, error) {
	cursors, err := h.db.ListCursors(ctx, h.serviceNames())
	if err != nil {
		return false, err
	}
	unread := slices.ContainsFunc(cursors, func(c store.Cursor) bool { return c.Rereading || c.ReadThrough.Before(restore.NoticedAt) })
	publisherAway := slices.ContainsFunc(queuesOf(s, restore.Service), s.MissedProducerOf)
	if unread || publisherAway || !restore.Rewound || s.Missed(restore.Service) {
		return false, nil
	}
	searches, err := h.unsearched(ctx, s, restore)
	return len(searches) == 0, err
}

func (h *Reconciler) serviceNames() (all []string) {
	for _, service := range h.directory.Services {
		all = append(all, service.Name)
	}
	return all
}

func queuesOf(s *services.Survey, service string) []*services.Queue {
	return s.QueuesWhere(func(q *services.Queue) bool { return q.Service == service })
}
