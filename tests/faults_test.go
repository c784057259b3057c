//go:build faults

package tests

import (
	"context"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/loop"
)

const summarized = "SELECT count(*) FROM summaries"

func ownServers(t *testing.T, options stack.Options, env ...string) (*stack.Servers, *testkit.System) {
	t.Parallel()
	servers := testkit.PrivateServers(t, options)
	return servers, testkit.NewSystemOn(t, servers.Endpoints, env...)
}

// traffic places orders steadily, each under a key until it is accepted. Both results count earlier orders too.
func traffic(s *testkit.System) (placed *atomic.Int64, stop func() int) {
	placed = new(atomic.Int64)
	placed.Store(int64(s.Int("order", "SELECT count(*) FROM orders")))
	ctx, cancel := context.WithCancel(s.T.Context())
	url := s.Service("order").URL + "/orders"
	var running sync.WaitGroup
	running.Go(func() {
		for loop.Sleep(ctx, 40*time.Millisecond) {
			key := "Idempotency-Key: " + uuid.NewString()
			for ordertest.Do(s.T, http.MethodPost, url, ordertest.Body, key).Status != http.StatusCreated {
				if !loop.Sleep(s.T.Context(), 50*time.Millisecond) {
					return
				}
			}
			placed.Add(1)
		}
	})
	s.T.Cleanup(running.Wait)
	return placed, func() int { cancel(); running.Wait(); return int(placed.Load()) }
}

// awaitFlow waits until orders placed from now on have reached the summary.
func awaitFlow(s *testkit.System, placed *atomic.Int64) {
	s.T.Helper()
	s.AwaitInt(1, "summary", "SELECT (count(*) > $1)::int FROM summaries", placed.Load()+3)
}

func TestDumpWithPendingRowsConvergesOnANewServer(t *testing.T) {
	_, restored := ownServers(t, stack.Options{})
	old := testkit.NewSystem(t)
	old.Prepare("order", 0, "AMQP_URL=amqp://127.0.0.1:1")
	old.Up("order")
	ordertest.Place(old, 30)
	old.Stop()

	restored.DB("order")
	pipe(t, `"$0/pg_dump" --no-owner --no-acl "$1" | "$0/psql" -v ON_ERROR_STOP=1 "$2"`, old.DatabaseURL("order"), restored.DatabaseURL("order"))
	restored.Up("order", "summary", "notification")
	ordertest.Place(restored, 1)
	converge(restored, 31)
}

func TestBlackHoledConnectionsAreGivenUpAndTheirLocksExpire(t *testing.T) {
	s := newSystem(t, quorum)
	database, broker := testkit.Proxy(t, s.Endpoints.Postgres), testkit.Proxy(t, s.Endpoints.AMQP[0])
	direct := s.Endpoints
	for _, service := range []string{"order", "summary", "notification"} {
		s.DB(service)
	}
	s.Endpoints.Postgres, s.Endpoints.AMQP = database.URL, []string{broker.URL}
	s.Up("order", "summary", "notification")
	s.Endpoints = direct

	// Hold the relay between its claim and its mark, so that the dead connection has row locks.
	ordertest.Place(s, 1)
	converge(s, 1)
	require.NoError(t, broker.BlackHole())
	s.Exec("order", "UPDATE messaging_outbox SET published_seq = NULL, published_at = NULL") // a new event would go from memory, with no lock
	s.AwaitInt(1, "order", "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction' AND backend_xid IS NOT NULL")
	require.NoError(t, database.BlackHole())

	_, stop := traffic(s)
	s.AwaitInt(1, "summary", "SELECT (count(*) > 20)::int FROM summaries")
	converge(s, stop())
	assert.Zero(t, s.Depth("dlq"))
}

func TestMemoryAlarmStopsNeitherOrdersNorAcksNorShutdown(t *testing.T) {
	servers, s := ownServers(t, stack.Options{}, "RETRY_DELAYS=0s")
	s.Up("order")
	ordertest.Place(s, 20)
	s.AwaitDepth(20, events.SummaryQueue)
	// The broker lets a connection's first publish through. The later dead letters wait for the alarm to end.
	s.Publish("", events.SummaryQueue, make([]amqp.Publishing, 5)...)
	s.Publish("", events.SummaryQueue, testkit.Message("behind it", events.OrderUpdated{Order: ordertest.Order("o", 1, events.Created)}))
	require.NoError(t, servers.Rabbits[0].Alarm(true))
	ordertest.Place(s, 20)
	testkit.Await(t, "blocked", 1, func() float64 { return testkit.Metric(t, s.Service("order"), "messaging_publisher_blocked") })

	s.Up("summary")
	s.AwaitInt(1, "summary", summarized+" WHERE order_id = 'o'")
	testkit.Await(t, "acks", true, func() bool {
		return testkit.Metric(t, s.Service("summary"), `messaging_acks_total{queue="order-summary-queue"}`) >= 21
	})
	ordertest.Place(s, 20)
	s.Stop()
	for _, replica := range s.Replicas() {
		assert.NotContains(t, replica.Log(), "did not stop in time")
	}

	require.NoError(t, servers.Rabbits[0].Alarm(false))
	s.Exec("summary", "DELETE FROM summaries WHERE order_id = 'o'; DELETE FROM history WHERE order_id = 'o'")
	s.Up("order", "summary", "notification")
	converge(s, 60)
}

func TestFiftyCutConnectionsLeakNoGoroutines(t *testing.T) {
	s := newSystem(t, quorum)
	broker := testkit.Proxy(t, s.AMQPURL())
	services := []*stack.Service{s.Prepare("order", 0, "AMQP_URL="+broker.URL), s.Prepare("summary", 0, "AMQP_URL="+broker.URL)}
	s.Up("order", "summary", "notification")
	placed, stop := traffic(s)
	awaitFlow(s, placed)
	baseline := []float64{testkit.Metric(t, services[0], "go_goroutines"), testkit.Metric(t, services[1], "go_goroutines")}
	for range 50 {
		require.NoError(t, broker.Cut())
		awaitFlow(s, placed)
	}
	converge(s, stop())
	for i, service := range services {
		testkit.Await(t, service.Name+" back at its baseline", true, func() bool { return testkit.Metric(t, service, "go_goroutines") <= baseline[i]+2 })
	}
}

func TestBrokerKilledWhileRetriesFallDueLosesNone(t *testing.T) {
	t.Parallel()
	for topology, healing := range map[string]string{"classic": "500ms", "quorum": "0"} {
		t.Run(topology, func(t *testing.T) {
			servers, s := ownServers(t, stack.Options{}, "TOPOLOGY="+topology, "RECONCILE_INTERVAL="+healing, "RECONCILE_GRACE=1s", "LOG_LEVEL=error")
			const n, delay = 2000, "20s"
			s.Prepare("summary", 0, "RETRY_DELAYS="+strings.Repeat(delay+",", 5)+delay)
			s.Up("order", "summary", "ops")
			s.Exec("summary", breakIt)
			s.Exec("order", `INSERT INTO messaging_outbox (message_id, exchange, type, aggregate_id, correlation_id, body)
				SELECT gen_random_uuid(), 'order', 'order.updated', n, n, format('{"id":"%s","version":1,"status":"paid","currency":"GBP"}', n)::bytea
				FROM generate_series(1, $1::int) n`, n)
			s.AwaitInt(n, "summary", "SELECT count(*) FROM messaging_inbox WHERE status = 'retrying'")
			s.Exec("summary", fixIt)
			s.AwaitInt(1, "summary", "SELECT (count(*) > 0)::int FROM summaries")
			servers.Rabbits[0].Kill()
			require.Less(t, s.Int("summary", summarized), n, "the kill came too late to test anything")
			require.NoError(t, servers.Start(t.Context()))
			s.AwaitInt(n, "summary", summarized)
			assert.Equal(t, n, s.Int("summary", "SELECT count(*) FROM history"))
		})
	}
}

func TestBrokerThatLosesItsDataIsRefilled(t *testing.T) {
	servers, s := ownServers(t, stack.Options{}, quickHealing()...)
	s.VHost = "" // the one virtual host that a wiped broker has
	s.Up("order", "ops")
	ordertest.Place(s, 400)
	s.AwaitInt(0, "order", unpublished)
	servers.Rabbits[0].Kill()
	require.NoError(t, os.RemoveAll(servers.Rabbits[0].Data))
	require.NoError(t, servers.Start(t.Context()))
	s.AwaitDepth(0, events.SummaryQueue)
	s.Up("summary", "notification")
	converge(s, 400)
	s.AwaitInt(0, "ops", parked)
}

func TestSystemWorksBehindPgBouncer(t *testing.T) {
	s := newSystem(t, quickHealing()...)
	for _, service := range []string{"order", "summary", "notification", "ops"} {
		s.Prepare(service, 0, "DATABASE_URL="+testkit.PgBouncer(t, s.DatabaseURL(service), ""))
	}

	s.Up("order", "ops")
	ordertest.Place(s, 350)
	s.AwaitInt(100, "ops", parked)
	purge(s, events.SummaryQueue)
	s.Up("summary", "notification")
	converge(s, 350)
	assert.Equal(t, 200, ordertest.Do(t, "POST", s.Service("order").URL+"/orders/"+s.Text("order", "SELECT min(id::text) FROM orders")+"/pay", "", "Idempotency-Key: k").Status)
	s.AwaitInt(351, "summary", "SELECT count(*) FROM history")
}
