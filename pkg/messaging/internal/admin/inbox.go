package admin

import (
	"errors"
	"net/http"
	"slices"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/web"
)

func (a api) searchInbox(r *http.Request) ([]adminapi.InboxRow, error) {
	search, err := web.Decode[adminapi.InboxSearch](r)
	if err != nil {
		return nil, err
	}
	badAggregate := search.AggregateID != nil && !text.Storable(*search.AggregateID)
	if badAggregate || len(search.MessageIDs) > adminapi.MaxBatch {
		return nil, web.Refuse(http.StatusUnprocessableEntity,
			"Name at most %d messages, and an aggregate without NUL.", adminapi.MaxBatch)
	}
	return inboxRows(a.queries.FindInbox(r.Context(), store.FindInboxParams{
		MessageIds:  slices.DeleteFunc(search.MessageIDs, func(id string) bool { return !broker.ValidMessageID(id) }),
		AggregateID: search.AggregateID,
		MaxRows:     int32(adminapi.MaxBatch * (len(a.Consumers) + 1)),
	}))
}

// listInbox reads one queue's rows in the order of their ids.
func (a api) listInbox(r *http.Request) ([]adminapi.InboxRow, error) {
	queue, queueErr := web.Param(r, "queue")
	after, err := web.Param(r, "cursor")
	if err := errors.Join(queueErr, err); err != nil {
		return nil, err
	}
	return inboxRows(a.queries.ListInbox(r.Context(), store.ListInboxParams{Queue: queue, After: after, MaxRows: adminapi.MaxBatch}))
}

func inboxRows(rows []store.MessagingInbox, err error) ([]adminapi.InboxRow, error) {
	found := make([]adminapi.InboxRow, len(rows))
	for i, row := range rows {
		found[i] = adminapi.InboxRow(row)
	}
	return found, err
}

func (a api) listHeld(r *http.Request) (page web.Page[adminapi.Held], err error) {
	paging, err := web.ReadPaging(r, "", func(string) (string, error) { return web.Param(r, "cursor") })
	if err != nil {
		return page, err
	}
	params := store.ListHeldParams{After: paging.Cursor, MaxRows: paging.Fetch()}
	if params.Queue, err = web.Param(r, "queue"); err != nil {
		return page, err
	}
	if params.OnlyAggregate, err = web.Param(r, "aggregate_id"); err != nil {
		return page, err
	}
	rows, err := a.queries.ListHeld(r.Context(), params)
	return web.NewPage(paging, rows, func(row store.ListHeldRow) (adminapi.Held, string) {
		return adminapi.Held(row), row.AggregateID
	}), err
}

func (a api) skip(w http.ResponseWriter, r *http.Request) error {
	skip, err := web.Decode[adminapi.Skip](r)
	if err != nil {
		return err
	}
	c, consumes := a.Consumers[skip.Queue]
	if !consumes || skip.Through < skip.From || !text.Storable(skip.AggregateID) {
		return web.Refuse(http.StatusUnprocessableEntity, "Name a queue of this service, an aggregate, and a range of numbers.")
	}
	ctx := r.Context()
	err = a.inTx(ctx, func(tx *transaction.Loan) error {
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
	if err != nil {
		return err
	}
	c.ReleaseHeld()
	w.WriteHeader(http.StatusNoContent)
	return nil
}
