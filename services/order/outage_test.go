package main_test

import (
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/proxy"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
)

func TestKillBeforeAConfirmLosesNoEventAndKeepsTheOrder(t *testing.T) {
	t.Parallel()
	c := client{testkit.NewSystem(t)}
	broker := testkit.Proxy(t, c.AMQPURL())
	c.Prepare("order", 0, "AMQP_URL="+broker.URL)
	c.Up("order")
	ordertest.Place(c.System, 1)
	c.AwaitInt(1, "order", countEvents+" WHERE published_at IS NOT NULL")
	c.Take(1, events.SummaryQueue)

	require.NoError(t, broker.Swallow(proxy.ToServer))
	stranded := ordertest.Place(c.System, 1)
	c.Service("order").Kill()
	require.Equal(t, 1, c.Int("order", countEvents+" WHERE published_at IS NULL"))
	require.NoError(t, broker.Cut())
	c.Up("order")
	later := ordertest.Place(c.System, 1)

	taken := c.Take(2, events.SummaryQueue)
	assert.Contains(t, string(taken[0].Body), stranded.ID)
	assert.Contains(t, string(taken[1].Body), later.ID)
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
