package main_test

import (
	"context"
	"sync"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/proxy"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
)

const waitingForALock = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"

// hold takes a lock, to stop the service at the statement that needs it.
func (c client) hold(sql string) (release func()) {
	tx, err := c.DB("order").Begin(c.T.Context())
	require.NoError(c.T, err)
	release = func() { _ = tx.Rollback(context.Background()) }
	c.T.Cleanup(release)
	_, err = tx.Exec(c.T.Context(), sql)
	require.NoError(c.T, err)
	return release
}

// killMidStatement kills the service and the session it left waiting, which would otherwise go on to commit.
func (c client) killMidStatement() {
	c.AwaitInt(1, "order", waitingForALock)
	c.Service("order").Kill()
	c.Exec("order", "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")
}

func TestKillAfterTheCommitLosesNoEvent(t *testing.T) {
	t.Parallel()
	c := client{testkit.NewSystem(t)}
	broker := testkit.Proxy(t, c.AMQPURL())
	broker.Down()
	c.Prepare("order", 0, "AMQP_URL="+broker.URL)
	c.Up("order") // ready, and taking orders, without a broker
	ordertest.Place(c.System, 3)
	c.Service("order").Kill()
	require.NoError(t, broker.Cut())
	c.Up("order")
	assert.Len(t, c.Take(3, events.SummaryQueue), 3)
}

func TestKillBetweenAHandoverAndItsPublishLosesNoEventAndKeepsTheOrder(t *testing.T) {
	t.Parallel()
	c := client{testkit.NewSystem(t)}
	broker := testkit.Proxy(t, c.AMQPURL())
	c.Prepare("order", 0, "AMQP_URL="+broker.URL)
	c.Up("order")
	const reserved = countEvents + " WHERE next_attempt_at > created_at"
	placed := 0
	testkit.Await(t, "a handover", 1, func() int {
		ordertest.Place(c.System, 1)
		placed++
		c.AwaitInt(placed, "order", countEvents+" WHERE published_at IS NOT NULL")
		return c.Int("order", reserved)
	})
	c.Take(placed, events.SummaryQueue)

	require.NoError(t, broker.Swallow(proxy.ToServer))
	stranded := ordertest.Place(c.System, 1)
	c.Service("order").Kill()
	require.Equal(t, 1, c.Int("order", reserved+" AND published_at IS NULL"))
	require.NoError(t, broker.Cut())
	c.Up("order")
	later := ordertest.Place(c.System, 1)

	taken := c.Take(2, events.SummaryQueue)
	assert.Contains(t, string(taken[0].Body), stranded.ID)
	assert.Contains(t, string(taken[1].Body), later.ID)
}

func TestKillBetweenConfirmAndMarkRepeatsTheSameID(t *testing.T) {
	c := start(t)
	release := c.hold("SELECT pg_advisory_xact_lock('messaging_published_seq'::regclass::oid::bigint)")
	ordertest.Place(c.System, 1)
	c.killMidStatement()
	release()
	require.Equal(t, 1, c.Depth(events.SummaryQueue))

	c.Up("order", "summary")
	c.AwaitInt(1, "summary", "SELECT sum(duplicates) FROM messaging_inbox")
	assert.Equal(t, 1, c.Int("summary", "SELECT count(*) FROM history"))
}

func TestKeyRetriedAfterAKillMakesOneOrder(t *testing.T) {
	t.Parallel()
	c := client{testkit.NewSystem(t)}
	database := testkit.Proxy(t, c.DatabaseURL("order"))
	// One connection, whose statements are prepared by the first order, sends each later one in a single trip.
	c.Prepare("order", 0, "DATABASE_URL="+database.URL+"&pool_max_conns=1")
	c.Up("order")
	c.post("/orders", ordertest.Body, "Idempotency-Key: first")
	c.AwaitInt(1, "order", countEvents+" WHERE published_at IS NOT NULL")
	var request sync.WaitGroup
	unanswered := func(key string) {
		request.Go(func() { assert.Zero(t, c.post("/orders", ordertest.Body, "Idempotency-Key: "+key).Status) })
	}

	release := c.hold("INSERT INTO idempotency_keys VALUES ('after', '', '')")
	unanswered("after")
	c.AwaitInt(1, "order", waitingForALock)
	require.NoError(t, database.Swallow(proxy.ToClient))
	release()
	c.AwaitInt(2, "order", countOrders)
	c.Service("order").Kill()
	request.Wait()
	require.NoError(t, database.Cut())
	c.Up("order")
	assert.Equal(t, "true", c.post("/orders", ordertest.Body, "Idempotency-Key: after").Header.Get("Idempotent-Replayed"))

	release = c.hold("INSERT INTO idempotency_keys VALUES ('before', '', '')")
	unanswered("before")
	c.killMidStatement()
	request.Wait()
	release()
	require.Equal(t, 2, c.Int("order", countOrders))
	c.Up("order")
	assert.Equal(t, 201, c.post("/orders", ordertest.Body, "Idempotency-Key: before").Status)
	assert.Equal(t, []int{3, 3}, []int{c.Int("order", countOrders), c.Int("order", countEvents)})
}

func TestServiceWaitsForItsDatabaseAndSaysSo(t *testing.T) {
	t.Parallel()
	c := client{testkit.NewSystem(t)}
	database := testkit.Proxy(t, c.DatabaseURL("order"))
	database.Down()
	order := c.Prepare("order", 0, "DATABASE_URL="+database.URL)
	require.NoError(t, order.Launch())
	testkit.Await(t, "the answer before any database", 503, func() int { return c.post("/orders", ordertest.Body).Status })
	require.NoError(t, database.Cut())
	c.Up("order")
	path := "/orders/" + ordertest.Place(c.System, 1).ID

	database.Down()
	assert.Equal(t, 503, c.do("GET", path, "").Status)
	assert.Equal(t, 503, c.post("/orders", ordertest.Body).Status)
	assert.Contains(t, testkit.Decode[map[string]string](t, 503, ordertest.Do(t, "GET", order.AdminURL+"/readyz", "")), "database")
	assert.Equal(t, 200, ordertest.Do(t, "GET", order.AdminURL+"/healthz", "").Status)
}

func TestClassicQueuesOverflowIntoTheDeadLetterQueue(t *testing.T) {
	c := start(t)
	ordertest.Place(c.System, 1000)
	shed := 0 // 700 from each queue that takes order.created
	for _, subscription := range events.Subscriptions() {
		if subscription.Pattern == "order.#" || subscription.Pattern == "order.created" {
			shed += 700
		}
	}
	c.AwaitDepth(shed, "dlq")
	assert.Equal(t, []int{300, 300}, []int{c.Depth(events.SummaryQueue), c.Depth(events.NotificationQueue)})
	c.Publish(events.OrderExchange, "nobody.listens", amqp.Publishing{MessageId: "stray"})
	c.AwaitDepth(shed+1, "dlq")
}
