package reconcile

import (
	"context"
	"errors"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

// bookmarkEvery is the least that a database must go back by to be sure of being noticed. What a shorter step loses
// has not been checked yet, and is mended as an ordinary gap.
const bookmarkEvery = 2 * time.Second

func (h *Reconciler) moveBookmarks(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, database.QueryTimeout)
	defer cancel()
	sideBySide(h.directory.Services, func(service *services.Service) {
		err := h.moveBookmark(ctx, service)
		// Status and the alerts already say who cannot be reached.
		if _, away := errors.AsType[*services.UnreachableError](err); err != nil && !away && ctx.Err() == nil {
			h.log.WarnContext(ctx, "cannot move a bookmark", "of", service.Name, "error", err)
		}
	})
	return false, nil
}

// moveBookmark counts up a number in the service's database, and remembers it. No amount of traffic changes that number,
// so finding it lower than it was left means that the database has been restored, or has failed over and lost commits.
func (h *Reconciler) moveBookmark(ctx context.Context, service *services.Service) error {
	expected, err := h.db.GetBookmark(ctx, service.Name)
	if err != nil {
		return err
	}
	bookmark, err := services.Ask(ctx, service, adminapi.Bookmarking, adminapi.MoveBookmark{Expected: expected})
	if err == nil && bookmark.Behind {
		// It stays behind until this is on record.
		if err = h.noteRestore(ctx, service, bookmark); err == nil {
			bookmark, err = services.Ask(ctx, service, adminapi.Bookmarking, adminapi.MoveBookmark{Expected: expected, Accept: true})
		}
	}
	if err != nil {
		return err
	}
	return h.db.SaveBookmark(ctx, store.SaveBookmarkParams{Name: service.Name, Bookmark: bookmark.Number})
}

func (h *Reconciler) noteRestore(ctx context.Context, service *services.Service, found adminapi.Bookmark) error {
	if found.Number == 0 { // a new database, or one from before there were bookmarks
		found.At = time.Unix(0, 0)
	}
	return h.db.InTx(ctx, func(ctx context.Context, queries *store.Queries) error {
		news, err := queries.NoteRestore(ctx, store.NoteRestoreParams{Service: service.Name, WentBackTo: found.At, Head: found.Head})
		if news == 0 {
			return err
		}
		h.metrics.restores.Inc()
		h.log.ErrorContext(ctx, "a database has gone back in time", "of", service.Name, "to", found.At)
		by := audit.Automatically("its database has gone back to " + found.At.UTC().Format(time.RFC3339))
		return by.Record(ctx, queries, "restored", "", []string{service.Name})
	})
}
