package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill-amqp/v3/pkg/amqp"
	"github.com/ThreeDotsLabs/watermill-sql/v4/pkg/sql"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/bench/wire"
	"example.com/orderflow/pkg/events"
)

// ackHandledOnly keeps the stock adapter from deleting a batch's later rows when an earlier one fails.
type ackHandledOnly struct {
	sql.PostgreSQLQueueOffsetsAdapter
}

func (a ackHandledOnly) AckMessageQuery(params sql.AckMessageQueryParams) (sql.Query, error) {
	params.Rows = slices.DeleteFunc(params.Rows, func(row sql.Row) bool { return row.Offset > params.LastRow.Offset })
	return a.PostgreSQLQueueOffsetsAdapter.AckMessageQuery(params)
}

// produce relays each outbox table with a plain handler, which is cheaper than the Forwarder and its envelope.
func (p peer) produce() {
	for _, subscription := range events.Subscriptions() {
		declarer := must(amqp.NewSubscriber(p.amqpConfig(subscription), watermill.NopLogger{}))
		check(declarer.SubscribeInitialize(events.OrderExchange))
		check(declarer.Close())
	}
	publisher := must(amqp.NewPublisher(p.amqpConfig(events.Subscriptions()[0]), watermill.NopLogger{}))
	schema := sql.PostgreSQLQueueSchema{SubscribeBatchSize: p.batch}
	for table := range p.tables {
		outbox := must(sql.NewSubscriber(sql.BeginnerFromPgx(p.pool), sql.SubscriberConfig{
			SchemaAdapter: schema, OffsetsAdapter: ackHandledOnly{sql.PostgreSQLQueueOffsetsAdapter{DeleteOnAck: true}},
			PollInterval: p.poll, InitializeSchema: true,
		}, watermill.NopLogger{}))
		p.router.AddHandler(fmt.Sprint("relay", table), fmt.Sprint("outbox", table), outbox, events.OrderExchange, publisher, message.PassthroughHandler)
	}

	insert := must(wire.Statement("order", "orders", "insertOrder"))
	place := func(w http.ResponseWriter, r *http.Request) {
		var o events.Order
		check(json.NewDecoder(r.Body).Decode(&o))
		id := uuid.Must(uuid.NewV7())
		o.ID, o.Status, o.Version, o.CreatedAt, o.UpdatedAt = id.String(), events.Created, 1, time.Now().UTC(), time.Now().UTC()
		for _, item := range o.Items {
			o.TotalAmount += item.Quantity * item.UnitAmount
		}
		event := message.NewMessage(uuid.Must(uuid.NewV7()).String(), must(json.Marshal(o)))
		event.Metadata = wire.Headers(event.UUID, o.ID)
		check(pgx.BeginFunc(r.Context(), p.pool, func(tx pgx.Tx) error {
			must(tx.Exec(r.Context(), insert, wire.RowOf(o)...))
			outbox := must(sql.NewPublisher(sql.TxFromPgx(tx), sql.PublisherConfig{SchemaAdapter: schema}, watermill.NopLogger{}))
			return outbox.Publish(fmt.Sprint("outbox", rand.IntN(p.tables)), event)
		}))
		w.WriteHeader(http.StatusCreated)
		_, _ = w.Write(event.Payload)
	}
	go func() { check(http.ListenAndServe(os.Getenv("HTTP_ADDR"), http.HandlerFunc(place))) }()
}
