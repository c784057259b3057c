// Package testkit gives each test a database and a virtual host of its own on real servers, and the real
// service binaries to run against them. docs/testing.md is the guide to it.
package testkit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/stack"
)

// shared is what the tests of one package share. It is made on first use and removed by Main.
var shared struct {
	dir       string
	once      sync.Once
	endpoints stack.Endpoints
	superuser *pgxpool.Pool
	templates templates
	stop      func()
	err       error
	builds    sync.Map
}

// Main is the TestMain of a package that uses this kit.
func Main(m *testing.M) {
	var err error
	if shared.dir, err = stack.TempDir("test"); err != nil {
		panic(err)
	}
	shared.stop = func() {}
	code := m.Run()
	if shared.superuser != nil {
		shared.superuser.Close()
	}
	shared.stop()
	_ = os.RemoveAll(shared.dir)
	os.Exit(code)
}

func sharedEndpoints() (stack.Endpoints, error) {
	if shared.dir == "" {
		return stack.Endpoints{}, errors.New("the package needs: func TestMain(m *testing.M) { testkit.Main(m) }")
	}
	shared.once.Do(func() { shared.err = share(context.Background()) })
	return shared.endpoints, shared.err
}

func share(ctx context.Context) (err error) {
	if shared.endpoints, shared.stop, err = Servers(ctx); err != nil {
		return err
	}
	if shared.superuser, err = pgxpool.New(ctx, shared.endpoints.Postgres); err != nil {
		return err
	}
	shared.templates, err = makeTemplates(ctx, shared.endpoints)
	return err
}

// Servers uses servers named by URL, else containers if Docker answers, else private processes. Call stop even
// if it fails.
func Servers(ctx context.Context) (_ stack.Endpoints, stop func(), err error) {
	nothing := func() {}
	m, err := stack.Manifest()
	if err != nil {
		return stack.Endpoints{}, nothing, err
	}
	if os.Getenv("TEST_POSTGRES_URL") != "" {
		endpoints, err := named(m.Mail)
		return endpoints, nothing, err
	}
	if os.Getenv("TEST_SERVERS") != "local" && exec.Command("docker", "info").Run() == nil {
		return startContainers(ctx, m.Mail)
	}
	dir, err := stack.MemoryDir("test")
	if err != nil {
		return stack.Endpoints{}, nothing, err
	}
	remove := func() { _ = os.RemoveAll(dir) }
	servers, err := stack.NewServers(dir, stack.Options{NoMail: !m.Mail, Frugal: true, PostgresSettings: settingsForTests()})
	if err != nil {
		return stack.Endpoints{}, remove, err
	}
	return servers.Endpoints, func() { servers.Discard(); remove() }, servers.Start(ctx)
}

// StartServers starts servers for the tests of several packages, and returns the variables that name them.
// Call stop even if it fails.
func StartServers(ctx context.Context) (env []string, stop func(), err error) {
	e, stop, err := Servers(ctx)
	if err != nil {
		return nil, stop, err
	}
	return []string{
		"TEST_POSTGRES_URL=" + e.Postgres, "TEST_AMQP_URL=" + e.AMQP[0], "TEST_RABBITMQ_HTTP_URL=" + e.Management,
		"TEST_SMTP_URL=" + e.SMTP, "TEST_MAILPIT_URL=" + e.Mailpit,
	}, stop, nil
}

// settingsForTests lets many tests run whole systems at once. These servers are never crashed, so nothing has to reach the disk.
func settingsForTests() []string {
	return []string{
		"max_connections=600", "fsync=off", "full_page_writes=off", "wal_init_zero=off", "wal_level=minimal", "max_wal_senders=0",
		"shared_preload_libraries=plpgsql",   // which each of thousands of connections would otherwise load
		"track_counts=off", "autovacuum=off", // which would visit each of hundreds of databases that live for seconds
	}
}

func named(mail bool) (_ stack.Endpoints, err error) {
	get := func(name string) string {
		if os.Getenv(name) == "" {
			err = errors.Join(err, fmt.Errorf("TEST_POSTGRES_URL is set, so %s must be too", name))
		}
		return strings.TrimSuffix(os.Getenv(name), "/")
	}
	endpoints := stack.Endpoints{
		Postgres: get("TEST_POSTGRES_URL"), AMQP: []string{get("TEST_AMQP_URL")}, Management: get("TEST_RABBITMQ_HTTP_URL"),
	}
	if mail {
		endpoints.SMTP, endpoints.Mailpit = get("TEST_SMTP_URL"), get("TEST_MAILPIT_URL")
	}
	return endpoints, err
}

// PrivateServers starts servers for one test, which may kill them. They are always local processes.
func PrivateServers(t testing.TB, options stack.Options) *stack.Servers {
	servers := NewServers(t, options)
	require.NoError(t, servers.Start(t.Context()))
	return servers
}

// NewServers is PrivateServers for a test that configures them further before it starts them.
func NewServers(t testing.TB, options stack.Options) *stack.Servers {
	servers, err := stack.NewServers(TempDir(t), options)
	require.NoError(t, err)
	t.Cleanup(servers.Discard)
	return servers
}

// TempDir is like t.TempDir, but open to the account that PostgreSQL runs under.
func TempDir(t testing.TB) string {
	dir, err := stack.TempDir("test")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
