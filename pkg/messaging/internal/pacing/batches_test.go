package pacing_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"

	"example.com/orderflow/pkg/messaging/internal/pacing"
	"example.com/orderflow/pkg/messaging/internal/store"
)

// planner takes the one statement that an unpaced batch runs.
type planner struct{ store.DBTX }

func (planner) Exec(context.Context, string, ...any) (pgconn.CommandTag, error) {
	return pgconn.CommandTag{}, nil
}

// outbox has rows at the positions from 1 to last, and hands each out once.
type outbox struct {
	last      int64
	claimTime time.Duration
	failure   error

	mu      sync.Mutex
	claimed int64
	bounds  []store.ClaimOutboxParams
	sent    []int64
}

func (o *outbox) claim(bounds store.ClaimOutboxParams) (rows []store.ClaimOutboxRow) {
	time.Sleep(o.claimTime)
	o.bounds = append(o.bounds, bounds)
	for o.claimed < o.last && len(rows) < int(bounds.MaxRows) {
		o.claimed++
		rows = append(rows, store.ClaimOutboxRow{Position: o.claimed})
	}
	return rows
}

func (o *outbox) step(ctx context.Context, batch *pacing.Batch) error {
	bounds, err := batch.Bounds(ctx, store.New(planner{}))
	rows := o.claim(bounds)
	batch.Claimed(rows)
	time.Sleep(time.Duration(len(rows)) * time.Microsecond) // so that a small batch would overtake a large one
	o.mu.Lock()
	for _, row := range rows {
		o.sent = append(o.sent, row.Position)
	}
	o.mu.Unlock()
	batch.Sent()
	return errors.Join(err, o.failure)
}

func TestOverlappingBatchesAreSentInTheOrderWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := &outbox{last: 2500}
		more, err := new(pacing.Flow).Drain(t.Context(), o.step)
		assert.NoError(t, err)
		assert.True(t, more, "a row may have committed behind the drain")
		assert.Len(t, o.sent, 2500)
		assert.IsIncreasing(t, o.sent)
		assert.EqualValues(t, 2000, o.bounds[2].After)
	})
}

func TestAfterAFailureOneRowIsTriedFirst(t *testing.T) {
	o, flow := &outbox{last: 5, failure: errors.New("blocked")}, new(pacing.Flow)
	_, err := flow.Drain(t.Context(), o.step)
	assert.ErrorIs(t, err, o.failure)

	o.last, o.failure = 10, nil
	for range 2 {
		_, err = flow.Drain(t.Context(), o.step)
		assert.NoError(t, err)
	}
	assert.Equal(t, []int32{1, 1000}, []int32{o.bounds[1].MaxRows, o.bounds[2].MaxRows})
}

func TestClaimsLeaveTheTopOfTheOutboxAloneForAWhileIfItIsSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, flow := &outbox{claimed: 5000, last: 5001, claimTime: time.Second}, new(pacing.Flow)
		var starts []int64
		for _, rest := range []time.Duration{0, 0, time.Minute} {
			time.Sleep(rest)
			_, err := flow.Drain(t.Context(), o.step)
			assert.NoError(t, err)
			starts = append(starts, o.bounds[len(o.bounds)-1].After)
		}
		assert.Equal(t, []int64{0, 4001, 0}, starts)
	})
}
