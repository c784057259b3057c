package messaging

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/payload"
	"example.com/orderflow/internal/retry"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/messaging/internal/telemetry"
)

// The outbox is a table beside the service's own. No transaction spans the database and the broker, so an
// event is not published: it is written as a row, which commits with the change that it tells of or not at
// all. relay.go takes it from there.

// maxBody is the largest message that RabbitMQ takes by default.
const maxBody = 16 << 20

// Enqueue writes the event to the outbox in tx. It is published if and only if tx commits. Inside a
// handler, it carries on the handled message's correlation id and headers, and names that message as its cause.
func Enqueue(ctx context.Context, tx Tx, event Event) error {
	db := tx.base().db
	row, err := newOutboxRow(ctx, db, event, tx.Wiring().Origin)
	if err != nil {
		return err
	}
	if err := store.New(tx.Wiring().Own()).Enqueue(ctx, row); err != nil {
		return fmt.Errorf("enqueue %s: %w", row.Type, err)
	}
	tx.Wiring().OnCommit(db.wakeRelay.Notify)
	return nil
}

// newOutboxRow fixes all that the message will be. Its id is made here, once: every copy that is ever sent
// has the same one, which is how an inbox knows them for copies. So has the event if its origin makes it again.
func newOutboxRow(ctx context.Context, db *database, event Event, origin *lineage.Origin) (store.EnqueueParams, error) {
	exchange, err := exchangeOf(db, event)
	if err != nil {
		return store.EnqueueParams{}, err
	}
	body, err := payload.Encode(event)
	if err != nil {
		return store.EnqueueParams{}, retry.Permanent(fmt.Errorf("encode %s: %w", event.EventType(), err))
	}
	from := lineage.From(ctx)
	if err := checkSendable(event, body, from.Headers); err != nil {
		return store.EnqueueParams{}, retry.Permanent(fmt.Errorf("%T cannot be sent: %w", event, err))
	}

	id := origin.EventID(body, exchange, event.EventType(), event.AggregateID())
	correlationID := cmp.Or(from.CorrelationID, id.String())
	traceparent, tracestate := telemetry.CreateSpan(ctx, exchange, broker.Message{
		ID: id.String(), Type: event.EventType(), CorrelationID: correlationID,
	})
	return store.EnqueueParams{
		MessageID:     id,
		Exchange:      exchange,
		Type:          event.EventType(),
		SchemaVersion: int32(schemaVersion(event)),
		AggregateID:   event.AggregateID(),
		CorrelationID: correlationID,
		CausationID:   cmp.Or(from.CausationID, correlationID),
		Traceparent:   traceparent,
		Tracestate:    tracestate,
		Headers:       lineage.EncodeHeaders(headersOf(event, from)),
		Body:          body,
	}, nil
}

// exchangeOf is the service's own exchange, unless the event is a command that names its receiver's.
func exchangeOf(db *database, event Event) (string, error) {
	command, isCommand := event.(interface{ Exchange() string })
	switch {
	case !isCommand && db.exchange == "":
		return "", errors.New("messaging: Enqueue needs Config.Exchange")
	case !isCommand:
		return db.exchange, nil
	}
	exchange := command.Exchange()
	declared := exchange == db.exchange || slices.Contains(db.sendsTo, exchange)
	if exchange == "" || !declared {
		return "", fmt.Errorf("messaging: %s goes to %q, which is not in Config.SendsTo", event.EventType(), exchange)
	}
	return exchange, nil
}

// headersOf adds to the caller's own headers the aggregate's owner, and the event's number for ordered subscribers that do
// not know its type.
func headersOf(event Event, from lineage.Lineage) map[string]string {
	headers := map[string]string{}
	if numbered, ok := event.(sequenced); ok {
		number, began := numbered.Sequence()
		headers[broker.HeaderSequence] = strconv.FormatInt(number, 10)
		headers[broker.HeaderBegan] = began.UTC().Format(time.RFC3339Nano)
	}
	if owner := from.OwnerOf(event.AggregateID()); owner != "" {
		headers[broker.HeaderOwner] = owner
	}
	maps.Copy(headers, from.Headers)
	return headers
}

// checkSendable refuses now, while the caller can still roll back, what the broker would refuse later.
func checkSendable(event Event, body []byte, headers map[string]string) error {
	if len(body) > maxBody {
		return fmt.Errorf("it is %d bytes; the limit is %d", len(body), maxBody)
	}
	if key := businessKey(event); key != "" {
		if err := broker.CheckName("its business key", key); err != nil {
			return err
		}
	}
	return cmp.Or(
		broker.CheckName("its type", event.EventType()),
		broker.CheckName("its aggregate id", event.AggregateID()),
		broker.CheckOwnHeaders(headers),
	)
}

// EnqueueTx is [Enqueue] in a transaction of your own, as [Bus.Join] describes.
func (b *Bus) EnqueueTx(ctx context.Context, tx pgx.Tx, event Event) error {
	return Enqueue(ctx, b.Join(tx), event)
}

// EnqueueSQL is [Bus.EnqueueTx] for database/sql, and so for the ORMs that are built on it.
func (b *Bus) EnqueueSQL(ctx context.Context, tx *sql.Tx, event Event) error {
	return Enqueue(ctx, b.JoinSQL(tx), event)
}
