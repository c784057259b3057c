package service

import (
	"context"
	"net/http"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type pinged struct{ ID string }

func (pinged) EventType() string     { return "ping.sent" }
func (p pinged) AggregateID() string { return p.ID }

const (
	name  = "pinger"
	queue = "ping-queue"
)

// start runs a service in this process until the test ends, and returns its two base URLs.
func start(t *testing.T, s *testkit.System, setup func(*App) error) (public, admin string) {
	var ports stack.Ports
	t.Cleanup(ports.Release)
	public, admin = stack.Addr(ports.Next()), stack.Addr(ports.Next())
	s.DB(name)
	for setting, value := range map[string]string{
		"DATABASE_URL": s.DatabaseURL(name), "AMQP_URL": s.AMQPURL(), "HTTP_ADDR": public, "ADMIN_ADDR": admin, "LOG_LEVEL": "error",
	} {
		t.Setenv(setting, value)
	}
	spec := Spec{
		Name: name, Exchange: "ping", Subscriptions: []messaging.Subscription{{Queue: queue, Exchange: "ping", Pattern: "#"}},
		Migrations: fstest.MapFS{"0001_pings.up.sql": {Data: []byte("CREATE TABLE pings (correlation_id text)")}},
	}
	stopped := make(chan error, 1)
	go func() { stopped <- run(t.Context(), spec, setup) }()
	t.Cleanup(func() { assert.NoError(t, <-stopped) })
	awaitReadiness(t, "http://"+admin, http.StatusOK)
	return "http://" + public, "http://" + admin
}

func awaitReadiness(t *testing.T, admin string, status int) (body string) {
	testkit.Await(t, "/readyz", status, func() int {
		answer := testkit.Do(t, "GET", admin+"/readyz", "")
		body = answer.Body
		return answer.Status
	})
	return body
}

func pingPong(app *App) error {
	app.Router.Post("/pings", web.Handle(func(_ http.ResponseWriter, r *http.Request) error {
		return app.Bus.InTx(r.Context(), func(tx messaging.Tx) error { return messaging.Enqueue(r.Context(), tx, pinged{"a"}) })
	}))
	app.Router.Get("/panic", func(http.ResponseWriter, *http.Request) { panic("hunter2") })
	app.Bus.Subscribe(queue, messaging.On(func(ctx context.Context, tx messaging.Tx, m messaging.Message[pinged]) error {
		_, err := tx.Exec(ctx, "INSERT INTO pings VALUES ($1)", m.CorrelationID)
		return err
	}))
	return nil
}

func TestServiceMigratesServesAndConsumes(t *testing.T) {
	t.Setenv("API_TOKEN", "secret")
	s := testkit.NewSystem(t)
	public, admin := start(t, s, pingPong)
	const login = "Authorization: Bearer secret"

	assert.Equal(t, 401, testkit.Do(t, "POST", public+"/pings", "").Status)
	assert.Equal(t, 200, testkit.Do(t, "POST", public+"/pings", "", login, "X-Correlation-Id: request-1").Status)
	s.AwaitInt(1, name, "SELECT count(*) FROM pings WHERE correlation_id = 'request-1'")

	failed := testkit.Do(t, "GET", public+"/panic", "", login)
	assert.Equal(t, 500, failed.Status)
	assert.NotContains(t, failed.Body, "hunter2")
	assert.Equal(t, 404, testkit.Do(t, "GET", admin+"/messaging/status", "").Status, "that API is off without ADMIN_TOKEN")
}

func TestReadinessNamesAConsumerThatMakesNoProgress(t *testing.T) {
	t.Setenv("HANDLER_TIMEOUT", "500ms")
	s := testkit.NewSystem(t)
	public, admin := start(t, s, pingPong)
	lock, err := s.DB(name).Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = lock.Rollback(context.Background()) }()
	_, err = lock.Exec(t.Context(), "LOCK pings")
	require.NoError(t, err)
	testkit.Do(t, "POST", public+"/pings", "")

	assert.Regexp(t, `^{"status":"not ready","consumer":"no progress on ping-queue`, awaitReadiness(t, admin, 503))
	require.NoError(t, lock.Rollback(t.Context()))
	awaitReadiness(t, admin, 200)
}

func TestRetryDelaysCanBeNone(t *testing.T) {
	t.Setenv("DATABASE_URL", "postgres://127.0.0.1:1")
	t.Setenv("AMQP_URL", "amqp://127.0.0.1:1")
	for written, want := range map[string][]time.Duration{"": {0, 10 * time.Second, time.Minute}, "0s, 1m": {0, time.Minute}, "none": nil} {
		t.Setenv("RETRY_DELAYS", written)
		s, err := loadSettings(Spec{})
		require.NoError(t, err)
		config := s.messaging(Spec{})
		assert.Equal(t, want, config.RetryDelays)
		assert.Equal(t, want == nil, config.NoRetries)
	}
	t.Setenv("RETRY_DELAYS", "none,1m")
	_, err := loadSettings(Spec{})
	assert.ErrorContains(t, err, "RETRY_DELAYS: ")
}
