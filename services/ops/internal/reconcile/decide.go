package reconcile

import (
	"context"
	"net/http"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

// ListRestores surveys the services, and lists the databases that have gone back in time and are not mended yet.
func (h *Reconciler) ListRestores(ctx context.Context, _ endpoint.None) (opsapi.RestoreList, error) {
	s, err := h.directory.Survey(ctx)
	if err != nil {
		return opsapi.RestoreList{}, err
	}
	restores, err := h.Restores(ctx, s)
	return opsapi.RestoreList{Items: restores, Unreachable: s.Unreachable}, err
}

// refill agrees to send a restored subscriber what it has forgotten, and runs a pass.
func (h *Reconciler) refill(ctx context.Context, by audit.Actor, request opsapi.Decision, dryRun bool) (opsapi.Reconciled, error) {
	if h.directory.Service(request.Service) == nil {
		return opsapi.Reconciled{}, noRestore(request.Service)
	}
	if dryRun { // whose report has each restore, with what it lacks
		return h.reconcile(ctx, by, opsapi.Reconcile{}, true)
	}
	err := h.db.InTx(ctx, func(ctx context.Context, queries *store.Queries) error {
		allowed, err := queries.AllowRefill(ctx, request.Service)
		if err != nil {
			return err
		}
		if allowed == 0 {
			return noRestore(request.Service)
		}
		return by.Record(ctx, queries, "refill", "", []string{request.Service})
	})
	if err != nil {
		return opsapi.Reconciled{}, err
	}
	return h.reconcile(ctx, by, opsapi.Reconcile{}, false)
}

// dismiss closes a restore: its list of aggregates has been dealt with, and the events that it asked about are given up.
func (h *Reconciler) dismiss(ctx context.Context, by audit.Actor, request opsapi.Decision, dryRun bool) (restore opsapi.Restore, err error) {
	err = h.awaitTurn(ctx, func(ctx context.Context) error {
		s, err := h.directory.Survey(ctx)
		if err != nil {
			return err
		}
		restores, err := h.Restores(ctx, s)
		at := slices.IndexFunc(restores, func(r opsapi.Restore) bool { return r.Service == request.Service })
		switch {
		case err != nil:
			return err
		case at < 0:
			return noRestore(request.Service)
		case !restores[at].Checked:
			return web.Refuse(http.StatusConflict, "What %s has forgotten is not all known yet. Reconcile says why.", request.Service)
		}
		if restore = restores[at]; dryRun {
			return nil
		}
		for _, q := range queuesOf(s, restore.Service) {
			if err := h.giveUp(ctx, by, q); err != nil {
				return err
			}
		}
		return h.db.InTx(ctx, func(ctx context.Context, queries *store.Queries) error {
			if err := queries.CloseRestore(ctx, store.CloseRestoreParams{Service: restore.Service, NoticedAt: restore.NoticedAt}); err != nil {
				return err
			}
			return by.Record(ctx, queries, "dismiss", "", []string{restore.Service})
		})
	})
	return restore, err
}

// giveUp discards the events that were waiting for an operator's word.
func (h *Reconciler) giveUp(ctx context.Context, by audit.Actor, q *services.Queue) error {
	before, err := h.AskFirstBefore(ctx, q)
	for err == nil && q.Consumer != nil {
		var ids []string
		ids, err = h.db.ListSentBefore(ctx, store.ListSentBeforeParams{Queue: q.Name, Before: before, MaxRows: adminapi.MaxBatch})
		if len(ids) == 0 {
			break
		}
		err = h.discard(ctx, by, q, ids)
	}
	return err
}

func (h *Reconciler) discard(ctx context.Context, by audit.Actor, q *services.Queue, ids []string) error {
	open, err := h.db.GetOpen(ctx, store.GetOpenParams{Queue: q.Name, MessageIds: ids})
	if err != nil {
		return err
	}
	discards := adminapi.Discards{Queue: q.Name}
	for _, id := range ids {
		discards.Messages = append(discards.Messages, adminapi.Discard{MessageID: id, At: time.Now(), By: by.Name})
	}
	return by.Before(ctx, h.db.Queries, "discard", q.Name, ids, func() ([]string, error) {
		if err := services.Tell(ctx, q.Consumer, adminapi.NoteDiscards, discards); err != nil {
			return nil, err
		}
		return ids, h.close(ctx, q.Name, open)
	})
}

func noRestore(service string) error {
	return web.Refuse(http.StatusNotFound, "No restore of a service %q is open.", service)
}
