//go:build faults

package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web/webhook"
)

func TestBillingShowsAPaymentARecoveryAndSignedWebhooks(t *testing.T) {
	s := newSystem(t)
	s.Programs = withExample("billing")
	s.Up("billing", "provider", "tenant")
	s.AwaitInt(2, "billing", "SELECT count(*) FROM invoices WHERE status = 'paid'")
	s.AwaitInt(3, "billing", "SELECT count(*) FROM messaging_jobs WHERE kind = 'webhook' AND state = 'done'")
	s.AwaitInt(2, "billing", "SELECT count(*) FROM messaging_workflow_steps WHERE what = 'collected'") // the provider's word came twice
	assert.Regexp(t, `(?s)signed webhook.*invoice.paid.*acme.*invoice.payment_failed.*globex.*invoice.paid.*globex`, s.Service("tenant").Log())
	assert.NotContains(t, s.Service("billing").Log(), "whsec_")
}

type ping struct{ N int }

func (ping) EventType() string     { return "ping" }
func (p ping) AggregateID() string { return fmt.Sprint(p.N) }

// threeBillings starts three replicas, and subscribes a tenant whose webhooks go to receive.
func threeBillings(t *testing.T, receive http.HandlerFunc, env ...string) (*testkit.System, []*stack.Service) {
	s := newSystem(t, env...)
	s.Programs = withExample("billing")
	s.Up("provider")
	var replicas []*stack.Service
	for i := range 3 {
		replicas = append(replicas, s.Prepare("billing", i))
		require.NoError(t, replicas[i].Start(t.Context()))
	}
	endpoint := httptest.NewServer(receive)
	t.Cleanup(endpoint.Close)
	body := fmt.Sprintf(`{"tenant": "acme", "amount": 1, "currency": "GBP", "webhook_url": %q}`, endpoint.URL)
	require.Equal(t, http.StatusCreated, testkit.Do(t, "POST", replicas[0].URL+"/subscriptions", body).Status)
	return s, replicas
}

func TestThreeHundredWebhooksAtTenASecondTakeThreeHundredAttempts(t *testing.T) {
	var mu sync.Mutex
	var arrivals []time.Time
	s, _ := threeBillings(t, func(http.ResponseWriter, *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		arrivals = append(arrivals, time.Now())
	})
	bus, err := messaging.New(s.DB("billing"), messaging.Config{Name: "test"})
	require.NoError(t, err)
	require.NoError(t, bus.InTx(t.Context(), func(tx messaging.Tx) (err error) {
		for n := 1; n < 300 && err == nil; n++ { // and one more is for the first invoice
			err = webhook.Send(t.Context(), tx, "acme", ping{n})
		}
		return err
	}))
	s.AwaitInt(300, "billing", "SELECT count(*) FROM messaging_jobs WHERE kind = 'webhook' AND state = 'done'")
	assert.Equal(t, 300, s.Int("billing", "SELECT sum(attempts) FROM messaging_jobs WHERE kind = 'webhook'"))
	assert.Zero(t, s.Int("billing", startsOverTheRate))
	mu.Lock()
	defer mu.Unlock()
	t.Logf("they took %s", slices.MaxFunc(arrivals, time.Time.Compare).Sub(arrivals[0]))
}

const startsOverTheRate = `SELECT count(*) FROM (
	SELECT a.finished_at - lag(a.started_at, 10) OVER (ORDER BY a.started_at) AS apart
	FROM messaging_job_attempts a JOIN messaging_jobs j ON j.id = a.job_id AND j.kind = 'webhook') starts WHERE apart < interval '1 second'`

func TestKillsAmongThreeReplicasMissNoScheduledTimeAndPassNoLimit(t *testing.T) {
	s, replicas := threeBillings(t, func(http.ResponseWriter, *http.Request) { time.Sleep(100 * time.Millisecond) }, "BILLING_SCHEDULE=@every 100ms")
	for kill := range 12 {
		s.AwaitInt(1, "billing", "SELECT (count(*) > $1)::int FROM messaging_jobs WHERE schedule IS NOT NULL", 10*(kill+1))
		replicas[kill%3].Kill()
		require.NoError(t, replicas[kill%3].Start(t.Context()))
	}
	const scheduled = "SELECT count(*) FROM invoices WHERE period > (SELECT since FROM subscriptions) AND period <= $1"
	var end time.Time
	require.NoError(t, s.DB("billing").QueryRow(t.Context(), "SELECT now()").Scan(&end))
	due := s.Int("billing", "SELECT (floor(extract(epoch FROM $1::timestamptz) * 10) - floor(extract(epoch FROM since) * 10))::int FROM subscriptions", end)
	s.AwaitInt(due, "billing", scheduled+" AND status = 'paid'", end)

	charged := map[string]int{}
	for _, charge := range testkit.Get[struct {
		Charges []struct {
			OrderID string `json:"order_id"`
		}
	}](t, s.Service("provider").URL+"/books").Charges {
		charged[charge.OrderID]++
		assert.Equal(t, 1, charged[charge.OrderID])
	}
	assert.Zero(t, s.Int("billing", "SELECT count(*) - count(DISTINCT key) FROM messaging_jobs WHERE schedule IS NOT NULL"))
	assert.Zero(t, s.Int("billing", startsOverTheRate))
	assert.LessOrEqual(t, s.Int("billing", `WITH ended AS (
		SELECT a.* FROM messaging_job_attempts a JOIN messaging_jobs j ON j.id = a.job_id AND j.kind = 'webhook' AND a.outcome = 'done')
		SELECT max((SELECT count(*) FROM ended b WHERE b.started_at <= a.started_at AND b.finished_at > a.started_at + interval '50 ms')) FROM ended a`), 3)
}
