package admin

import (
	"context"
	"net/http"
	"slices"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/web"
)

func (a api) searchInbox(ctx context.Context, search adminapi.InboxSearch) ([]adminapi.InboxRow, error) {
	if len(search.MessageIDs) > adminapi.MaxBatch {
		return nil, web.Refuse(http.StatusUnprocessableEntity, "Name at most %d messages.", adminapi.MaxBatch)
	}
	return inboxRows(a.queries.FindInbox(ctx, store.FindInboxParams{
		MessageIds:  slices.DeleteFunc(search.MessageIDs, func(id string) bool { return !broker.ValidMessageID(id) }),
		AggregateID: search.AggregateID,
		MaxRows:     int32(adminapi.MaxBatch * (len(a.Consumers) + 1)),
	}))
}

// listInbox reads one queue's rows in the order of their ids.
func (a api) listInbox(ctx context.Context, span adminapi.InboxSpan) ([]adminapi.InboxRow, error) {
	return inboxRows(a.queries.ListInbox(ctx, store.ListInboxParams{Queue: span.Queue, After: span.Cursor, MaxRows: adminapi.MaxBatch}))
}

func inboxRows(rows []store.MessagingInbox, err error) ([]adminapi.InboxRow, error) {
	found := make([]adminapi.InboxRow, len(rows))
	for i, row := range rows {
		found[i] = adminapi.InboxRow(row)
	}
	return found, err
}

func (a api) listHeld(ctx context.Context, filter adminapi.HeldFilter) (web.Page[adminapi.Held], error) {
	paging := filter.Text()
	rows, err := a.queries.ListHeld(ctx, store.ListHeldParams{Queue: filter.Queue, OnlyAggregate: filter.AggregateID, After: paging.Cursor, MaxRows: paging.Fetch()})
	return web.NewPage(paging, rows, func(row store.ListHeldRow) (adminapi.Held, string) {
		return adminapi.Held(row), row.AggregateID
	}), err
}

func (a api) skip(ctx context.Context, skip adminapi.Skip) (none, error) {
	c, consumes := a.Consumers[skip.Queue]
	if !consumes || skip.Through < skip.From {
		return none{}, web.Refuse(http.StatusUnprocessableEntity, "Name a queue of this service, an aggregate, and a range of numbers.")
	}
	defer c.ReleaseHeld()
	return none{}, a.inTx(ctx, func(tx *transaction.Handle) error {
		skipped, err := store.New(tx).SkipNumbers(ctx, store.SkipNumbersParams{
			Queue: skip.Queue, AggregateID: skip.AggregateID, FromNumber: skip.From, Through: skip.Through,
		})
		if err != nil {
			return err
		}
		if skipped == 0 {
			return web.Refuse(http.StatusNotFound, "That aggregate is not waiting for number %d.", skip.From)
		}
		// A statement of its own, so that it sees an event that was held while the first waited for its lock.
		return store.New(tx).ReleaseHeld(ctx, store.ReleaseHeldParams{
			Queue: skip.Queue, AggregateID: skip.AggregateID, Through: skip.Through,
		})
	})
}
