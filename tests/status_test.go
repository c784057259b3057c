package tests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/proxy"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/events"
)

func summaryQueue(s *testkit.System) (found opsapi.Queue) {
	for _, q := range ordertest.Get[opsapi.Status](s.T, s.Service("ops").URL+"/api/status", asAdmin).Queues {
		if q.Queue == events.SummaryQueue {
			found = q
		}
	}
	return found
}

func TestWhatCannotBeMeasuredIsUnknown(t *testing.T) {
	s := newSystem(t, "RETRY_DELAYS=1h")
	broker := testkit.Proxy(t, s.AMQPURL())
	s.Prepare("ops", 0, "AMQP_URL="+broker.URL)
	s.Up("order", "summary", "ops")
	s.Exec("summary", breakIt)
	ordertest.Place(s, 30)
	s.AwaitDepth(30, events.SummaryQueue+".retry.1h0m0s")
	assert.Equal(t, new(0.0), summaryQueue(s).HandledPerSecond, "failures are not handled")
	s.Exec("summary", fixIt)
	handled := ordertest.Place(s, 1).ID
	testkit.Await(t, "a success in the rate", true, func() bool {
		ordertest.Place(s, 1)
		return *summaryQueue(s).HandledPerSecond > 0
	})
	s.AwaitInt(1, "summary", "SELECT count(*) FROM summaries WHERE order_id = $1", handled)
	assert.Contains(t, ctl(s, "trace", " "+strings.ToUpper(handled)), "summary: handled")

	s.Service("summary").Stop()
	ordertest.Place(s, 1)
	assert.Equal(t, new(30), summaryQueue(s).Retrying)
	assert.Nil(t, summaryQueue(s).HandledPerSecond)
	assert.Contains(t, ctl(s, "trace", handled), "summary: unknown: summary cannot be reached")

	s.Service("order").Stop()
	assert.Regexp(t, `order +unknown .*it is down`, ctl(s, "status"))
	for _, silence := range []func(){func() { require.NoError(t, broker.Swallow(proxy.ToClient)) }, broker.Down} {
		silence()
		q := summaryQueue(s)
		assert.Equal(t, []*int{nil, nil, nil}, []*int{q.Ready, q.Retrying, q.Consumers})
		assert.Equal(t, "the broker cannot be reached", q.Unknown["ready"])
	}
	assert.Regexp(t, `(?s)order-summary-queue +summary +unknown .*unknown in dlq`, ctl(s, "status"))
	assert.NotContains(t, ctlFails(s, "reconcile"), "0 missing")
}
