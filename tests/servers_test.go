package tests

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
)

// subcommand runs a service's program to its end, with the replica's settings and then env.
func subcommand(t *testing.T, replica *stack.Service, name string, env ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), replica.Path, strings.Fields(name)...)
	cmd.Env = append(append([]string{}, replica.Env...), env...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// execAs runs statements one by one.
func execAs(t *testing.T, url string, statements ...string) {
	conn, err := pgx.Connect(context.Background(), url)
	require.NoError(t, err)
	defer func() { _ = conn.Close(context.Background()) }()
	for _, statement := range statements {
		_, err := conn.Exec(context.Background(), statement)
		require.NoError(t, err, statement)
	}
}

// setDefault gives new sessions of a service's database a setting.
func setDefault(s *testkit.System, service, setting string) {
	s.Exec(service, fmt.Sprintf("ALTER DATABASE %s SET %s", s.DB(service).Config().ConnConfig.Database, setting))
}

func manage(s *testkit.System, method, path, body string) {
	answer := testkit.Do(s.T, method, s.Endpoints.Management+"/api"+path, body, "Content-Type: application/json")
	require.Contains(s.T, []int{200, 201, 204}, answer.Status, answer.Body)
}

func TestQueuesThatOutliveAnUpgradeAreUsedAsTheyAre(t *testing.T) {
	s := newSystem(t)
	require.NoError(t, s.OnChannel(func(ch *amqp.Channel) error {
		_, err := ch.QueueDeclare("dlq", true, false, false, false, nil) // as a broker that refuses lazy mode has it
		require.NoError(t, err)
		_, err = ch.QueueDeclare(events.SummaryQueue, true, false, false, false, amqp.Table{ // with no type
			"x-dead-letter-exchange": "dlx", "x-overflow": "drop-head", "x-max-length": int64(300), "x-message-ttl": int64(86400000),
		})
		return err
	}))
	upAll(s)
	ordertest.Place(s, 2)
	converge(s, 2)
}

func TestSerializableAndQuorumDefaultsChangeNothing(t *testing.T) {
	const n = 100
	s := newSystem(t)
	manage(s, "PUT", "/vhosts/"+s.VHost, `{"default_queue_type": "quorum"}`)
	for _, service := range []string{"order", "summary", "notification"} {
		setDefault(s, service, "default_transaction_isolation = serializable")
		require.NoError(t, s.Prepare(service, 1).Launch())
	}
	s.Up("order", "summary", "notification")
	require.NoError(t, s.Replica("order", 1).Start(t.Context()))
	var clients sync.WaitGroup
	for client := range 10 {
		clients.Go(func() {
			for range n / 10 {
				api := s.Replica("order", client%2).URL
				placed := testkit.Do(t, "POST", api+"/orders", ordertest.Body)
				assert.Equal(t, 200, testkit.Do(t, "POST", api+placed.Header.Get("Location")+"/pay", "").Status)
			}
		})
	}
	clients.Wait()
	s.AwaitInt(2*n, "summary", "SELECT count(*) FROM history")
	s.AwaitInt(n, "notification", "SELECT count(*) FROM notifications WHERE status = 'sent'")
	assert.Zero(t, s.Int("summary", "SELECT sum(duplicates) FROM messaging_inbox"))
	for _, replica := range s.Replicas() {
		assert.NotRegexp(t, `\b40001\b`, replica.Log())
	}
	for _, queue := range []string{"dlq", events.SummaryQueue, events.SummaryQueue + ".retry.10s"} {
		assert.Equal(t, "classic", testkit.Get[struct{ Type string }](t, s.Endpoints.Management+"/api/queues/"+s.VHost+"/"+queue).Type)
	}
}

func TestLockTimeoutGivesA503AndAReadOnlyDatabaseIsNotReady(t *testing.T) {
	s := newSystem(t)
	setDefault(s, "order", "lock_timeout = '100ms'")
	s.Up("order")
	order := s.Service("order")
	lock, err := s.DB("order").Begin(t.Context())
	require.NoError(t, err)
	_, err = lock.Exec(t.Context(), "SET LOCAL lock_timeout = 0; LOCK orders")
	require.NoError(t, err)
	assert.Equal(t, 503, ordertest.Do(t, "POST", order.URL+"/orders", ordertest.Body).Status)
	require.NoError(t, lock.Rollback(t.Context()))
	assert.Equal(t, 1.0, testkit.Metric(t, order, "service_database_up"))

	setDefault(s, "order", "default_transaction_read_only = on")
	s.Exec("order", "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()")
	testkit.Await(t, "/readyz", true, func() bool {
		return strings.Contains(ordertest.Do(t, "GET", order.AdminURL+"/readyz", "").Body, "read-only")
	})
	assert.Equal(t, 0.0, testkit.Metric(t, order, "service_database_up"))
	s.Exec("order", "SET default_transaction_read_only = off")
	setDefault(s, "order", "default_transaction_read_only = off")
	testkit.Await(t, "an order", 201, func() int { return ordertest.Do(t, "POST", order.URL+"/orders", ordertest.Body).Status })
}

func TestUnfitDatabaseStopsTheServiceAndIsNamed(t *testing.T) {
	s := newSystem(t)
	order, latin := s.Prepare("order", 0), s.Name+"_latin"
	execAs(t, s.Endpoints.Postgres, fmt.Sprintf("CREATE DATABASE %s OWNER %s_order ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0", latin, s.Name))
	defer execAs(t, s.Endpoints.Postgres, "DROP DATABASE "+latin+" WITH (FORCE)")
	for url, cause := range map[string]string{
		s.DatabaseURL("order") + "&search_path=missing":                                 `search_path \(missing\) names no schema`,
		strings.Replace(s.DatabaseURL("order"), "/"+s.Name+"_order?", "/"+latin+"?", 1): "encoding is LATIN1.*UTF8",
	} {
		for _, autoMigrate := range []string{"true", "false"} {
			output, err := subcommand(t, order, "", "DATABASE_URL="+url, "AUTO_MIGRATE="+autoMigrate)
			require.Error(t, err)
			assert.Regexp(t, "order: DATABASE_URL: .*"+cause, output)
		}
	}
}

func TestCheckListsEveryProblemAndChangesNothing(t *testing.T) {
	s := newSystem(t)
	s.Template = nil
	notification := s.Prepare("notification", 0)
	output, err := subcommand(t, notification, "check")
	require.NoError(t, err, output)
	assert.Equal(t, "DATABASE_URL: ok\nAMQP_URL: ok\nSMTP_URL: ok\n", output)
	assert.Equal(t, -1, s.Depth("dlq"))
	assert.Zero(t, s.Int("notification", "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"))

	s.Up("notification")
	setDefault(s, "notification", "synchronous_commit = off")
	output, err = subcommand(t, notification, "check", "PREFETCH=many", "QUEUE_MAX_LENGTH=7", "SMTP_URL=smtp://127.0.0.1:1",
		"AMQP_URL="+s.AMQPURL()+","+strings.Replace(s.AMQPURL(), "@", "hunter2@", 1)+","+s.AMQPURL()+"-missing")
	require.Error(t, err)
	for _, problem := range []string{
		"PREFETCH: ", "DATABASE_URL: synchronous_commit", "SMTP_URL: .*refused", "AMQP_URL: node 2: .*password", "AMQP_URL: node 3: .*virtual host",
		"AMQP_URL: queue order-notification-queue already exists.*QUEUE_MAX_LENGTH",
	} {
		assert.Regexp(t, "(?m)^notification: "+problem, output)
	}
	assert.NotContains(t, output, "hunter2")
}

func TestSettingsComeFromFilesAndTheProxyIsNotUsed(t *testing.T) {
	var proxied atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { proxied.Add(1); w.WriteHeader(http.StatusBadGateway) }))
	defer proxy.Close()
	s := newSystem(t, "HTTP_PROXY="+proxy.URL)
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "secret")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	order := s.Prepare("order", 0, "DATABASE_URL=", "DATABASE_URL_FILE="+file("\ufeff"+s.DatabaseURL("order")+"\r\n"))
	// Go never proxies 127.0.0.1, and does proxy this other name for it.
	admin := strings.Replace(order.AdminURL, "127.0.0.1", "0.0.0.0", 1)
	s.Prepare("ops", 0, "OPS_SERVICES=order="+admin, "OPS_USERS=", "OPS_USERS_FILE="+file("bob:bob\nadmin:admin\n"))
	s.Up("order", "ops")

	output, err := subcommand(t, order, "healthcheck", "ADMIN_ADDR="+strings.TrimPrefix(admin, "http://"))
	assert.NoError(t, err, output)
	status := orderctl(s, "status")
	status.Env = append(status.Env, "OPS_PASSWORD=", "OPS_PASSWORD_FILE="+file("admin\n"))
	shown, err := status.CombinedOutput()
	require.NoError(t, err, string(shown))
	assert.NotContains(t, string(shown), "order cannot be reached")
	assert.Zero(t, proxied.Load())
	assert.Equal(t, 200, testkit.Do(t, "HEAD", order.URL+"/orders", "").Status)
	assert.Equal(t, 200, testkit.Do(t, "HEAD", order.AdminURL+"/messaging/status", "", asOps).Status)

	output, _ = subcommand(t, order, "", "ADMIN_TOKEN_FILE="+file("x"), "API_TOKEN_FILE=hunter2")
	assert.Regexp(t, "(?s)ADMIN_TOKEN and ADMIN_TOKEN_FILE are both set.*API_TOKEN_FILE must be the path", output)
	assert.NotContains(t, output, "hunter2")
}

func TestScriptsKeepTheirLineEndsWhereGitWouldWriteCRLF(t *testing.T) {
	t.Parallel()
	cmd := exec.Command("sh", "-ec", `cp -R "$0/.gitattributes" "$0/scripts" "$0/deploy" "$0/Makefile" .; git init -q; git add -A
		git -c core.autocrlf=true checkout-index --all --prefix=out/; test -f out/scripts/smoke; ! grep -rl "$(printf '\r')" out`, checkoutRoot(t))
	cmd.Dir = t.TempDir()
	output, err := cmd.CombinedOutput()
	assert.NoError(t, err, string(output))
}

// checkoutRoot returns the top of the repository.
func checkoutRoot(t *testing.T) string {
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	return root
}
