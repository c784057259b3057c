package messaging

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync/atomic"
	"time"

	"example.com/orderflow/internal/loop"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/tracing"
	"example.com/orderflow/pkg/messaging/internal/broker"
	"example.com/orderflow/pkg/messaging/internal/store"
)

const (
	relayBatch      = 500
	relayBatchBytes = 4 << 20
	// relayPoll is the fallback for rows that no wake-up announces: retries, and those of a replica that died.
	relayPoll = 2 * time.Second
)

// relay moves committed outbox rows to the broker.
type relay struct {
	bus    *Bus
	sender *broker.Sender
	health health
	wake   loop.Signal
	// expecting is set when rows are known to be waiting, which saves asking first.
	expecting  atomic.Bool
	registered bool
	// limit falls to one row after a failure, so that a blocked broker is probed and not flooded with copies.
	limit int32
	// after lets a long drain skip the index entries it has left dead. It is dropped every relayPoll, since
	// a row behind it may commit late or fall due again.
	after   int64
	rewound time.Time
}

func newRelay(b *Bus) *relay {
	topology := b.config.topology(func(s Subscription) bool { return s.Exchange == b.config.Exchange })
	topology.Exchanges = []string{b.config.Exchange}
	r := &relay{
		bus: b, wake: loop.NewSignal(), limit: relayBatch,
		sender: &broker.Sender{Dialer: b.dialer, Name: b.config.Name + " relay", Topology: topology},
	}
	b.metrics.watchRelay(r)
	return r
}

func (r *relay) notify() {
	r.expecting.Store(true)
	r.wake.Notify()
}

// step publishes one batch.
func (r *relay) step(ctx context.Context) (more bool, err error) {
	if !r.registered {
		if err := r.bus.register(ctx, r.sender.Topology.Bindings); err != nil {
			return false, err
		}
		r.registered = true
	}
	// Connect before claiming, so that an outage costs no row an attempt.
	err = r.sender.Prepare(ctx)
	if r.health.set(err); err != nil {
		return false, err
	}

	ctx, stop := loop.Linger(ctx, drainGrace)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, broker.ConfirmTimeout+idleMargin)
	defer cancel()
	if !r.expecting.Swap(false) {
		if due, err := store.New(r.bus.pool).AnyDue(ctx); err != nil || !due {
			return false, err
		}
	}
	if more, err = r.publishBatch(ctx); err != nil {
		r.limit, r.after = 1, 0
		return false, err
	}
	r.limit = relayBatch
	if more {
		r.expecting.Store(true)
	}
	return more, nil
}

// publishBatch holds its row locks from the claim to the mark. If the process dies in between, the locks
// go and the rows are sent again under the same ids.
func (r *relay) publishBatch(ctx context.Context) (more bool, err error) {
	if time.Since(r.rewound) > relayPoll {
		r.after, r.rewound = 0, time.Now()
	}
	var rows []store.ClaimOutboxRow
	var results []error
	err = r.bus.InTx(ctx, func(tx Tx) (err error) {
		rows, err = store.New(tx).ClaimOutbox(ctx, store.ClaimOutboxParams{After: r.after, MaxRows: r.limit, MaxBytes: relayBatchBytes})
		if err != nil || len(rows) == 0 {
			return err
		}
		results = r.publish(ctx, rows)
		return mark(ctx, store.New(tx.Deferred()), rows, results)
	})
	if err != nil {
		return false, fmt.Errorf("relay a batch: %w", err)
	}

	size := 0
	for i, row := range rows {
		size += len(row.Body)
		if results[i] != nil && !concernsOneMessage(results[i]) {
			return false, results[i]
		}
	}
	if len(rows) == int(r.limit) || size >= relayBatchBytes {
		r.after = rows[len(rows)-1].Position
		return true, nil
	}
	skipped := r.after != 0
	r.after = 0
	return skipped, nil
}

func concernsOneMessage(err error) bool {
	return errors.Is(err, broker.ErrNeverAccepted) || errors.Is(err, broker.ErrReturned) || errors.Is(err, broker.ErrNacked)
}

func (r *relay) publish(ctx context.Context, rows []store.ClaimOutboxRow) []error {
	messages := make([]broker.Outgoing, len(rows))
	for i, row := range rows {
		messages[i] = broker.Outgoing{Message: r.message(row), Exchange: row.Exchange, RoutingKey: row.Type}
	}
	began := time.Now()
	results := r.sender.Send(ctx, messages)
	r.bus.metrics.published(rows, results, time.Since(began))
	for i, row := range rows {
		recordSendSpan(ctx, messages[i], began, results[i])
		r.report(ctx, row, results[i])
	}
	return results
}

// mark records the broker's answer to each row. Only a confirm without a return counts as published.
func mark(ctx context.Context, queries *store.Queries, rows []store.ClaimOutboxRow, results []error) error {
	var confirmed []int64
	for i, row := range rows {
		if results[i] == nil {
			confirmed = append(confirmed, row.Position)
			continue
		}
		if err := queries.MarkUnsent(ctx, store.MarkUnsentParams{
			MessageID: row.MessageID, LastError: text.Bounded(results[i].Error(), broker.MaxError),
			Park: errors.Is(results[i], broker.ErrNeverAccepted),
		}); err != nil {
			return err
		}
	}
	return errors.Join(queries.LockPublishedSeq(ctx), queries.MarkPublished(ctx, confirmed))
}

func (r *relay) message(row store.ClaimOutboxRow) broker.Message {
	id := row.MessageID.String()
	headers := map[string]string{
		broker.HeaderCausationID:   row.CausationID,
		broker.HeaderSchemaVersion: strconv.Itoa(int(row.SchemaVersion)),
		broker.HeaderTraceparent:   row.Traceparent,
		broker.HeaderID:            id,
		broker.HeaderType:          row.Type,
		broker.HeaderSource:        r.bus.config.Name,
		broker.HeaderSubject:       row.AggregateID,
		broker.HeaderTime:          row.CreatedAt.UTC().Format(time.RFC3339Nano),
		broker.HeaderSpecVersion:   "1.0",
	}
	if row.Tracestate != "" {
		headers[broker.HeaderTracestate] = row.Tracestate
	}
	return broker.Message{
		ID: id, Type: row.Type, CorrelationID: row.CorrelationID, ContentType: "application/json",
		Timestamp: row.CreatedAt, Headers: headers, Body: row.Body,
	}
}

func (r *relay) report(ctx context.Context, row store.ClaimOutboxRow, result error) {
	level, what := slog.LevelDebug, "message published"
	if errors.Is(result, broker.ErrNeverAccepted) {
		level, what = slog.LevelError, "message parked in the outbox"
	} else if result != nil {
		level, what = slog.LevelWarn, "message not confirmed; it stays pending"
	}
	if !r.bus.log.Enabled(ctx, level) {
		return
	}
	r.bus.log.Log(tracing.Restore(ctx, row.Traceparent, ""), level, what,
		"message_id", row.MessageID, "correlation_id", text.Bounded(row.CorrelationID, broker.MaxName),
		"causation_id", row.CausationID, "routing_key", text.Bounded(row.Type, broker.MaxName),
		"aggregate_id", row.AggregateID, "attempt", row.Attempts+1, "error", result)
}
