package messaging

import (
	"net/http"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/web"
)

// heldAdmin is the part of the admin API about strict order.
type heldAdmin struct{ *Bus }

func (a heldAdmin) list(r *http.Request) (page web.Page[adminapi.Held], err error) {
	paging, err := web.ReadPaging(r, "", func(cursor string) (string, error) { return web.Param(r, "cursor") })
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
	rows, err := store.New(a.db.pool).ListHeld(r.Context(), params)
	return web.NewPage(paging, rows, func(row store.ListHeldRow) (adminapi.Held, string) {
		return adminapi.Held(row), row.AggregateID
	}), err
}

func (a heldAdmin) skip(w http.ResponseWriter, r *http.Request) error {
	skip, err := web.Decode[adminapi.Skip](r)
	if err != nil {
		return err
	}
	c := a.consumerOf(skip.Queue)
	if c == nil || skip.Through < skip.From || !text.Storable(skip.AggregateID) {
		return web.Refuse(http.StatusUnprocessableEntity, "Name a queue of this service, an aggregate, and a range of numbers.")
	}
	ctx := r.Context()
	err = a.InTx(ctx, func(tx Tx) error {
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
	c.turnCame.Notify()
	w.WriteHeader(http.StatusNoContent)
	return nil
}
