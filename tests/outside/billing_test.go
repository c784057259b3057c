package billing_test

import (
	"context"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.org/billing"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/messaging/messagingtest"
	"example.com/orderflow/pkg/web"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const (
	db      = "billing"
	queue   = "invoice-ledger-queue"
	booked  = "SELECT count(*) FROM bookings"
	toPrint = "SELECT count(*) FROM river_job WHERE kind = 'print_invoice'"
)

// existing is the service as it was, with no bus.
func existing(t *testing.T) (*testkit.System, billing.Service) {
	t.Parallel()
	s := testkit.NewSystem(t)
	schema, err := os.ReadFile("schema.sql")
	require.NoError(t, err)
	s.Exec(db, string(schema))

	driver := riverpgxv5.New(s.DB(db))
	migrator, err := rivermigrate.New(driver, nil)
	require.NoError(t, err)
	_, err = migrator.Migrate(t.Context(), rivermigrate.DirectionUp, nil)
	require.NoError(t, err)
	jobs, err := river.NewClient(driver, &river.Config{})
	require.NoError(t, err)
	return s, billing.Service{Pool: s.DB(db), River: jobs}
}

func TestOutboxAndInboxJoinTheServicesOwnTransactions(t *testing.T) {
	s, service := existing(t)
	require.NoError(t, messaging.Migrate(t.Context(), s.DatabaseURL(db)))
	bus, err := messaging.New(service.Pool, messaging.Config{
		Name: "billing", URL: s.AMQPURL(), Exchange: "invoice",
		Subscriptions: []messaging.Subscription{
			{Queue: queue, Exchange: "invoice", Pattern: "invoice.issued"},
			{Queue: "invoice-audit-queue", Exchange: "invoice", Pattern: "invoice.booked"},
		},
	})
	require.NoError(t, err)
	service.Bus = bus
	bus.SubscribeWith(queue, messaging.Options{Workers: 2, NoRetries: true}, messaging.On(service.Book))

	// A background loop that issues one invoice through database/sql.
	standard := stdlib.OpenDBFromPool(service.Pool)
	recurring := loop.Job{Name: "recurring invoices", Every: time.Hour, Step: func(ctx context.Context) (bool, error) {
		tx, err := standard.BeginTx(ctx, nil)
		if err != nil {
			return false, err
		}
		defer func() { _ = tx.Rollback() }()
		if err := bus.EnqueueSQL(messaging.WithHeader(ctx, "tenant", "zenith"), tx, billing.InvoiceIssued{Number: "R-1"}); err != nil {
			return false, err
		}
		return false, tx.Commit()
	}}
	var background sync.WaitGroup
	t.Cleanup(background.Wait)
	background.Go(func() { bus.Run(t.Context()) })
	background.Go(func() { recurring.Run(t.Context()) })
	api := httptest.NewServer(web.JSON(service.Issue))
	defer api.Close()

	assert.Equal(t, 200, testkit.Do(t, "POST", api.URL, `{"number":"A-1"}`, "X-Tenant: acme", "X-Request-Id: request-1").Status)
	assert.Equal(t, 200, testkit.Do(t, "POST", api.URL, `{"number":"A-2"}`).Status)
	problem := testkit.Decode[web.Problem](t, 422, testkit.Do(t, "POST", api.URL, `{}`))
	assert.Equal(t, "An invoice needs a number.", problem.Detail)

	assert.Equal(t, int64(1), s.Take(1, "dlq")[0].Headers["x-failed-attempts"])
	s.AwaitDepth(2, "invoice-audit-queue")
	assert.Equal(t, []int{2, 2}, []int{s.Int(db, booked), s.Int(db, toPrint)})
	assert.Equal(t, 1, s.Int(db, booked+" WHERE tenant = 'acme' AND cause = 'request-1' AND issued_at > now() - interval '1 hour'"))
}

func TestHandlerAndProducerNeedNoBroker(t *testing.T) {
	s, service := existing(t)
	h, err := messagingtest.New(t.Context(), service.Pool, messaging.On(service.Book))
	require.NoError(t, err)
	event := billing.InvoiceIssued{Number: "A-1"}

	require.ErrorContains(t, h.Handle(t.Context(), event), "no tenant")
	require.NoError(t, h.Handle(messaging.WithHeader(t.Context(), "tenant", "acme"), event))
	assert.Equal(t, []int{1, 1}, []int{s.Int(db, booked), s.Int(db, toPrint)})
	emitted, err := messagingtest.Events[billing.InvoiceBooked](t.Context(), h)
	require.NoError(t, err)
	assert.Equal(t, []billing.InvoiceBooked{{InvoiceIssued: event}}, emitted)

	service.Bus = h.Bus
	api := httptest.NewServer(web.JSON(service.Issue))
	defer api.Close()
	testkit.Do(t, "POST", api.URL, `{"number":"A-1"}`)
	issued, err := messagingtest.Events[billing.InvoiceIssued](t.Context(), h)
	require.NoError(t, err)
	assert.Equal(t, []billing.InvoiceIssued{event}, issued)
}

func TestLibraryBringsNoExampleOrTestCodeIntoAProgram(t *testing.T) {
	dependencies, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	assert.Contains(t, string(dependencies), "pkg/messaging")
	assert.NotRegexp(t, "testcontainers|pkg/events|/services/|/dev/", string(dependencies))
}
