package tests

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/loop"
)

func loginTo(server, user, path string) string {
	u, _ := url.Parse(server)
	u.User, u.Path = url.UserPassword(user, "change-me"), path
	return u.String()
}

// leastPrivileges makes a service's roles and broker user as the manual says, and returns the settings for them.
func leastPrivileges(s *testkit.System, t *testing.T, service string) (owner string, env []string) {
	page, name := read(t, "../docs/production.md"), s.Name+"_least_"+service
	sql := strings.ReplaceAll(regexp.MustCompile("(?s)```sql\n(.*?)\n```").FindStringSubmatch(page)[1], "shop", name)
	asAdministrator, asOwner, _ := strings.Cut(sql, "\n--")
	owner = loginTo(s.Endpoints.Postgres, name+"_owner", name)
	// As on a managed service, the administrator is no superuser.
	execAs(t, s.Endpoints.Postgres, "CREATE ROLE "+name+"_admin LOGIN CREATEROLE CREATEDB PASSWORD 'change-me'")
	execAs(t, loginTo(s.Endpoints.Postgres, name+"_admin", "postgres"), strings.Split(stack.CheapPasswords+"\n"+asAdministrator, "\n")...)
	execAs(t, owner, "--"+asOwner)

	may := regexp.MustCompile(`-p shop ` + service + ` +'(.*)' '(.*)' '(.*)'`).FindStringSubmatch(page)
	permissions, _ := json.Marshal(map[string]string{"configure": may[1], "write": may[2], "read": may[3]})
	manage(s, "PUT", "/users/"+name, `{"password": "change-me", "tags": ""}`)
	manage(s, "PUT", "/permissions/"+s.VHost+"/"+name, string(permissions))
	t.Cleanup(func() {
		s.Stop()
		execAs(t, s.Endpoints.Postgres, "DROP DATABASE "+name+" WITH (FORCE)", "DROP ROLE "+name+"_owner, "+name+"_app", "DROP ROLE "+name+"_admin")
		assert.NoError(t, stack.Call(context.Background(), http.MethodDelete, s.Endpoints.Management+"/api/users/"+name, nil))
	})
	return owner, []string{
		"DATABASE_URL=" + loginTo(s.Endpoints.Postgres, name+"_app", name), "AMQP_URL=" + loginTo(s.Endpoints.AMQP[0], name, s.VHost),
	}
}

func TestSystemRunsWithTheLeastPrivileges(t *testing.T) {
	s := newSystem(t, append(quickHealing(), "AUTO_MIGRATE=false", "DECLARE_TOPOLOGY=false", "RETRY_DELAYS=0s")...)
	watchOnly(s, "order", "summary", "notification")
	owners := map[string]string{}
	for _, service := range []string{"order", "summary", "notification", "ops"} {
		owner, env := leastPrivileges(s, t, service)
		owners[service] = owner
		require.NoError(t, s.Prepare(service, 0, env...).Launch())
	}
	summary := s.Service("summary")
	logs := func(text string) {
		t.Helper()
		testkit.Await(t, text, true, func() bool { return strings.Contains(summary.Log(), text) })
	}
	logs(`run \"summary migrate\"`)
	output, _ := subcommand(t, summary, "check", "DECLARE_TOPOLOGY=true", "AUTO_MIGRATE=true")
	assert.Regexp(t, `(?s)may not create tables.*may not declare exchange order .*DECLARE_TOPOLOGY=false.*may not declare queue dlq`, output)
	output, _ = subcommand(t, summary, "check", "AMQP_URL="+loginTo(s.Endpoints.AMQP[0], s.Name+"_least_notification", s.VHost))
	assert.Contains(t, output, "grant it read on order-summary-queue")
	output, _ = subcommand(t, s.Service("order"), "check", "AMQP_URL="+loginTo(s.Endpoints.AMQP[0], s.Name+"_least_summary", s.VHost))
	assert.Contains(t, output, "grant it write on order")
	for service, owner := range owners {
		migrate := exec.Command(s.Service(service).Path, "migrate")
		migrate.Env = []string{"DATABASE_URL=" + owner, testkit.RaceSetting}
		output, err := migrate.CombinedOutput()
		require.NoError(t, err, string(output))
	}
	logs("the broker lacks ")
	definitions, err := subcommand(t, s.Service("order"), "definitions", "DATABASE_URL=")
	require.NoError(t, err, definitions)
	manage(s, "POST", "/definitions", definitions)
	upAll(s)
	output, _ = subcommand(t, s.Service("ops"), "check")
	assert.Contains(t, output, "needs the tag management")
	manage(s, "PUT", "/users/"+s.Name+"_least_ops", `{"tags": "management", "password": "change-me"}`)
	for service := range owners {
		output, err := subcommand(t, s.Service(service), "check")
		assert.NoError(t, err, output)
	}

	// A retry, a dead letter, a replay, a gap, an erasure and a tail each need something of their own.
	totalIs := func(n int) {
		t.Helper()
		testkit.Await(t, "orders in the summary", true, func() bool {
			return strings.Contains(ordertest.Do(t, "GET", summary.URL+"/stats", "").Body, fmt.Sprintf(`"orders":%d,`, n))
		})
	}
	execAs(t, owners["summary"], breakIt)
	s.AwaitEmail(ordertest.Place(s, 1).ID)
	testkit.Await(t, "a letter", 1, func() int { return len(letters(s)) })
	execAs(t, owners["summary"], fixIt)
	ctl(s, "dlq", "replay", "--all")
	totalIs(1)
	summary.Stop()
	ordertest.Place(s, 1)
	s.AwaitDepth(1, events.SummaryQueue)
	purge(s, events.SummaryQueue)
	s.Up("summary")
	totalIs(2)
	ctl(s, "erase", "--email", "ada@example.com", "--reason", "asked")
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, s.Service("ops").URL+"/api/tail", nil)
	request.SetBasicAuth(stack.OpsUser, stack.OpsPassword)
	tail, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	assert.Equal(t, []any{200, nil}, []any{tail.StatusCode, tail.Body.Close()})
	for _, replica := range s.Replicas() {
		assert.NotRegexp(t, "42501|ACCESS_REFUSED", replica.Log())
	}
}

func TestRollingRestartUnderLoadFailsNoRequest(t *testing.T) {
	s := newSystem(t, "SHUTDOWN_DELAY=3s")
	replicas := []*stack.Service{s.Prepare("order", 0), s.Prepare("order", 1)}
	var ready [2]atomic.Bool
	var placed atomic.Int64
	var running sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	defer func() { stop(); running.Wait() }()
	for i, replica := range replicas {
		require.NoError(t, replica.Start(t.Context()))
		// As a load balancer does, go by the latest probe, keep connections, and never try twice.
		running.Go(func() {
			for loop.Sleep(ctx, 100*time.Millisecond) {
				ready[i].Store(testkit.Do(t, "GET", replica.AdminURL+"/readyz", "").Status == 200)
			}
		})
		for range 2 {
			running.Go(func() {
				for loop.Sleep(ctx, 20*time.Millisecond) {
					if ready[i].Load() {
						answer := testkit.Do(t, "POST", replica.URL+"/orders", ordertest.Body)
						assert.Equal(t, 201, answer.Status, answer.Body)
						placed.Add(1)
					}
				}
			})
		}
	}
	for _, replica := range replicas {
		before := placed.Load()
		testkit.Await(t, "load on both", true, func() bool { return ready[0].Load() && ready[1].Load() && placed.Load() > before+20 })
		replica.Stop()
		require.NoError(t, replica.Start(t.Context()))
	}
	stop()
	running.Wait()
	s.AwaitInt(int(placed.Load()), "order", "SELECT count(published_seq) FROM messaging_outbox")
}
