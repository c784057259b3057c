package messaging_test

import (
	"context"
	"errors"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
)

func TestAPartnersQueueTakesEffectOnceAndItsBrokerIsLeftAsItWas(t *testing.T) {
	r, partner := newRig(t), testkit.NewSystem(t)
	require.NoError(t, partner.OnChannel(func(ch *amqp.Channel) error {
		_, err := ch.QueueDeclare("scans", true, false, false, false, amqp.Table{"x-max-priority": int32(3)})
		return err
	}))
	identify := func(m messaging.ForeignMessage) (eventType, id string, err error) {
		if m.Headers["x-scan"] == "13" {
			panic("unlucky")
		}
		return "parcel.scanned", m.Headers["x-scan"], nil
	}
	r.config.Subscriptions = []messaging.Subscription{
		{Queue: queue, Foreign: &messaging.Foreign{URL: partner.AMQPURL(), Queue: "scans", Identify: identify}},
	}
	n := r.consumer(func(ctx context.Context, tx messaging.Tx, m message) error {
		if m.Event.Parcel == "broken" || m.Event.Parcel == "slow" && m.Attempt == 1 {
			return errors.New("not now")
		}
		return record(ctx, tx, m)
	})
	scan := func(number int32, parcel string) amqp.Publishing {
		return amqp.Publishing{Headers: amqp.Table{"x-scan": number}, Body: []byte(`{"parcel":"` + parcel + `"}`)}
	}
	nameless := amqp.Publishing{Body: []byte(`{"parcel":"p"}`)}

	partner.Publish("", "scans", scan(1, "p"), scan(1, "p"), scan(2, "slow"), scan(3, "broken"), scan(13, "p"), nameless)

	n.await(3, "dead_letters_total", queue)
	r.AwaitInt(2, db, effects)
	r.AwaitDepth(3, "dlq")
	n.stop()
	partner.AwaitDepth(0, "scans")
	require.Equal(t, 2, r.Int(db, effects))
	require.Error(t, partner.OnChannel(func(ch *amqp.Channel) error {
		return ch.ExchangeDeclarePassive("dlx", "topic", true, false, false, false, nil)
	}), "nothing is declared there")
}

func TestAForeignQueueCannotBeOneThatTheBusDeclares(t *testing.T) {
	config := rigConfig("amqp://localhost")
	config.Subscriptions = []messaging.Subscription{{Queue: "scans", Foreign: &messaging.Foreign{Queue: "scans"}}}

	_, err := messaging.New(nil, config)

	require.ErrorContains(t, err, "another name than Foreign.Queue")
}
