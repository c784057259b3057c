package messaging_test

import (
	"context"
	"errors"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/pkg/messaging"
)

func TestBodyWithAByteOrderMarkIsHandled(t *testing.T) {
	r := newRig(t)
	r.consumer(record)
	wide := []byte{0xff, 0xfe}
	for _, letter := range []byte(`{"parcel":"a"}`) {
		wide = append(wide, letter, 0)
	}
	r.Publish(exchange, "parcel.scanned",
		amqp.Publishing{MessageId: "UTF-8", ContentType: "text/plain", Body: []byte("\ufeff" + `{"parcel":"a"}`)},
		amqp.Publishing{MessageId: "UTF-16", Body: wide})
	r.AwaitInt(2, db, effects+" WHERE parcel = 'a'")
}

func TestAnotherClientsMessageIsParkedWithItsPropertiesAndTheTrueReason(t *testing.T) {
	r := newRig(t)
	r.consumer(func(context.Context, messaging.Tx, message) error { return errors.New("out of boxes") })
	headers := amqp.Table{
		"x-request-id": "r-1", "tries": int32(3), "large": int64(1) << 60, "raw": []byte{0, 255}, "urgent": true, "none": nil,
		"at": time.Unix(1_700_000_000, 0), "route": amqp.Table{"hops": []any{"a", 1.5, int16(2)}},
	}
	sent := amqp.Publishing{
		MessageId: "retried", ReplyTo: "answers", AppId: "depot", Priority: 3, Expiration: "600000", Headers: headers, Body: []byte(`{"parcel":"a"}`),
	}
	r.Publish(exchange, "parcel.scanned", sent,
		amqp.Publishing{MessageId: "zipped", ContentEncoding: "gzip", Body: []byte{0x1f, 0x8b}},
		amqp.Publishing{MessageId: "binary", ContentType: "application/protobuf", Body: []byte{8, 1}})

	dead := map[string]amqp.Delivery{}
	for _, letter := range r.Take(3, "dlq") {
		dead[letter.MessageId] = letter
	}
	assert.Contains(t, dead["zipped"].Headers["x-failed-error"], `its content_encoding is "gzip"`)
	assert.Equal(t, "gzip", dead["zipped"].ContentEncoding)
	assert.Contains(t, dead["binary"].Headers["x-failed-error"], `its content_type is "application/protobuf"`)
	got := dead["retried"]
	require.Equal(t, int64(3), got.Headers["x-failed-attempts"])
	assert.Subset(t, got.Headers, headers)
	assert.Equal(t, []any{"answers", "depot", uint8(3), "", "600000"}, []any{got.ReplyTo, got.AppId, got.Priority, got.Expiration, got.Headers["x-original-expiration"]})
}

func TestQueueThatWasDeclaredWithNoTypeIsUsed(t *testing.T) {
	r := newRig(t)
	r.change(func(ch *amqp.Channel) error {
		_, err := ch.QueueDeclare(queue, true, false, false, false, amqp.Table{
			"x-dead-letter-exchange": "dlx", "x-overflow": "drop-head", "x-max-length": int64(300), "x-message-ttl": int64(86400000),
		})
		return err
	})
	r.consumer(record)
	r.producer().emit(1)
	r.AwaitInt(1, db, effects)
}
