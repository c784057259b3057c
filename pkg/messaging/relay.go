package messaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/tracing"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/broker"
	"example.com/orderflow/pkg/messaging/internal/store"
)

const (
	relayBatch      = broker.MaxSend
	relayBatchBytes = 4 << 20
	// relayPoll is the fallback for rows that no wake-up announces: retries, and those of a replica that died.
	relayPoll = 2 * time.Second
	// relayGather is the pause after a batch of several rows. Under load it makes fewer, larger batches for
	// the database, the broker and the consumers. A relay that finds one row at a time never pauses.
	relayGather = 20 * time.Millisecond
	relayBusy   = 4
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

// step publishes what is due, for up to relayPoll.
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

	if !r.expecting.Swap(false) {
		asking, cancel := context.WithTimeout(ctx, queryTimeout)
		defer cancel()
		if due, err := store.New(r.bus.pool).AnyDue(asking); err != nil || !due {
			return false, err
		}
	}
	if more, err = r.drain(ctx); err != nil {
		r.limit = 1
		return false, fmt.Errorf("relay a batch: %w", err)
	}
	if r.limit = relayBatch; more {
		r.expecting.Store(true)
	}
	return more, nil
}

// batch is one transaction of the relay. Its channels close as it passes each stage, or fails.
type batch struct {
	claimed, sent, done chan struct{}
	rows                []store.ClaimOutboxRow
	full                bool
	err                 error
}

// drain overlaps batches while they come back full: the next is claimed and the last is marked while the
// broker works on this one. Each starts after the one before, which skips the index entries that a long
// drain leaves dead. The next drain starts from the top, for rows that committed late or fell due again.
func (r *relay) drain(ctx context.Context) (more bool, err error) {
	var previous *batch
	for began := time.Now(); ; {
		current := &batch{claimed: make(chan struct{}), sent: make(chan struct{}), done: make(chan struct{})}
		go r.relay(ctx, current, previous)
		<-current.claimed
		if previous != nil {
			<-previous.done
			err = previous.err
		}
		if err != nil || !current.full || r.limit == 1 || ctx.Err() != nil || time.Since(began) > relayPoll {
			<-current.done
			if !current.full && len(current.rows) >= relayBusy {
				loop.Sleep(ctx, relayGather)
			}
			return current.full || previous != nil, cmp.Or(err, current.err)
		}
		previous = current
	}
}

// relay holds its row locks from the claim to the mark. If the process dies in between, the locks go and
// the rows are sent again under the same ids.
func (r *relay) relay(ctx context.Context, b, previous *batch) {
	claimed, sent := sync.OnceFunc(func() { close(b.claimed) }), sync.OnceFunc(func() { close(b.sent) })
	defer close(b.done)
	defer sent()
	defer claimed()
	ctx, stop := loop.Linger(ctx, drainGrace)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, broker.ConfirmTimeout+idleMargin)
	defer cancel()

	claim := store.ClaimOutboxParams{MaxRows: r.limit, MaxBytes: relayBatchBytes}
	if previous != nil {
		claim.After = previous.rows[len(previous.rows)-1].Position
	}
	var results []error
	err := r.bus.transact(ctx, func(tx Tx) (err error) {
		if err := store.New(tx.Deferred()).PlanOnce(ctx); err != nil {
			return err
		}
		if b.rows, err = store.New(tx.state().readAhead()).ClaimOutbox(ctx, claim); err != nil || len(b.rows) == 0 {
			return err
		}
		size := 0
		for _, row := range b.rows {
			size += len(row.Body)
		}
		b.full = len(b.rows) == int(claim.MaxRows) || size >= relayBatchBytes
		if claimed(); previous != nil {
			<-previous.sent // which keeps the order written
		}
		results = r.publish(ctx, b.rows, sent)
		return mark(ctx, store.New(tx.Deferred()), b.rows, results)
	})
	for _, result := range results {
		if !concernsOneMessage(result) {
			err = cmp.Or(err, result)
		}
	}
	b.err = err
}

func concernsOneMessage(err error) bool {
	return errors.Is(err, broker.ErrNeverAccepted) || errors.Is(err, broker.ErrReturned) || errors.Is(err, broker.ErrNacked)
}

func (r *relay) publish(ctx context.Context, rows []store.ClaimOutboxRow, sent func()) []error {
	messages := make([]broker.Outgoing, len(rows))
	for i, row := range rows {
		messages[i] = broker.Outgoing{Message: r.message(row), Exchange: row.Exchange, RoutingKey: row.Type}
	}
	began := time.Now()
	results := r.sender.Send(ctx, messages)
	sent()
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
