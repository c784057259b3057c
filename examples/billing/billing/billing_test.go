package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/examples/checkout/cards"
	"example.com/orderflow/pkg/jobs/jobstest"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/messaging/messagingtest"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/web/idempotent"
	"example.com/orderflow/pkg/web/webhook"
	"example.com/orderflow/pkg/workflow"
	"example.com/orderflow/pkg/workflow/workflowtest"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const day = 24 * time.Hour

func waits() []time.Duration { return []time.Duration{day, 3 * day, 7 * day} }

// world is the provider and the tenants' endpoints. It tells tenants apart by what they pay.
type world struct {
	mu       sync.Mutex
	declines map[int64]int
	charges  map[string]int
	secrets  []webhook.Secret
	webhooks map[string]int
}

func (w *world) ServeHTTP(answer http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if r.URL.Path == "/charges" {
		c, _ := web.Decode[cards.Charge](r)
		if w.declines[c.Amount]--; w.declines[c.Amount] >= 0 {
			answer.WriteHeader(http.StatusPaymentRequired)
			return
		}
		w.charges[c.OrderID]++
		web.Write(answer, http.StatusCreated, map[string]string{"id": uuid.NewString()})
	} else if body, err := webhook.Verify(r, w.secrets); err == nil {
		var e webhook.Event[invoice]
		_ = json.Unmarshal(body, &e)
		w.webhooks[e.Data.Tenant+" "+e.Type]++
	}
}

func TestYearOfInvoicesAndDunning(t *testing.T) {
	ctx, s := t.Context(), testkit.NewSystem(t)
	schema, err := fs.ReadFile(files, "migrations/0001_billing.up.sql")
	require.NoError(t, err)
	s.Exec("billing", string(schema))
	w := &world{declines: map[int64]int{}, charges: map[string]int{}, webhooks: map[string]int{}}
	outside := httptest.NewServer(w)
	defer outside.Close()
	outsideURL, _ := url.Parse(outside.URL)

	pool := s.DB("billing")
	messages, err := messagingtest.New(ctx, pool, handlers()...)
	require.NoError(t, err)
	clock, err := jobstest.New(ctx, pool, messages.Bus, time.Date(2090, time.January, 15, 0, 0, 0, 0, time.UTC))
	require.NoError(t, err)
	b, err := newBilling(settings{
		ProviderURL: *outsideURL, ProviderTimeout: time.Minute, Schedule: "@monthly", DunningWaits: waits(),
		WebhookRate: 10, WebhookAllow: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")},
	}, pool, clock.Runner, workflow.NewHost(pool, messages.Bus, clock.Runner, workflow.Config{}))
	require.NoError(t, err)
	router := web.NewRouter()
	b.mount(router, idempotent.New(pool, messages.Bus, idempotent.Config{}))
	api := httptest.NewServer(router)
	defer api.Close()

	for amount, tenant := range map[int64]string{100: "steady", 200: "recovers", 300: "lapses"} {
		body := fmt.Sprintf(`{"tenant": %q, "amount": %d, "currency": "gbp", "webhook_url": %q}`, tenant, amount, outside.URL)
		first := testkit.Decode[welcome](t, http.StatusCreated, testkit.Do(t, http.MethodPost, api.URL+"/subscriptions", body, "Idempotency-Key: "+tenant))
		assert.Equal(t, first, testkit.Decode[welcome](t, http.StatusCreated, testkit.Do(t, http.MethodPost, api.URL+"/subscriptions", body, "Idempotency-Key: "+tenant)))
		secret, err := webhook.ParseSecret(first.WebhookSecret)
		require.NoError(t, err)
		w.secrets = append(w.secrets, secret)
	}
	delivered := 0
	liveUntil := func(year int, month time.Month) {
		for clock.Now().Before(time.Date(year, month, 15, 0, 0, 0, 0, time.UTC)) {
			require.NoError(t, clock.Advance(ctx, 7*day))
			delivered = deliver(t, messages, delivered)
		}
		require.NoError(t, clock.RunDue(ctx))
	}
	show := func(tenant string) account { return testkit.Get[account](t, api.URL+"/subscriptions/"+tenant) }

	liveUntil(2090, time.March)
	w.declines = map[int64]int{200: 3, 300: 4}
	liveUntil(2090, time.July)
	lapsed := show("lapses")
	require.True(t, lapsed.Suspended)
	assert.Len(t, lapsed.Invoices, 4, "a suspended tenant is not billed")
	assert.False(t, show("recovers").Suspended)

	assert.Equal(t, http.StatusNoContent, testkit.Do(t, http.MethodPost, api.URL+"/invoices/"+lapsed.Invoices[0].ID+"/retry", "").Status)
	liveUntil(2090, time.December)
	assert.False(t, show("lapses").Suspended)
	assert.Equal(t, map[string]int{
		"steady invoice.paid":   12,
		"recovers invoice.paid": 12, "recovers invoice.payment_failed": 3,
		"lapses invoice.paid": 9, "lapses invoice.payment_failed": 3, "lapses invoice.overdue": 1,
	}, w.webhooks)
	assert.Equal(t, 33, s.Int("billing", "SELECT count(*) FROM invoices WHERE status = 'paid'"))
	assert.Len(t, w.charges, 33)
	for id, charges := range w.charges {
		assert.Equal(t, 1, charges, id)
	}
}

// deliver does the broker's part for the events after the first so many, and returns how many there are.
func deliver(t *testing.T, h *messagingtest.Harness, already int) int {
	rows, err := h.Enqueued(t.Context())
	require.NoError(t, err)
	for _, row := range rows[already:] {
		var about invoice
		require.NoError(t, json.Unmarshal(row.Body, &about))
		events := map[string]messaging.Event{"paid": invoicePaid{about}, "payment_failed": paymentFailed{about}, "overdue": invoiceOverdue{about}}
		require.NoError(t, h.Handle(t.Context(), events[strings.TrimPrefix(row.Type, "invoice.")]))
	}
	return len(rows)
}

// till counts the charges that the provider has taken, and the times that the tenant has been told of one.
type till struct{ Charges, ToldPaid int }

func TestDunningIsRightInEveryOrder(t *testing.T) {
	type (
		turn = workflowtest.Turn[till]
		view = workflowtest.View[debt, till]
	)
	workflowtest.Explore(t, workflowtest.Model[debt, till]{
		Definition: dunning(waits()),
		ID:         "1",
		Start:      raised{invoice{ID: "1", Tenant: "acme", Amount: 4900, Currency: "GBP"}},
		Parties: []workflowtest.Party[till]{
			workflowtest.Answers(func(t *turn, _ charge) workflow.Message {
				if t.World.Charges == 0 && t.Maybe("the card is declined") {
					return declined{}
				}
				if isRepeat := t.World.Charges > 0; !isRepeat {
					t.World.Charges++
					t.Send(collected{ChargeID: "ch_1"}) // the webhook
				}
				return collected{ChargeID: "ch_1"}
			}),
			workflowtest.Receives(func(t *turn, _ invoicePaid) { t.World.ToldPaid++ }),
			workflowtest.Receives(func(*turn, paymentFailed) {}),
			workflowtest.Receives(func(*turn, invoiceOverdue) {}),
			workflowtest.Operator(notCharged{}, func(t *turn) { t.OnlyIf(t.World.Charges == 0) }),
		},
		Always: map[string]func(view) bool{
			"an invoice is paid only with the money":  func(v view) bool { return v.State != paid || v.World.Charges == 1 },
			"a tenant is not chased once it has paid": func(v view) bool { return v.World.Charges == 0 || v.State == charging || v.State == paid },
		},
		AtRest: map[string]func(view) bool{
			"the tenant hears once of each payment": func(v view) bool { return v.World.ToldPaid == v.World.Charges },
			"it ends paid, suspended or in review":  func(v view) bool { return v.State == paid || v.State == suspended || v.Review != "" },
		},
		ExpectsReview: func(v view) bool { return v.State == charging },
	})
}

func TestInvoicePaidTwiceGoesToAPerson(t *testing.T) {
	s := workflowtest.NewScript(t, dunning(waits()), "1")
	s.Send(raised{invoice{ID: "1"}})
	s.Send(collected{ChargeID: "ch_1"})
	s.Send(collected{ChargeID: "ch_2"})
	s.ExpectReview("paid twice")
	s.Act(refundedByHand{})
	s.ExpectState(paid)
}
