package messaging

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/messaging/internal/store"
)

// markDelay lets events that come one at a time share the transaction that marks them, which spares each a wait for the
// disk. A crash within it sends those events again.
const markDelay = 50 * time.Millisecond

// unmarked is a transaction of the relay, with the rows that it has locked and sent, and the broker's answers.
type unmarked struct {
	tx      *transaction.Tx
	began   time.Time
	rows    []store.ClaimOutboxRow
	results []error
	alarm   *time.Timer
}

// resume takes up the transaction that the last step left open, or opens one.
func (r *relay) resume(ctx context.Context) (*unmarked, error) {
	if left := r.leftOpen.Swap(nil); left != nil {
		return left, nil
	}
	tx, err := r.db.Open(ctx, transaction.Options{Timeout: broker.ConfirmTimeout}) // open for as long as a confirm may take
	return &unmarked{tx: tx, began: time.Now()}, err
}

func (u *unmarked) add(rows []store.ClaimOutboxRow, results []error) {
	u.rows, u.results = append(u.rows, rows...), append(u.results, results...)
}

func (u *unmarked) ids() []uuid.UUID {
	ids := make([]uuid.UUID, len(u.rows))
	for i, row := range u.rows {
		ids[i] = row.MessageID
	}
	return ids
}

// canWait is false after a failure, because only the mark starts that row's retry.
func (u *unmarked) canWait() bool {
	failed := slices.ContainsFunc(u.results, func(err error) bool { return err != nil })
	return len(u.rows) > 0 && !failed && time.Since(u.began) < markDelay
}

// leaveOpen keeps the transaction for the next step, and wakes the relay when it is time to mark.
func (r *relay) leaveOpen(u *unmarked) {
	if u.alarm == nil {
		u.alarm = time.AfterFunc(markDelay-time.Since(u.began), r.db.doorbell.Signal.Notify)
	}
	r.leftOpen.Store(u)
}

// markLeftOpen ends that transaction, if there is one.
func (r *relay) markLeftOpen(ctx context.Context) error {
	left := r.leftOpen.Swap(nil)
	if left == nil {
		return nil
	}
	ctx, cancel := stepContext(ctx)
	defer cancel()
	return r.mark(ctx, left)
}
