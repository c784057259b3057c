package main_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/web"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const handled = "SELECT coalesce(sum(1 + duplicates), 0) FROM messaging_inbox WHERE status = 'processed'"

type summary struct {
	OrderID     string `json:"order_id"`
	Status      events.Status
	Version     int64
	TotalAmount int64 `json:"total_amount"`
	ItemCount   int64 `json:"item_count"`
	History     []entry
}

type entry struct {
	Version   int64
	Status    events.Status
	MessageID string `json:"message_id"`
}

// life returns an order's events, and the summary that they must end in.
func life(id string, states ...events.Status) (messages []amqp.Publishing, want summary) {
	for i, status := range states {
		order := ordertest.Order(id, int64(i+1), status)
		message := testkit.Message(fmt.Sprint(id, "/", i+1), events.OrderUpdated{Order: order})
		if i == 0 {
			message.Type = "order.created"
		}
		messages = append(messages, message)
		want = summary{id, status, order.Version, order.TotalAmount, order.Version, append(want.History, entry{order.Version, status, message.MessageId})}
	}
	return messages, want
}

func start(t *testing.T) *testkit.System {
	t.Parallel()
	s := testkit.NewSystem(t, "QUEUE_MAX_LENGTH=100000")
	s.Up("summary")
	return s
}

func get(s *testkit.System, id string) summary {
	return ordertest.Get[summary](s.T, s.Service("summary").URL+"/summaries/"+id)
}

func permutations(n int) [][]int {
	if n == 0 {
		return [][]int{nil}
	}
	var all [][]int
	for _, shorter := range permutations(n - 1) {
		for at := range n {
			all = append(all, slices.Insert(slices.Clone(shorter), at, n-1))
		}
	}
	return all
}

func TestEveryArrivalOrderEndsInTheSameSummary(t *testing.T) {
	s := start(t)
	var all []amqp.Publishing
	var wants []summary
	for i, order := range permutations(5) {
		messages, want := life(fmt.Sprint("o", i), events.Created, events.Created, events.Paid, events.Shipped, events.Delivered)
		for _, at := range append(order, order[0], order[4]) {
			all = append(all, messages[at])
		}
		wants = append(wants, want)
	}
	s.Publish(events.OrderExchange, "order.updated", all...)
	s.AwaitInt(len(all), "summary", handled)
	for _, want := range wants {
		require.Equal(t, want, get(s, want.OrderID))
	}
	assert.JSONEq(t, `{"totals":[{"currency":"GBP","status":"delivered","orders":120,"total_amount":153000}]}`,
		ordertest.Do(t, "GET", s.Service("summary").URL+"/stats", "").Body)
}

func TestRandomReorderingAndDuplicationAcrossReplicasChangesNothing(t *testing.T) {
	s := start(t)
	require.NoError(t, s.Prepare("summary", 1).Start(t.Context()))
	random := rand.New(rand.NewPCG(5, 6))
	next := map[events.Status][]events.Status{
		events.Created: {events.Created, events.Paid, events.Paid, events.Cancelled},
		events.Paid:    {events.Paid, events.Shipped, events.Cancelled}, events.Shipped: {events.Delivered},
	}
	var all []amqp.Publishing
	var wants []summary
	for i := range 150 {
		states := []events.Status{events.Created}
		for open := next[events.Created]; open != nil && random.IntN(8) > 0; open = next[states[len(states)-1]] {
			states = append(states, open[random.IntN(len(open))])
		}
		messages, want := life(fmt.Sprint("o", i), states...)
		for _, message := range messages {
			all = append(all, slices.Repeat([]amqp.Publishing{message}, 1+random.IntN(3))...)
		}
		wants = append(wants, want)
	}
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	s.Publish(events.OrderExchange, "order.updated", all...)
	s.AwaitInt(len(all), "summary", handled)
	for _, want := range wants {
		require.Equal(t, want, get(s, want.OrderID))
	}
	assert.Len(t, ordertest.Get[web.Page[summary]](t, s.Service("summary").URL+"/summaries?limit=200").Items, len(wants))
}

func TestImpossibleStateIsDeadLetteredAtOnce(t *testing.T) {
	s := start(t)
	messages, _ := life("o", events.Created, "mislaid", events.Cancelled, events.Shipped)
	s.Publish(events.OrderExchange, "order.updated", messages[2], messages[3], messages[1], messages[0])
	reasons := map[string]any{}
	for _, dead := range s.Take(2, "dlq") {
		reasons[dead.MessageId] = dead.Headers["x-failed-error"]
		assert.EqualValues(t, 1, dead.Headers["x-failed-attempts"])
	}
	assert.Contains(t, reasons["o/4"], "cannot get from cancelled to shipped")
	assert.Contains(t, reasons["o/2"], "unknown order state 'mislaid'")
	for _, outcome := range []struct {
		name string
		want float64
	}{{"applied", 1}, {"stale", 1}, {"rejected", 2}} {
		testkit.Await(t, outcome.name, outcome.want, func() float64 {
			return testkit.Metric(t, s.Service("summary"), `messaging_guard_outcomes_total{outcome="`+outcome.name+`",queue="order-summary-queue"}`)
		})
	}
	assert.Equal(t, summary{"o", events.Cancelled, 3, 765, 3, []entry{{1, events.Created, "o/1"}, {3, events.Cancelled, "o/3"}}}, get(s, "o"))
}

func TestStatsFoldAndDoNotOverflow(t *testing.T) {
	s := start(t)
	s.Exec("summary", "INSERT INTO summaries (order_id, status, version, currency, total_amount, item_count) "+
		"SELECT n, 'paid', 1, 'JPY', 9007199254740991, 1 FROM generate_series(1, 3000) n")
	const want = `{"totals":[{"currency":"JPY","status":"paid","orders":3000,"total_amount":27021597764222973000}]}` + "\n"
	assert.Equal(t, want, ordertest.Do(t, "GET", s.Service("summary").URL+"/stats", "").Body)
	s.AwaitInt(1, "summary", "SELECT count(*) FROM totals")
	assert.Equal(t, want, ordertest.Do(t, "GET", s.Service("summary").URL+"/stats", "").Body)
}
