// Package tests runs the services together, as their users do.
package tests

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func newSystem(t *testing.T, env ...string) *testkit.System {
	t.Parallel()
	return testkit.NewSystem(t, env...)
}

// converge waits until n orders, none of them changed, have each had one effect in both subscribers.
func converge(s *testkit.System, n int) {
	s.T.Helper()
	s.AwaitInt(n, "order", "SELECT count(*) FROM messaging_outbox WHERE published_at IS NOT NULL")
	s.AwaitInt(n, "summary", "SELECT count(*) FROM summaries")
	s.AwaitInt(n, "notification", "SELECT count(*) FROM notifications WHERE status = 'sent'")
	assert.Equal(s.T, n, s.Int("summary", "SELECT count(*) FROM history"))
	assert.Equal(s.T, n, s.Int("notification", "SELECT count(*) FROM notifications"))
}

func TestOrdersPlacedBeforeAnyConsumerHasRunAreHandled(t *testing.T) {
	t.Parallel()
	for _, topology := range []string{"classic", "quorum"} {
		t.Run(topology, func(t *testing.T) {
			s := newSystem(t, "TOPOLOGY="+topology)
			s.Up("order")
			order := ordertest.Place(s, 20)
			s.AwaitInt(0, "order", "SELECT count(*) FROM messaging_outbox WHERE published_at IS NULL")
			s.Up("summary", "notification")
			converge(s, 20)
			assert.Contains(t, s.AwaitEmail(order.ID).Text, "Total: £15.30")
		})
	}
}

func TestReplicasStartTogetherAndOnANewerSchema(t *testing.T) {
	s := newSystem(t)
	s.Template = nil
	for i := range 3 {
		require.NoError(t, s.Prepare("summary", i).Launch())
	}
	for _, replica := range s.Replicas() {
		require.NoError(t, replica.Start(t.Context()))
		replica.Stop()
	}
	s.Exec("summary", "UPDATE summary_migrations SET version = 999; UPDATE messaging_migrations SET version = 999")
	s.Up("summary")
	assert.Equal(t, 999, s.Int("summary", "SELECT version FROM summary_migrations"))
}

func TestFailedMigrationLeavesTheDatabaseOpen(t *testing.T) {
	s := newSystem(t)
	s.Exec("summary", "CREATE TABLE totals ()")
	require.ErrorContains(t, s.Prepare("summary", 0).Start(t.Context()), `"totals" already exists`)
	s.Exec("summary", "DROP TABLE totals")
	s.Up("summary")
}

func TestConnectionLostDuringMigrationIsWaitedOut(t *testing.T) {
	s := newSystem(t)
	s.Template = nil
	database := testkit.Proxy(t, s.DatabaseURL("summary"))
	require.NoError(t, database.Slow(10*time.Millisecond))
	service := s.Prepare("summary", 0, "DATABASE_URL="+database.URL)
	require.NoError(t, service.Launch())
	for cut := range 12 { // each lands a little further into the start
		time.Sleep(time.Duration(cut) * 40 * time.Millisecond)
		require.NoError(t, errors.Join(database.Cut(), database.Slow(10*time.Millisecond)))
	}
	require.True(t, service.Running())
	require.NoError(t, service.Start(t.Context()))
}

func TestWrongSettingStopsTheProgramAndIsNamed(t *testing.T) {
	s := newSystem(t)
	service := s.Prepare("notification", 0)
	for _, setting := range []string{
		"DATABASE_URL=", "DATABASE_URL=postgres://a:hunter2@[", "AMQP_URL=amqp://a:hunter2@[", "TOPOLOGY=ring", "RETRY_DELAYS=0s,soon",
		"RETRY_DELAYS=-1s", "PREFETCH=0", "PREFETCH=many", "INBOX_RETENTION=1h", "SMTP_URL=", "SMTP_URL=http://a:hunter2@b", "HTTP_ADDR=8080", "LOG_LEVEL=loud",
		"DATABASE_URL=" + strings.Replace(s.DatabaseURL("notification"), "@", "hunter2@", 1), "HTTP_ADDR=" + strings.TrimPrefix(s.Endpoints.SMTP, "smtp://"),
	} {
		cmd := exec.CommandContext(t.Context(), service.Path)
		cmd.Env = append(slices.Clone(service.Env), setting)
		output, err := cmd.CombinedOutput()
		name, _, _ := strings.Cut(setting, "=")
		require.Error(t, err, setting)
		assert.Regexp(t, "(?m)^notification: .*"+name, string(output))
		assert.NotContains(t, string(output), "hunter2")
	}
}

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}
