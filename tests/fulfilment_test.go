package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/workflow"
)

type carriersLabel struct {
	Shipment, State string
	Express         bool
	Tracking        string    `json:"tracking_number"`
	BookedAt        time.Time `json:"booked_at"`
}

type marketplace struct{ *testkit.System }

func openMarketplace(t *testing.T) marketplace {
	s := newSystem(t)
	s.Programs = withExample("fulfilment")
	watchOnly(s, "order", "fulfilment")
	s.Up("order", "fulfilment", "carrier", "ops")
	return marketplace{s}
}

func (m marketplace) pay(skus ...string) string {
	var items []string
	for _, sku := range skus {
		items = append(items, fmt.Sprintf(`{"sku":%q,"quantity":1,"unit_amount":100}`, sku))
	}
	body := `{"customer":{"email":"ada@example.com"},"currency":"GBP","items":[` + strings.Join(items, ",") + `]}`
	id := testkit.Decode[events.Order](m.T, 201, ordertest.Do(m.T, "POST", m.Service("order").URL+"/orders", body)).ID
	change(m.System, id, "pay")
	return id
}

func (m marketplace) labels() []carriersLabel {
	return testkit.Get[[]carriersLabel](m.T, m.Service("carrier").URL+"/labels")
}

func TestAnOrderFromThreeSellersIsDeliveredTracedAndErased(t *testing.T) {
	m := openMarketplace(t)

	id := m.pay("acme-1", "globex-2", "initech-3")

	m.AwaitInt(1, "order", "SELECT count(*) FROM orders WHERE status = 'delivered'")
	m.AwaitInt(0, "fulfilment", "SELECT count(*) FROM messaging_workflows WHERE finished_at IS NULL")
	for _, asked := range []string{id, m.labels()[1].Tracking} {
		trace := ctlJSON[opsapi.Trace](m.System, "trace", asked)
		assert.Contains(t, trace.Verdict.Text, "3 of 3 parcels delivered")
		assert.Len(t, trace.Workflows, 4)
		assert.Equal(t, "order.created", trace.Messages[0].Type)
		assert.True(t, slices.ContainsFunc(trace.Jobs, func(j opsapi.Journey) bool { return j.Type == "book-label" }))
	}
	assert.Contains(t, ctl(m.System, "workflows", "list", "--label", "seller=globex"), id)
	assert.Contains(t, ctl(m.System, "workflows", "show", "shipment", m.labels()[0].Tracking), "Its parent is the fulfilment "+id)
	assert.Contains(t, ctl(m.System, "erase", "--email", "ada@example.com", "--reason", "asked"), id+":acme")
	assert.Empty(t, aboutWork(m.System))
}

func TestLabelsKeepToTheRateExpressGoesFirstAndACancelledOrderLeavesNoneLive(t *testing.T) {
	m := openMarketplace(t)
	var skus []string
	for seller := range 26 {
		skus = append(skus, fmt.Sprintf("slow%d-1", seller))
	}
	ctl(m.System, "jobs", "pause", "book-label", "--reason", "so that all wait together")
	id := m.pay(skus...)
	m.AwaitInt(26, "fulfilment", "SELECT count(*) FROM messaging_jobs WHERE kind = 'book-label'")
	m.pay("acme-1", "EXPRESS")
	m.AwaitInt(27, "fulfilment", "SELECT count(*) FROM messaging_jobs WHERE kind = 'book-label'")
	open := testkit.Get[web.Page[workflow.Summary]](t, m.Service("fulfilment").URL+"/sellers/slow7/orders")
	require.Len(t, open.Items, 1)
	assert.Equal(t, id, open.Items[0].ID)

	ctl(m.System, "jobs", "resume", "book-label", "--reason", "go")
	testkit.Await(t, "five labels", true, func() bool { return len(m.labels()) >= 5 })
	change(m.System, id, "cancel")

	m.AwaitInt(26, "fulfilment", "SELECT count(*) FROM messaging_workflows WHERE kind = 'shipment' AND state = 'cancelled'")
	labels := m.labels()
	assert.True(t, slices.ContainsFunc(labels[:5], func(l carriersLabel) bool { return l.Express }))
	assert.False(t, slices.ContainsFunc(labels, func(l carriersLabel) bool { return l.State == "live" }))
	assert.Equal(t, 27-len(labels), m.Int("fulfilment", "SELECT count(*) FROM messaging_jobs WHERE kind = 'book-label' AND state = 'cancelled'"))
	assert.Zero(t, m.Int("fulfilment", `SELECT count(*) FROM (
		SELECT a.finished_at - lag(a.started_at, 5) OVER (ORDER BY a.started_at) AS apart
		FROM messaging_job_attempts a JOIN messaging_jobs j ON j.id = a.job_id AND j.destination = 'carrier') starts WHERE apart < interval '1 second'`))
}
