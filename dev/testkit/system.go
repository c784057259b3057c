package testkit

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/proxy"
	"example.com/orderflow/dev/stack"
)

const (
	// Patience is how long a test waits for a condition. It is not a measure of speed.
	Patience = 90 * time.Second
	// The wait between polls is a tenth of the wait so far, within these bounds.
	shortestPoll, longestPoll = 25 * time.Millisecond, 500 * time.Millisecond
)

// System is one test's databases, virtual host and services.
type System struct {
	*stack.System
	T     testing.TB
	pools map[string]*pgxpool.Pool
}

// NewSystem makes a system on the package's servers. Each of env is a NAME=value for every service. Its databases
// start with the library's own tables. For empty ones, clear Template before the first is made.
func NewSystem(t testing.TB, env ...string) *System {
	s := NewSystemWithoutBroker(t, env...)
	s.addVHost()
	return s
}

// NewSystemWithoutBroker is NewSystem without the virtual host, for a test that needs only databases.
func NewSystemWithoutBroker(t testing.TB, env ...string) *System {
	endpoints, err := sharedEndpoints()
	require.NoError(t, err)
	s := newSystem(t, endpoints, env)
	s.Template, s.Superuser = shared.templates.of, shared.superuser
	s.Env = append([]string{"DATABASE_STORAGE_IS_DURABLE=true"}, s.Env...) // or each service would warn that fsync is off
	t.Cleanup(func() {
		s.close()
		var services []string
		for service := range s.pools {
			services = append(services, service)
		}
		assert.NoError(t, s.Drop(context.Background(), services...))
	})
	return s
}

// NewSystemOn makes a system on servers of the test's own.
func NewSystemOn(t testing.TB, endpoints stack.Endpoints, env ...string) *System {
	s := newSystem(t, endpoints, env)
	s.addVHost()
	return s
}

func (s *System) addVHost() {
	s.VHost = s.Name
	require.NoError(s.T, s.Provision(s.T.Context()))
}

func newSystem(t testing.TB, endpoints stack.Endpoints, env []string) *System {
	m, err := stack.Manifest()
	require.NoError(t, err)
	s := &System{T: t, pools: map[string]*pgxpool.Pool{}, System: &stack.System{
		Endpoints: endpoints, Name: uniqueName(), Programs: m.Services, Bin: binFolder(), Logs: t.TempDir(),
		Env: append([]string{RaceSetting}, env...),
	}}
	t.Cleanup(func() {
		s.close()
		for _, replica := range s.Replicas() {
			assert.NotContains(t, replica.Log(), "DATA RACE")
			if t.Failed() && replica.Log() != "" {
				t.Logf("the log of %s ends:\n%s", replica.Name, replica.LogTail())
			}
		}
	})
	return s
}

func uniqueName() string { return "test_" + strings.ToLower(rand.Text()[:10]) }

func (s *System) close() {
	s.Stop()
	for _, pool := range s.pools {
		pool.Close()
	}
}

// DB returns a pool on a service's database, which it creates on first use.
func (s *System) DB(service string) *pgxpool.Pool {
	if s.pools[service] == nil {
		require.NoError(s.T, s.Provision(s.T.Context(), service))
		pool, err := pgxpool.New(context.Background(), s.DatabaseURL(service))
		require.NoError(s.T, err)
		s.pools[service] = pool
	}
	return s.pools[service]
}

// Prepare builds a replica and creates its database, and adds env to its settings.
func (s *System) Prepare(service string, index int, env ...string) *stack.Service {
	Binary(s.T, service)
	replica := s.Replica(service, index)
	replica.Env = append(replica.Env, env...)
	if s.Program(service).Standalone {
		return replica
	}
	s.DB(service)
	return replica
}

// Up starts services, or starts them again, and waits until they are ready.
func (s *System) Up(services ...string) {
	s.T.Helper()
	for _, service := range services {
		s.Prepare(service, 0)
	}
	require.NoError(s.T, s.Start(s.T.Context(), services...))
}

// Backup copies a service's database.
func (s *System) Backup(service string) {
	require.NoError(s.T, s.System.Backup(s.T.Context(), service))
	s.DB(service).Reset()
}

// Restore puts that copy back.
func (s *System) Restore(service string) {
	require.NoError(s.T, s.System.Restore(s.T.Context(), service))
	s.DB(service).Reset()
}

// Exec runs SQL in a service's database.
func (s *System) Exec(service, sql string, args ...any) {
	s.T.Helper()
	_, err := s.DB(service).Exec(s.T.Context(), sql, args...)
	require.NoError(s.T, err)
}

// Int runs a query for one number.
func (s *System) Int(service, sql string, args ...any) (n int) {
	s.T.Helper()
	require.NoError(s.T, s.DB(service).QueryRow(s.T.Context(), sql, args...).Scan(&n))
	return n
}

// Text runs a query for one string.
func (s *System) Text(service, sql string, args ...any) (text string) {
	s.T.Helper()
	require.NoError(s.T, s.DB(service).QueryRow(s.T.Context(), sql, args...).Scan(&text))
	return text
}

// AwaitInt waits until a query for one number gives want.
func (s *System) AwaitInt(want int, service, sql string, args ...any) {
	s.T.Helper()
	Await(s.T, sql, want, func() int {
		n := -1 // while the server is restarting, or the table is not there yet
		_ = s.DB(service).QueryRow(s.T.Context(), sql, args...).Scan(&n)
		return n
	})
}

// Await polls until get returns want.
func Await[T comparable](t testing.TB, what string, want T, get func() T) {
	t.Helper()
	var last T
	for began, moved := time.Now(), time.Now(); ; time.Sleep(min(max(time.Since(began)/10, shortestPoll), longestPoll)) {
		got := get()
		if got == want {
			return
		}
		if got != last {
			last, moved = got, time.Now()
		}
		// On a busy machine, a value that is still on its way gets longer.
		if time.Since(moved) > Patience || time.Since(began) > 3*Patience {
			t.Fatalf("%s: still %v, want %v", what, got, want)
		}
	}
}

// Proxy puts a proxy in front of a server for the length of the test.
func Proxy(t testing.TB, target string) *proxy.Proxy {
	p, err := proxy.New(target)
	require.NoError(t, err)
	t.Cleanup(p.Close)
	return p
}
