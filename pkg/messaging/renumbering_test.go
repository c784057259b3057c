package messaging_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
)

func TestTurningOrderOnKeepsTheAggregatesThatAreUnderWay(t *testing.T) {
	r := newRig(t)
	unordered := r.node(false)
	unordered.Subscribe(queue, messaging.On(func(ctx context.Context, tx messaging.Tx, m messaging.Message[moved]) error {
		return record(ctx, tx, message{ID: m.ID, Event: scanned{m.Event.Parcel, int(m.Event.Step)}})
	}))
	unordered.start()
	began := map[string]time.Time{"whole": time.Now(), "gap": time.Now(), "queued": time.Now(), "older": time.Now().Add(-time.Hour)}
	send := func(parcel string, steps ...int64) {
		for _, step := range steps {
			r.Publish(exchange, "parcel.moved", testkit.Message(fmt.Sprint(parcel, step), moved{parcel, step, began[parcel]}))
		}
	}
	send("whole", 1, 2)
	send("gap", 1, 3)
	send("older", 6)
	r.AwaitInt(5, db, effects)
	unordered.stop()

	send("queued", 2, 1)
	r.orderedConsumer(messaging.Options{}, neverFail)
	send("whole", 4, 3)
	send("gap", 4, 2)
	send("older", 7, 9, 8)
	r.AwaitInt(14, db, effects)
	for parcel, want := range map[string]string{"whole": "1 2 3 4", "gap": "1 3 2 4", "queued": "1 2", "older": "6 7 8 9"} {
		assert.Equal(t, want, r.Text(db, steps, parcel), parcel)
	}
}

func TestNumberThatARestoredPublisherUsesAgainIsHandled(t *testing.T) {
	r := newRig(t)
	r.orderedConsumer(messaging.Options{}, neverFail)
	began, sent := time.Now().Add(time.Hour), 0
	// Each branch of the aggregate's history has other bodies.
	send := func(branch time.Duration, steps ...int64) {
		for _, step := range steps {
			sent++
			m := testkit.Message(fmt.Sprint(sent), moved{"p", step, began.Add(branch)})
			m.Headers = amqp.Table{"ce-time": time.Now().Format(time.RFC3339Nano)}
			r.Publish(exchange, "parcel.moved", m)
		}
	}
	send(0, 1, 2, 3, 4)
	send(0, 2, 4) // copies under new ids
	send(1, 3, 5, 4)
	r.AwaitInt(sent, db, "SELECT count(*) FROM messaging_inbox WHERE status = 'processed'")
	assert.Equal(t, "1 2 3 4 3 4 5", r.Text(db, steps, "p"))
}
