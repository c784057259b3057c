package messaging_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/proxy"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
)

func TestRolledBackTransactionLeavesNoEvent(t *testing.T) {
	r := newRig(t)
	r.Exec(db, "CREATE TABLE late (n int UNIQUE INITIALLY DEFERRED)")
	producer, refusal := r.producer(), errors.New("no")
	for _, end := range []func(messaging.Tx) error{
		func(messaging.Tx) error { return refusal },
		func(tx messaging.Tx) error {
			_, err := tx.Deferred().Exec(t.Context(), "INSERT INTO late VALUES (1), (1)")
			return err
		},
		func(tx messaging.Tx) error { _, _ = tx.Exec(t.Context(), "SELECT 1/0"); return nil },
		func(tx messaging.Tx) error { _, err := tx.Deferred().Exec(t.Context(), "SELECT 1/0"); return err },
	} {
		require.Error(t, producer.InTx(t.Context(), func(tx messaging.Tx) error {
			require.NoError(t, messaging.Enqueue(t.Context(), tx, scanned{Parcel: "lost"}))
			tx.AfterCommit(func() { t.Error("the hook ran without a commit") })
			return end(tx)
		}))
	}
	producer.emit(1)
	assert.JSONEq(t, `{"parcel":"p0","step":0}`, string(r.Take(1, queue)[0].Body))
	assert.Equal(t, 1, r.Int(db, "SELECT count(*) FROM messaging_outbox"))
}

func TestEventThatCommitsLateIsDelivered(t *testing.T) {
	r := newRig(t)
	producer := r.producer()
	r.consumer(record)
	require.NoError(t, producer.InTx(t.Context(), func(tx messaging.Tx) error {
		require.NoError(t, messaging.Enqueue(t.Context(), tx, scanned{Parcel: "early"}))
		// A statement that needs an answer takes the outbox row to the server, and so gives it the lowest position.
		_, err := tx.Exec(t.Context(), "SELECT 1")
		producer.emit(600)
		r.AwaitInt(600, db, effects)
		return err
	}))
	r.AwaitInt(601, db, effects)
	r.AwaitInt(1, db, "SELECT position FROM messaging_outbox ORDER BY published_seq DESC LIMIT 1")
}

func TestOpenTransactionElsewhereDoesNotHoldEventsBack(t *testing.T) {
	r := newRig(t)
	open, err := r.DB(db).Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = open.Rollback(context.Background()) }()
	_, err = open.Exec(t.Context(), "CREATE TABLE unrelated AS SELECT 1")
	require.NoError(t, err)
	r.producer().emit(3)
	assert.Len(t, r.Take(3, queue), 3)
}

func TestOneRelayPublishesInTheOrderWritten(t *testing.T) {
	eachTopology(t, func(t *testing.T, r *rig) {
		r.producer().emit(700)
		for i, delivery := range r.Take(700, queue) {
			require.JSONEq(t, fmt.Sprintf(`{"parcel":"p%d","step":%[1]d}`, i), string(delivery.Body))
			require.Equal(t, amqp.Persistent, delivery.DeliveryMode)
		}
	})
}

func TestUnsendableRowIsParkedWithoutHoldingUpOthers(t *testing.T) {
	r := newRig(t)
	producer := r.node(true)
	const insert = "INSERT INTO messaging_outbox (message_id, exchange, type, aggregate_id, correlation_id, body) " +
		"VALUES (gen_random_uuid(), 'parcel', $1, $2, 'c', repeat('x', $3)::bytea)"
	producer.emit(50)
	r.Exec(db, insert, "parcel."+strings.Repeat("x", 300), "long type", 1)
	r.Exec(db, insert, "parcel.scanned", "huge", 17<<20)
	producer.emit(50)
	r.consumer(record)
	producer.start()

	r.AwaitInt(100, db, effects)
	r.AwaitInt(2, db, "SELECT count(*) FROM messaging_outbox WHERE parked_at IS NOT NULL AND published_at IS NULL")
	const reason = "SELECT last_error FROM messaging_outbox WHERE aggregate_id = $1"
	assert.Contains(t, r.Text(db, reason, "long type"), "over 255 bytes")
	assert.Contains(t, r.Text(db, reason, "huge"), "larger than")
}

func TestOutageParksNothingAndSpendsNoAttempts(t *testing.T) {
	r := newRig(t)
	link := testkit.Proxy(t, r.AMQPURL())
	link.Down()
	r.config.URL = link.URL
	producer := r.producer()
	producer.emit(10)
	testkit.Await(t, "several failed dials", true, func() bool { return producer.count("broker_errors_total", "connection") >= 3 })
	assert.Zero(t, r.Int(db, "SELECT count(*) FROM messaging_outbox WHERE attempts > 0 OR parked_at IS NOT NULL"))
	require.NoError(t, link.Cut())
	r.AwaitDepth(10, queue)
}

func TestUnconfirmedRowGoesAgainUnderTheSameID(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"cut", "silence"} {
		t.Run(fault, func(t *testing.T) {
			r := newRig(t)
			link := testkit.Proxy(t, r.AMQPURL())
			r.config.URL = link.URL
			producer := r.producer()
			producer.emit(1)
			r.Take(1, queue)
			r.AwaitInt(1, db, published)

			require.NoError(t, link.Swallow(proxy.ToClient))
			producer.emit(1)
			r.AwaitDepth(1, queue)
			if fault == "cut" {
				link.Down()
			}
			r.AwaitInt(1, db, "SELECT count(*) FROM messaging_outbox WHERE published_at IS NULL AND attempts = 1 AND last_error <> ''")
			require.NoError(t, link.Cut())

			r.AwaitInt(2, db, published)
			copies := r.Take(2, queue)
			assert.Equal(t, copies[0].MessageId, copies[1].MessageId)
			assert.Equal(t, 1, producer.count("publish_retries_total", ""))
		})
	}
}

func TestReturnedRowStaysPendingUntilTheTopologyIsBack(t *testing.T) {
	r := newRig(t)
	r.config.Subscriptions = nil
	producer := r.producer()
	producer.emit(1)
	r.Take(1, "dlq")
	r.change(func(ch *amqp.Channel) error { return ch.QueueUnbind("dlq", "#", "dlx", nil) })

	producer.emit(1)
	r.AwaitInt(2, db, published)
	assert.Equal(t, 1, producer.count("publish_failures_total", "returned"))
	assert.Contains(t, r.Text(db, "SELECT last_error FROM messaging_outbox WHERE attempts = 2"), "returned")
	r.AwaitDepth(1, "dlq")
}

func TestNackedRowStaysPending(t *testing.T) {
	r := newRig(t)
	r.change(func(ch *amqp.Channel) error {
		_, err := ch.QueueDeclare("full", true, false, false, false, amqp.Table{"x-max-length": 0, "x-overflow": "reject-publish"})
		return errors.Join(err, ch.ExchangeDeclare(exchange, "topic", true, false, false, false, amqp.Table{"alternate-exchange": "dlx"}),
			ch.QueueBind("full", "#", exchange, false, nil))
	})
	r.producer().emit(1)
	r.AwaitInt(1, db, "SELECT count(*) FROM messaging_outbox WHERE published_at IS NULL AND parked_at IS NULL AND last_error LIKE '%nack%'")
	r.change(func(ch *amqp.Channel) error { return ch.QueueUnbind("full", "#", exchange, nil) })
	r.AwaitInt(1, db, published)
}

func TestFourRelaysNeverClaimTheSameRow(t *testing.T) {
	r := newRig(t)
	relays := []*node{r.producer(), r.producer(), r.producer(), r.producer()}
	for i := range 12 {
		relays[i%4].emit(250)
	}
	r.AwaitInt(3000, db, published)
	for _, relay := range relays {
		relay.stop()
	}
	assert.Equal(t, 3000, r.Depth(queue))
	assert.Equal(t, 3000, r.Int(db, "SELECT sum(attempts) FROM messaging_outbox"))
}

func TestDeletedQueueAndExchangeComeBack(t *testing.T) {
	eachTopology(t, func(t *testing.T, r *rig) {
		producer := r.producer()
		consumer := r.consumer(record)
		producer.emit(1)
		consumer.await(1, "acks_total", "")

		r.change(func(ch *amqp.Channel) error { _, err := ch.QueueDelete(queue, false, false, false); return err })
		r.AwaitDepth(0, queue)
		testkit.Await(t, "ready", nil, consumer.Ready)
		producer.emit(1)
		r.AwaitInt(2, db, effects)

		r.change(func(ch *amqp.Channel) error { return ch.ExchangeDelete(exchange, false, false) })
		producer.emit(1)
		r.AwaitInt(3, db, effects)
		assert.Zero(t, r.Int(db, "SELECT count(*) FROM messaging_outbox WHERE parked_at IS NOT NULL"))
	})
}

func TestClassicTopologyIsTheContract(t *testing.T) {
	r := newRig(t)
	r.config.Subscriptions[0].MaxLength, r.config.Subscriptions[0].TTL = 300, 24*time.Hour
	r.producer()
	r.consumer(record)
	arguments := func(kind, name string) map[string]any {
		var object struct {
			Durable   bool
			Arguments map[string]any
		}
		require.NoError(t, stack.Call(t.Context(), http.MethodGet, r.Endpoints.Management+"/api/"+kind+"/"+r.VHost+"/"+name, &object))
		assert.True(t, object.Durable)
		delete(object.Arguments, "x-queue-type") // RabbitMQ 4 adds it
		return object.Arguments
	}
	assert.Equal(t, map[string]any{"alternate-exchange": "dlx"}, arguments("exchanges", exchange))
	assert.Equal(t, map[string]any{"x-queue-mode": "lazy"}, arguments("queues", "dlq"))
	assert.Equal(t, map[string]any{
		"x-dead-letter-exchange": "dlx", "x-overflow": "drop-head", "x-max-length": 300.0, "x-message-ttl": 86400000.0,
	}, arguments("queues", queue))
	testkit.Await(t, "the other queue", nil, func() error {
		return r.OnChannel(func(ch *amqp.Channel) error {
			_, err := ch.QueueDeclarePassive(other, true, false, false, false, nil)
			return err
		})
	})
	assert.Equal(t, map[string]any{"x-dead-letter-exchange": "dlx"}, arguments("queues", other), "it has asked for no cap")
}

func TestQueueWithOtherSettingsIsExplained(t *testing.T) {
	r := newRig(t)
	r.consumer(record)
	r.config.Topology.MaxLength = 5
	late := r.node(false)
	late.Subscribe(queue, messaging.On(record))
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		defer stop()
		for !strings.Contains(late.Ready().Error(), "x-max-length") && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		assert.Regexp(t, "queue parcel-queue already exists.*x-max-length.*MaxLength", late.Ready())
	}()
	defer time.AfterFunc(testkit.Patience, stop).Stop()
	late.Run(ctx)
}

func TestPruningKeepsWhatIsYoungOrUnpublished(t *testing.T) {
	r := newRig(t)
	producer, consumer := r.producer(), r.consumer(record)
	producer.emit(1203)
	r.AwaitInt(1203, db, effects)
	producer.stop()
	consumer.stop()
	r.Exec(db, "UPDATE messaging_outbox SET published_at = now() - interval '8 days', created_at = now() - interval '8 days' WHERE position <= 1201")
	r.Exec(db, "UPDATE messaging_outbox SET published_at = NULL, published_seq = NULL, parked_at = created_at WHERE position = 1")
	r.Exec(db, "UPDATE messaging_inbox SET updated_at = now() - CASE aggregate_id WHEN 'p0' THEN interval '29 days' ELSE '31 days' END")

	r.producer()
	r.AwaitInt(3, db, "SELECT count(*) FROM messaging_outbox")
	r.AwaitInt(1, db, "SELECT count(*) FROM messaging_inbox")
	assert.Equal(t, "1,1202,1203", r.Text(db, "SELECT string_agg(position::text, ',' ORDER BY position) FROM messaging_outbox"))
}
