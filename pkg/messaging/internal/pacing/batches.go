// Package pacing decides how much the relay sends, and when: the size of each batch, how batches overlap, and
// how long to wait for a capped queue.
package pacing

import (
	"cmp"
	"context"
	"sync"
	"time"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/store"
)

const (
	maxRows = broker.MaxSend
	// MaxBytes bounds the bodies in a batch, which always has room for one row.
	MaxBytes = 4 << 20
	// drainTime bounds a drain, after which the next starts from the top of the outbox.
	drainTime = 2 * time.Second

	// Fewer rows than this are a trickle.
	busyRows = 4
	// A busy relay pauses after each batch, so that the next is larger, and so are its subscribers' batches. With their
	// wait for company and the service's heap floor, that makes the pipeline 30% faster.
	pausePerRow, longestPause = 500 * time.Microsecond, 60 * time.Millisecond
	// A claim that does not start from the top starts lookBack positions before the last row claimed, for commits that come out of order.
	lookBack = 1000
	// timePerRow is more than claiming a row takes. The rest of a claim's time went on dead rows.
	timePerRow = 20 * time.Microsecond
)

// Flow is one relay's sense of pace. One goroutine uses it.
type Flow struct {
	// Pacer is nil where queues have no cap.
	Pacer *Pacer
	// probing follows a failure, so that a blocked broker is tried with one row and not flooded with copies.
	probing bool
	// sweeps says when to start from the top, and highest is the position of the last row claimed.
	sweeps  postgres.Sweeps
	highest int64
}

// Step is one transaction of the relay. It calls the batch's Bounds, Claimed and Sent, in that order.
type Step func(context.Context, *Batch) error

// Batch ties one step to the one before it.
type Batch struct {
	flow     *Flow
	previous *Batch

	limit, rows, bytes int
	lastPosition       int64
	// sweepBegan is set if its claim starts from the top.
	sweepBegan time.Time
	err        error

	claimed, sent, done stage
}

// Drain runs steps for as long as they come back full, and reports whether more rows may be due.
//
// Steps overlap, which is 23% faster: the next is claimed and the last is marked while the broker works on this one. Each starts
// after the one before, which skips the index entries that a long drain leaves dead.
func (f *Flow) Drain(ctx context.Context, step Step) (more bool, err error) {
	began := time.Now()
	current := f.start(ctx, step, nil)
	overlapped := false
	for err == nil && f.mayOverlap(current) && ctx.Err() == nil && time.Since(began) < drainTime {
		next := f.start(ctx, step, current)
		err = current.result()
		current, overlapped = next, true
	}
	err = cmp.Or(err, current.result())
	f.probing = err != nil

	if f.Pacer != nil {
		f.Pacer.sent(current, err)
	}
	if isBusy := err == nil && !current.isTrickle() && !current.full(); isBusy {
		loop.Sleep(ctx, min(time.Duration(current.rows)*pausePerRow, longestPause))
	}
	// After an overlap, rows may have committed late or fallen due behind the drain's position.
	return current.full() || overlapped, err
}

// start returns once the step has claimed its rows, or has failed to.
func (f *Flow) start(ctx context.Context, step Step, previous *Batch) *Batch {
	b := &Batch{flow: f, previous: previous, limit: maxRows, claimed: newStage(), sent: newStage(), done: newStage()}
	if f.probing {
		b.limit = 1
	}
	go func() {
		b.err = step(ctx, b)
		b.previous = nil
		b.claimed.reach()
		b.sent.reach()
		b.done.reach()
	}()
	b.claimed.await()
	return b
}

// mayOverlap is false for a batch that was cut short by its bytes: its claim has locked rows that it will
// not send, which the next would skip and so overtake. A paced batch must arrive before the queues are measured.
func (f *Flow) mayOverlap(b *Batch) bool {
	return b.rows == maxRows && f.Pacer == nil
}

// Bounds says which rows to claim. It may first wait, in the step's transaction, for room in the queues.
func (b *Batch) Bounds(ctx context.Context, tx *store.Queries) (store.ClaimOutboxParams, error) {
	if err := tx.PlanOnce(ctx); err != nil {
		return store.ClaimOutboxParams{}, err
	}
	if pacer := b.flow.Pacer; pacer != nil {
		room, err := pacer.room(ctx, tx)
		if err != nil {
			return store.ClaimOutboxParams{}, err
		}
		b.limit = min(b.limit, room)
	}
	bounds := store.ClaimOutboxParams{MaxRows: int32(b.limit), MaxBytes: MaxBytes}
	switch {
	case b.previous != nil:
		bounds.After = b.previous.lastPosition
	case b.flow.sweeps.IsDue():
		b.sweepBegan = time.Now()
	default:
		bounds.After = b.flow.highest - lookBack
	}
	return bounds, nil
}

// Claimed lets the next step start. It returns once the one before has sent, which keeps the order written.
func (b *Batch) Claimed(rows []store.ClaimOutboxRow) {
	b.rows = len(rows)
	for _, row := range rows {
		b.bytes += len(row.Body)
		b.lastPosition = row.Position
	}
	if b.flow.highest = cmp.Or(b.lastPosition, b.flow.highest); !b.sweepBegan.IsZero() {
		b.flow.sweeps.Took(time.Since(b.sweepBegan) - time.Duration(len(rows))*timePerRow)
	}
	b.claimed.reach()
	if b.previous != nil {
		b.previous.sent.await()
	}
}

// Sent lets the next step send.
func (b *Batch) Sent() { b.sent.reach() }

func (b *Batch) full() bool { return b.rows == b.limit || b.bytes >= MaxBytes }

func (b *Batch) isTrickle() bool { return !b.full() && b.rows < busyRows }

func (b *Batch) result() error {
	b.done.await()
	return b.err
}

// stage is a point in a step that others can wait for.
type stage struct {
	reached chan struct{}
	reach   func()
}

func newStage() stage {
	reached := make(chan struct{})
	return stage{reached: reached, reach: sync.OnceFunc(func() { close(reached) })}
}

func (s stage) await() { <-s.reached }
