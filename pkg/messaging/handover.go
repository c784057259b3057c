package messaging

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/messaging/internal/handover"
	"example.com/orderflow/pkg/messaging/internal/store"
)

// While events come one at a time, the relay need not look for each. The commit that writes an event also claims its
// row and hands it over in memory, and the relay publishes it at once and marks its row later. This is only a short cut: the row is
// pending until it is marked, so relay.go sends whatever a crash leaves behind.

// markDelay gathers several marks into one transaction. A crash within it sends those events again.
const markDelay = 50 * time.Millisecond

// relayListener has each commit hand its event over, or else wake the relay.
func (db *database) relayListener() transaction.Listener {
	return transaction.Listener{
		Claim: func(notices []transaction.Notice, batch *pgx.Batch) func(bool) {
			written, isSole := transaction.Sole[handover.Written](notices)
			if mayFollowOthers := !isSole || db.commits.Watching(); mayFollowOthers {
				return nil
			}
			return db.desk.Reserve(written, batch)
		},
		Committed: func(notice transaction.Notice) {
			if _, isEvent := notice.(handover.Written); isEvent {
				db.doorbell.Ring()
			}
		},
	}
}

// unmarked holds events that were handed over and sent, with the broker's answers.
type unmarked struct {
	rows    []store.ClaimOutboxRow
	results []error
	due     time.Time
}

// canWait is false after a failure, because only the mark starts that row's retry.
func (u unmarked) canWait() bool {
	failed := slices.ContainsFunc(u.results, func(err error) bool { return err != nil })
	return !failed && time.Now().Before(u.due)
}

// publishHandedOver sends the events that wait in memory.
func (r *relay) publishHandedOver(ctx context.Context) {
	rows := r.db.desk.Take()
	if len(rows) == 0 {
		return
	}
	messages, began := r.envelopes(rows), time.Now()
	results := r.sender.Send(ctx, messages)
	r.observe.Published(ctx, rows, messages, results, began)
	r.flow.SentAside(len(rows))
	if len(r.unmarked.rows) == 0 {
		r.unmarked.due = time.Now().Add(markDelay)
		time.AfterFunc(markDelay, r.db.doorbell.Signal.Notify)
	}
	r.unmarked.rows = append(r.unmarked.rows, rows...)
	r.unmarked.results = append(r.unmarked.results, results...)
}

// markHandedOver records the broker's answers. If it fails, the events are sent again when their reservations end.
func (r *relay) markHandedOver(ctx context.Context) error {
	sent := r.unmarked
	if r.unmarked = (unmarked{}); len(sent.rows) == 0 {
		return nil
	}
	tx, err := r.db.Open(ctx, transaction.Options{})
	if err != nil {
		return err
	}
	defer tx.Close()

	ours, err := sent.lock(ctx, queriesIn(tx))
	if err != nil {
		return fmt.Errorf("lock reserved rows: %w", err)
	}
	if err := r.mark(ctx, tx, ours.rows, ours.results); err != nil {
		return err
	}
	if err := tx.Commit(ctx); err != nil {
		return fmt.Errorf("mark rows as published: %w", err)
	}
	return broker.LinkFailure(sent.results)
}

// lock leaves out the rows that another relay has claimed, after a confirm that outlasted their reservation.
func (u unmarked) lock(ctx context.Context, queries *store.Queries) (ours unmarked, err error) {
	ids := make([]uuid.UUID, len(u.rows))
	for i, row := range u.rows {
		ids[i] = row.MessageID
	}
	if err := queries.PlanOnce(ctx); err != nil {
		return ours, err
	}
	locked, err := queries.LockReserved(ctx, ids)
	for i, row := range u.rows {
		if slices.Contains(locked, row.MessageID) {
			ours.rows, ours.results = append(ours.rows, row), append(ours.results, u.results[i])
		}
	}
	return ours, err
}
