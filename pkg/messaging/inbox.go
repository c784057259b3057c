package messaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/store"
)

// process takes a batch to its outcomes. It returns the deliveries that are committed, and passes failed
// ones on. Those it does neither with, because ctx ended, go back to the queue with no attempt spent.
// Transactions run under working, which outlasts ctx.
func (c *consumer) process(ctx, working context.Context, batch []*delivery, failures chan<- failure) (settled []*delivery) {
	for waits := loop.Backoff(); ; {
		err := batch[0].unreadable
		if err == nil {
			err = c.commit(working, batch)
		}
		switch {
		case err == nil:
			return batch
		case working.Err() != nil:
			return nil
		case errors.Is(err, postgres.ErrUnavailable):
		case len(batch) > 1:
			// Any of them may be at fault, so the shared failure counts against none.
			for _, one := range batch {
				if ctx.Err() == nil {
					settled = append(settled, c.process(ctx, working, []*delivery{one}, failures)...)
				}
			}
			return settled
		default:
			// A failure that cannot be recorded does not count: the database was probably its cause.
			f := c.judge(batch[0], err)
			if err = c.record(working, f); err == nil {
				failures <- f
				return nil
			}
		}
		c.report(ctx, slog.LevelWarn, "waiting for the database", batch[0], slog.Any("error", err))
		if !loop.Sleep(ctx, waits.NextBackOff()) {
			return nil
		}
	}
}

// commit runs the batch in one transaction: its inbox rows first, then the handler of each that is new.
func (c *consumer) commit(ctx context.Context, batch []*delivery) error {
	ctx, cancel := context.WithTimeout(ctx, c.bus.config.HandlerTimeout)
	defer cancel()
	// Handlers lock their aggregates' rows. Taken in one order, those locks cannot deadlock two replicas.
	slices.SortStableFunc(batch, func(a, b *delivery) int { return cmp.Compare(a.aggregateID, b.aggregateID) })
	began := time.Now()
	contexts, endSpans := c.startProcessSpans(ctx, batch)

	var duplicate map[string]bool
	err := c.bus.InTx(ctx, func(tx Tx) (err error) {
		tx.state().queue = c.queue
		if duplicate, err = c.claim(ctx, tx, batch); err != nil {
			return err
		}
		for i, d := range batch {
			if duplicate[d.ID] {
				continue
			}
			if err := d.handle(contexts[i], tx); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("timed out after %s: %w", c.bus.config.HandlerTimeout, err)
	}
	endSpans(duplicate, err)
	if err != nil {
		c.metrics.failedTransactions.Inc()
		return err
	}
	took := time.Since(began)
	for _, d := range batch {
		if duplicate[d.ID] {
			c.metrics.duplicates.Inc()
			c.report(ctx, slog.LevelInfo, "duplicate ignored", d)
		} else {
			c.metrics.handled(d, took)
			c.report(ctx, slog.LevelInfo, "message handled", d)
		}
	}
	return nil
}

// claim writes the inbox rows and reports which were already processed.
func (c *consumer) claim(ctx context.Context, tx Tx, batch []*delivery) (duplicate map[string]bool, err error) {
	params := store.ClaimInboxParams{Queue: c.queue}
	// In id order, or two replicas with copies of the same messages would deadlock.
	for _, d := range slices.SortedFunc(slices.Values(batch), func(a, b *delivery) int { return cmp.Compare(a.ID, b.ID) }) {
		params.MessageIds = append(params.MessageIds, d.ID)
		params.Types = append(params.Types, d.Type)
		params.AggregateIds = append(params.AggregateIds, d.aggregateID)
	}
	rows, err := store.New(tx.state().readAhead()).ClaimInbox(ctx, params)
	if err != nil {
		// No handler has run, so whatever went wrong is not a message's fault.
		return nil, fmt.Errorf("%w: claim in the inbox: %w", postgres.ErrUnavailable, err)
	}
	duplicate = make(map[string]bool, len(rows))
	for _, row := range rows {
		duplicate[row.MessageID] = row.Duplicate
	}
	return duplicate, nil
}

func (d *delivery) handle(ctx context.Context, tx Tx) (err error) {
	defer recoverTo(&err)
	from := lineage{correlationID: cmp.Or(d.correlationID(), d.ID), causationID: d.ID}
	return d.call(context.WithValue(ctx, lineageKey{}, from), tx)
}
