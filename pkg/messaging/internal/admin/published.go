package admin

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/messaging/internal/store"
)

// clockStep is how far the database's clock may have been set back without a search by time missing a row.
const clockStep = time.Minute

// listPublished reads events in the order published: all of them, one aggregate's, or those written in a span of time.
func (a api) listPublished(ctx context.Context, span adminapi.Span) (_ []adminapi.OutboxRow, err error) {
	from, to := unlessZero(span.From), unlessZero(span.To)
	if span.AggregateID != "" {
		return outboxRows(a.queries.ListPublishedOf(ctx, store.ListPublishedOfParams{
			AggregateID: span.AggregateID, After: span.Cursor, WrittenFrom: from, WrittenTo: to, MaxRows: adminapi.MaxBatch,
		}))
	}
	if from != nil && span.Cursor == 0 {
		if span.Cursor, err = a.lastPublishedBefore(ctx, from.Add(-clockStep)); err != nil {
			return nil, err
		}
	}
	return outboxRows(a.queries.ListPublished(ctx, store.ListPublishedParams{
		After: span.Cursor, WrittenFrom: from, WrittenTo: to, MaxRows: adminapi.MaxBatch,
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

func unlessZero(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}
