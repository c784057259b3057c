package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill-amqp/v3/pkg/amqp"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	amqp091 "github.com/rabbitmq/amqp091-go"

	"example.com/orderflow/bench/wire"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
)

// amqpConfig leaves classic queues uncapped, since Watermill has nothing that would bring back what overflowed.
func (p peer) amqpConfig(s messaging.Subscription) amqp.Config {
	config := amqp.NewDurablePubSubConfig(os.Getenv("AMQP_URL"), amqp.GenerateQueueNameConstant(s.Queue))
	config.Marshaler = anyHeaders{}
	config.Exchange.Type = "topic"
	config.QueueBind.GenerateRoutingKey = func(string) string { return s.Pattern }
	config.Publish.GenerateRoutingKey = func(string) string { return "order.created" }
	config.Publish.ConfirmDelivery, config.Publish.ChannelPoolSize = true, p.channels
	config.Consume.Qos.PrefetchCount = max(p.prefetch, config.Consume.Qos.PrefetchCount)
	if os.Getenv("TOPOLOGY") == "quorum" {
		config.Queue.Arguments = amqp091.Table{"x-queue-type": "quorum"}
	}
	return config
}

// anyHeaders accepts the non-string headers that the broker adds, which the stock marshaler refuses for ever.
type anyHeaders struct{ amqp.DefaultMarshaler }

func (anyHeaders) Unmarshal(delivery amqp091.Delivery) (*message.Message, error) {
	id, ok := delivery.Headers[amqp.DefaultMessageUUIDHeaderKey].(string)
	if !ok {
		id = delivery.MessageId
	}
	m := message.NewMessage(id, delivery.Body)
	for name, value := range delivery.Headers {
		m.Metadata[name], _ = value.(string)
	}
	return m, nil
}

// recordEmail is one row, where Orderflow writes a notification and a job.
const recordEmail = "INSERT INTO notifications (id, order_id, due_at, message_id) VALUES ($1, $2, 'infinity', $3) ON CONFLICT (order_id) DO NOTHING"

func (p peer) consume(ctx context.Context) {
	must(p.pool.Exec(ctx, `CREATE TABLE IF NOT EXISTS inbox (message_id text COLLATE "C" PRIMARY KEY, processed_at timestamptz DEFAULT now())`))
	var subscription messaging.Subscription
	var statement string
	var arguments func(*message.Message, events.Order) []any
	if p.role == "summary" {
		subscription, statement = events.Subscriptions()[0], must(wire.Statement("summary", "summaries", "applyEvent"))
		arguments = func(m *message.Message, o events.Order) []any { return wire.SummaryOf(m.UUID, o) }
	} else {
		subscription, statement = events.Subscriptions()[1], recordEmail
		arguments = func(m *message.Message, o events.Order) []any {
			return []any{uuid.Must(uuid.NewV7()), o.ID, m.UUID}
		}
	}
	subscriber := must(amqp.NewSubscriber(p.amqpConfig(subscription), watermill.NopLogger{}))
	for i := range p.handlers {
		p.router.AddConsumerHandler(fmt.Sprint("handler", i), events.OrderExchange, subscriber, func(m *message.Message) error {
			var o events.Order
			check(json.Unmarshal(m.Payload, &o))
			check(pgx.BeginFunc(ctx, p.pool, func(tx pgx.Tx) error {
				claimed, err := tx.Exec(ctx, "INSERT INTO inbox (message_id) VALUES ($1) ON CONFLICT DO NOTHING", m.UUID)
				if err == nil && claimed.RowsAffected() == 1 {
					_, err = tx.Exec(ctx, statement, arguments(m, o)...)
				}
				return err
			}))
			return nil
		})
	}
}
