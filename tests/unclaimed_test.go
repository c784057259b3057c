package tests

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
)

func TestWhatNoServiceClaimsIsShownAndRemovedWithOneCommand(t *testing.T) {
	s := newSystem(t)
	s.DB("ledger")
	var current atomic.Pointer[messaging.Bus]
	admin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		current.Load().AdminHandler(stack.AdminToken).ServeHTTP(w, r)
	}))
	defer admin.Close()
	release := func(pattern string) (stop func()) {
		bus, err := messaging.New(s.DB("ledger"), messaging.Config{
			Name: "ledger", URL: s.AMQPURL(), Logger: slog.New(slog.DiscardHandler),
			Subscriptions: []messaging.Subscription{{Queue: ledgerQueue, Exchange: events.OrderExchange, Pattern: pattern}},
		})
		require.NoError(t, err)
		bus.Subscribe(ledgerQueue, messaging.On(func(context.Context, messaging.Tx, messaging.Message[events.OrderCreated]) error { return nil }))
		current.Store(bus)
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { bus.Run(ctx) })
		testkit.Await(t, "the ledger", nil, bus.Ready)
		return func() { cancel(); running.Wait() }
	}
	watchOnly(s, "order")
	s.Prepare("ops", 0, "OPS_MORE_SERVICES=ledger="+admin.URL)
	stop := release("order.#")
	s.Up("order", "ops")
	assert.Contains(t, ctl(s, "unclaimed"), "Nothing is unclaimed")

	// The pattern is narrowed.
	stop()
	stop = release("order.created")
	assert.Contains(t, ctl(s, "status"), "No running service claims the binding of order-ledger-queue to order.# on order.")
	assert.Contains(t, ctl(s, "unclaimed", "remove", ledgerQueue, "--reason", "narrowed"), "Removed the binding")
	change(s, ordertest.Place(s, 1).ID, "pay")
	s.AwaitInt(0, "order", unpublished)
	s.AwaitInt(1, "ledger", "SELECT count(*) FROM messaging_inbox")
	stop()
	assert.Equal(t, []int{1, 0}, []int{s.Int("ledger", "SELECT count(*) FROM messaging_inbox"), s.Depth(ledgerQueue)})

	// The subscriber is removed. While it only seems to be down, its queue is safe.
	admin.Close()
	assert.Contains(t, ctlFails(s, "unclaimed", "remove", ledgerQueue), "ledger cannot be reached")
	s.Prepare("ops", 0, "OPS_MORE_SERVICES=").Stop()
	s.Up("ops")
	ordertest.Place(s, 3)
	s.AwaitDepth(3, ledgerQueue)
	assert.Equal(t, []opsapi.Unclaimed{{Queue: ledgerQueue, Whole: true, Ready: new(3), Consumers: new(0), Bindings: []opsapi.Binding{{Exchange: "order", Pattern: "order.created"}}}},
		ordertest.Get[opsapi.UnclaimedList](t, s.Service("ops").URL+"/api/unclaimed", asAdmin).Items)
	assert.Contains(t, ctl(s, "unclaimed", "remove", ledgerQueue, "--dry-run"), "would remove the queue")
	assert.Equal(t, 3, s.Depth(ledgerQueue))
	ctl(s, "unclaimed", "remove", ledgerQueue, "--reason", "retired")
	assert.Equal(t, []int{-1, -1}, []int{s.Depth(ledgerQueue), s.Depth(ledgerQueue + ".retry.10s")})
	assert.Regexp(t, `(?s)admin +remove .*retired \(the whole queue, with 3 messages\).*admin +remove .*order order.# +narrowed`, ctl(s, "audit"))
	assert.Contains(t, ctlFails(s, "unclaimed", "remove", events.SummaryQueue), "Nothing of the queue")
}
