package tests

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http/httptest"
	"sync"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
)

const (
	ledgerQueue = "order-ledger-queue"
	seenCount   = "SELECT count(*) FROM seen"
	seenInOrder = "SELECT string_agg(version::text, ' ' ORDER BY seq) FROM seen"
)

// withLedger starts order, ops, and another team's ordered subscriber, which order does not list. That refuses
// an order in the state "paid".
func withLedger(t *testing.T, env ...string) *testkit.System {
	s := newSystem(t, env...)
	s.Exec("ledger", "CREATE TABLE seen (seq serial, version int)")
	bus, err := messaging.New(s.DB("ledger"), messaging.Config{
		Name: "ledger", URL: s.AMQPURL(), Logger: slog.New(slog.DiscardHandler),
		Subscriptions: []messaging.Subscription{{Queue: ledgerQueue, Exchange: events.OrderExchange, Pattern: "order.#"}},
	})
	require.NoError(t, err)
	bus.SubscribeWith(ledgerQueue, messaging.Options{InOrder: true, NoRetries: true},
		messaging.On(func(ctx context.Context, tx messaging.Tx, m messaging.Message[events.OrderUpdated]) error {
			if m.Event.Status == events.Paid {
				return errors.New("no")
			}
			_, err := tx.Exec(ctx, "INSERT INTO seen (version) VALUES ($1)", m.Event.Version)
			return err
		}))
	var running sync.WaitGroup
	running.Go(func() { bus.Run(t.Context()) })
	t.Cleanup(running.Wait)
	admin := httptest.NewServer(bus.AdminHandler(stack.AdminToken))
	t.Cleanup(admin.Close)
	testkit.Await(t, "the ledger", nil, bus.Ready)

	s.Prepare("ops", 0, "OPS_SERVICES=ledger="+admin.URL+",order="+s.Service("order").AdminURL)
	s.Up("order", "ops")
	return s
}

func change(s *testkit.System, id string, moves ...string) {
	for _, move := range moves {
		method, path, body := "POST", "/"+move, ""
		if move == "readdress" {
			method, path, body = "PATCH", "", `{"shipping_address":"`+rand.Text()+`"}`
		}
		require.Equal(s.T, 200, ordertest.Do(s.T, method, s.Service("order").URL+"/orders/"+id+path, body).Status)
	}
}

// loseNext has the broker drop the order's next event on its way to the ledger.
func loseNext(s *testkit.System, id string) {
	s.AwaitInt(0, "order", unpublished)
	require.NoError(s.T, s.OnChannel(func(ch *amqp.Channel) error {
		require.NoError(s.T, ch.QueueUnbind(ledgerQueue, "order.#", events.OrderExchange, nil))
		change(s, id, "readdress")
		s.AwaitInt(0, "order", unpublished)
		return ch.QueueBind(ledgerQueue, "order.#", events.OrderExchange, false, nil)
	}))
}

func TestHeldEventsAreShownAndAGapCanBeSkipped(t *testing.T) {
	s := withLedger(t, withoutHeal)
	id := ordertest.Place(s, 1).ID
	loseNext(s, id)
	change(s, id, "readdress", "readdress")
	s.AwaitInt(2, "ledger", "SELECT count(*) FROM messaging_held")

	held := ordertest.Get[opsapi.HeldList](t, s.Service("ops").URL+"/api/held", asAdmin).Items
	require.Len(t, held, 1)
	assert.Equal(t, []any{id, int64(2), int64(2)}, []any{held[0].AggregateID, held[0].WaitsFor, held[0].Events})
	assert.Regexp(t, ledgerQueue+" +"+id+" +2 +3 +2 ", ctl(s, "held"))
	assert.Regexp(t, ledgerQueue+" +ledger +0 +0 +2 ", ctl(s, "status"))
	assert.Contains(t, ctl(s, "trace", id), "ledger: held: it waits for number 2 of its aggregate")
	assert.Contains(t, testkit.Do(t, "GET", s.Service("ops").URL+"/stuck", "", asAdmin).Body, ">number 2</td>")

	assert.Contains(t, ctlFails(s, "held", "skip", id, "--queue", ledgerQueue), "--reason")
	s.Exec("ledger", "UPDATE messaging_held SET held_at = now() - interval '1 minute'")
	assert.Contains(t, awaitConcern(s, "gap").What, "1 aggregate is waiting")
	ctl(s, "held", "skip", id, "--queue", ledgerQueue, "--reason", "it is gone")
	assert.Contains(t, ctl(s, "trace", id), "skip by admin")
	s.AwaitInt(2, "ledger", seenCount)
	assert.Regexp(t, "admin +skip +"+ledgerQueue+" +"+id+" +numbers 2 to 2: it is gone", ctl(s, "audit"))

	// What was skipped stays skipped, should it turn up.
	ctl(s, "resend", "--queue", ledgerQueue, "--order", id)
	s.AwaitInt(4, "ledger", "SELECT count(*) FROM messaging_inbox WHERE status = 'processed'")
	assert.Equal(t, "3 4", s.Text("ledger", seenInOrder))
}

func TestDiscardingTheLetterThatBlocksLetsTheRestFollow(t *testing.T) {
	s := withLedger(t, withoutHeal)
	change(s, ordertest.Place(s, 1).ID, "pay", "ship", "deliver")
	s.AwaitInt(2, "ledger", "SELECT count(*) FROM messaging_held WHERE number > 2")
	s.AwaitInt(1, "ops", "SELECT count(*) FROM dead_letters")
	ctl(s, "dlq", "discard", "--all", "--reason", "test")
	s.AwaitInt(2, "ledger", seenCount)
	assert.Equal(t, "3 4", s.Text("ledger", seenInOrder))
}

func TestLostEventOfAQueueThatItsPublisherDoesNotListIsFetched(t *testing.T) {
	s := withLedger(t, quickHealing()...)
	id := ordertest.Place(s, 1).ID
	loseNext(s, id)
	change(s, id, "readdress")
	s.AwaitInt(2, "ledger", seenCount)

	// With nothing held behind it, it is reconciliation's to find.
	loseNext(s, id)
	s.AwaitInt(3, "ledger", seenCount)
	assert.Equal(t, "2 3 4", s.Text("ledger", seenInOrder))
}
