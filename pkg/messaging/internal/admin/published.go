package admin

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/web"
)

// clockStep is how far the database's clock may have been set back without a search by time missing a row.
const clockStep = time.Minute

// listPublished reads events in the order published: all of them, one aggregate's, or those written in a span of time.
func (a api) listPublished(r *http.Request) ([]adminapi.OutboxRow, error) {
	paging, err := web.ReadPaging(r, 0, web.ParseInt)
	aggregateID, aggregateErr := web.Param(r, "aggregate_id")
	from, fromErr := timeParam(r, "from")
	to, toErr := timeParam(r, "to")
	if err := errors.Join(err, aggregateErr, fromErr, toErr); err != nil {
		return nil, err
	}

	ctx := r.Context()
	if aggregateID != "" {
		return outboxRows(a.queries.ListPublishedOf(ctx, store.ListPublishedOfParams{
			AggregateID: aggregateID, After: paging.Cursor, WrittenFrom: from, WrittenTo: to, MaxRows: adminapi.MaxBatch,
		}))
	}
	if from != nil && paging.Cursor == 0 {
		if paging.Cursor, err = a.lastPublishedBefore(ctx, from.Add(-clockStep)); err != nil {
			return nil, err
		}
	}
	return outboxRows(a.queries.ListPublished(ctx, store.ListPublishedParams{
		After: paging.Cursor, WrittenFrom: from, WrittenTo: to, MaxRows: adminapi.MaxBatch,
	}))
}

// lastPublishedBefore bisects the published rows, which are numbered in order of time. An index on the time
// would do the same, and every event would pay for it.
func (a api) lastPublishedBefore(ctx context.Context, t time.Time) (seq int64, err error) {
	activity, err := a.queries.Activity(ctx)
	if err != nil {
		return 0, err
	}
	before, notBefore := int64(0), activity.Head+1
	for notBefore-before > 1 {
		middle := before + (notBefore-before)/2
		at, err := a.queries.FirstPublishedFrom(ctx, middle)
		switch {
		case err == nil && at.Before(t):
			before = middle
		case err == nil || errors.Is(err, pgx.ErrNoRows):
			notBefore = middle
		default:
			return 0, err
		}
	}
	return before, nil
}

// timeParam returns nil for a parameter that is not given.
func timeParam(r *http.Request, name string) (t *time.Time, err error) {
	written := r.URL.Query().Get(name)
	if written == "" {
		return t, nil
	}
	parsed, err := time.Parse(time.RFC3339Nano, written)
	if err != nil {
		return nil, web.Refuse(http.StatusBadRequest, "%s must be a time such as 2026-01-31T09:00:00Z.", name)
	}
	return &parsed, nil
}
