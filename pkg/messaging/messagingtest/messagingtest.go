// Package messagingtest runs handlers and producers against a database, with no broker, and shows what they
// enqueued. The inbox, the outbox and the transactions are the real ones.
package messagingtest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/payload"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/messaging/internal/store"
)

const name = "messagingtest"

// Harness is a bus that is never run.
type Harness struct {
	// Bus is for the producer under test.
	Bus  *messaging.Bus
	pool *pgxpool.Pool
}

// New migrates the messaging tables, and subscribes the handlers to a queue that exists only here. Give each
// test a database of its own.
func New(ctx context.Context, pool *pgxpool.Pool, handlers ...messaging.Handler) (*Harness, error) {
	return NewSendingTo(ctx, pool, nil, handlers...)
}

// NewSendingTo is New for code that sends commands to those exchanges.
func NewSendingTo(
	ctx context.Context, pool *pgxpool.Pool, exchanges []string, handlers ...messaging.Handler,
) (*Harness, error) {
	if err := messaging.Migrate(ctx, pool.Config().ConnString()); err != nil {
		return nil, err
	}
	bus, err := messaging.New(pool, messaging.Config{
		Name:          name,
		URL:           "amqp://no-broker.invalid",
		Exchange:      name,
		SendsTo:       exchanges,
		Subscriptions: []messaging.Subscription{{Queue: name, Exchange: name, Pattern: "#"}},
		Logger:        slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return nil, err
	}
	return &Harness{Bus: bus, pool: pool}, bus.Subscribe(name, handlers...)
}

// Handle delivers the event under a new id, and returns its handler's error. Nothing is retried. The message
// has the correlation id and the headers of ctx.
func (h *Harness) Handle(ctx context.Context, event messaging.Event) error {
	return Deliver(ctx, h, messaging.Message[messaging.Event]{Event: event})
}

// Deliver is Handle for a test that chooses the rest of the message too. Fields left at zero get what a first
// delivery would have. A second delivery under one ID is a duplicate: it returns nil, and runs no handler.
func Deliver[T messaging.Event](ctx context.Context, h *Harness, m messaging.Message[T]) error {
	body, err := payload.Encode(m.Event)
	if err != nil {
		return fmt.Errorf("encode %s: %w", m.Event.EventType(), err)
	}
	from := lineage.From(ctx)
	id := cmp.Or(m.ID, uuid.NewString())
	correlationID := cmp.Or(m.CorrelationID, from.CorrelationID, id)
	headers := map[string]string{
		broker.HeaderCausationID:   cmp.Or(m.CausationID, correlationID),
		broker.HeaderSchemaVersion: strconv.Itoa(cmp.Or(m.SchemaVersion, versionOf(m.Event))),
		broker.HeaderTime:          cmp.Or(m.Time, time.Now()).Format(time.RFC3339Nano),
	}
	maps.Copy(headers, from.Headers)

	return h.Bus.Wiring().Deliver(ctx, name, &broker.Delivery{
		Message: broker.Message{ID: id, Type: m.Event.EventType(), CorrelationID: correlationID, Headers: headers, Body: body},
		Failure: broker.Failure{Attempts: max(m.Attempt-1, 0)},
	})
}

func versionOf(event messaging.Event) int {
	if versioned, ok := event.(interface{ SchemaVersion() int }); ok {
		return versioned.SchemaVersion()
	}
	return 1
}

// Row is an event in the outbox.
type Row struct {
	ID, Type, AggregateID      string
	CorrelationID, CausationID string
	// Headers are the caller's own.
	Headers map[string]string
	Body    json.RawMessage
}

// Enqueued lists every event that has committed, in the order written.
func (h *Harness) Enqueued(ctx context.Context) ([]Row, error) {
	pending, err := store.New(h.pool).ClaimOutbox(ctx, store.ClaimOutboxParams{
		MaxRows: math.MaxInt32, MaxBytes: math.MaxInt64,
	})
	rows := make([]Row, len(pending))
	for i, row := range pending {
		rows[i] = Row{
			ID:            row.MessageID.String(),
			Type:          row.Type,
			AggregateID:   row.AggregateID,
			CorrelationID: row.CorrelationID,
			CausationID:   row.CausationID,
			Headers:       broker.Message{Headers: lineage.DecodeHeaders(row.Headers)}.OwnHeaders(),
			Body:          row.Body,
		}
	}
	return rows, err
}

// Events is Enqueued for the events of one type, decoded as a subscriber would.
func Events[T messaging.Event](ctx context.Context, h *Harness) ([]T, error) {
	rows, err := h.Enqueued(ctx)
	if err != nil {
		return nil, err
	}
	var events []T
	for _, row := range rows {
		var event T
		if row.Type != event.EventType() {
			continue
		}
		if err := payload.Decode(row.Body, &event); err != nil {
			return nil, fmt.Errorf("decode %s %s: %w", row.Type, row.ID, err)
		}
		events = append(events, event)
	}
	return events, nil
}
