package queues_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/queues"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func open(t *testing.T, url string) *queues.Broker {
	b, err := queues.New(messaging.Config{Name: "test", URL: url})
	require.NoError(t, err)
	t.Cleanup(b.Close)
	return b
}

func TestLetterIsAckedOnlyOnceKeptAndGoesBackWithItsHeaders(t *testing.T) {
	s := testkit.NewSystem(t)
	b := open(t, s.AMQPURL())
	require.Error(t, b.Send(t.Context(), "", "work", []queues.Message{{ID: "to a missing queue"}})[0])
	s.Publish("dlx", "a.b", amqp.Publishing{MessageId: "m1", Body: []byte("\xff"), Headers: amqp.Table{
		"tenant": "acme", "x-failed-queue": "work", "x-failed-reason": "failed", "x-failed-error": "no", "x-failed-attempts": int64(4),
	}})

	full := errors.New("full")
	require.ErrorIs(t, b.Drain(t.Context(), func(context.Context, []queues.DeadLetter) error { return full }), full)
	s.AwaitDepth(1, queues.DeadLetterQueue)
	assert.Error(t, b.Ready())

	ctx, stop := context.WithCancel(t.Context())
	var letter queues.DeadLetter
	require.ErrorIs(t, b.Drain(ctx, func(_ context.Context, letters []queues.DeadLetter) error {
		letter = letters[0]
		stop()
		return b.Ready()
	}), context.Canceled)
	assert.Equal(t, []any{"work", "failed", "no", 4}, []any{letter.Queue, letter.Reason, letter.Error, letter.Attempts})
	assert.Zero(t, s.Depth(queues.DeadLetterQueue))

	require.NoError(t, s.OnChannel(func(ch *amqp.Channel) error {
		_, err := ch.QueueDeclare("work", true, false, false, false, nil)
		return err
	}))
	require.NoError(t, b.Send(t.Context(), "", "work", []queues.Message{letter.Message})[0])
	measured, err := b.Inspect(t.Context(), "work")
	require.NoError(t, err)
	assert.Equal(t, queues.Queue{Exists: true, Ready: 1}, measured)
	again := s.Take(1, "work")[0]
	assert.Equal(t, []any{"m1", "a.b", "\xff", amqp.Table{"tenant": "acme"}}, []any{again.MessageId, again.Type, string(again.Body), again.Headers})
}

func TestBrokerOutageIsNotReportedAsTheDatabases(t *testing.T) {
	b := open(t, "amqp://127.0.0.1:1")
	_, inspecting := b.Inspect(t.Context(), "work")
	sending := b.Send(t.Context(), "", "work", []queues.Message{{}})[0]
	for _, err := range []error{inspecting, sending, b.Tail(t.Context(), nil, nil, nil)} {
		problem := web.Explain(httptest.NewRequest(http.MethodGet, "/", nil), err)
		assert.Equal(t, 503, problem.Status)
		assert.Equal(t, "The broker is unavailable. Try again.", problem.Detail)
	}
}
