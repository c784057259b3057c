package testkit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/stack"
)

// PgBouncer puts a pooler in transaction mode in front of one database for the length of the test, and returns its URL.
// It runs connectQuery, unless that is empty, on each of its connections to the server.
func PgBouncer(t testing.TB, databaseURL, connectQuery string) string {
	path, err := stack.Find("pgbouncer")
	require.NoError(t, err)
	server, err := pgx.ParseConfig(databaseURL)
	require.NoError(t, err)
	var ports stack.Ports
	defer ports.Release()
	port, dir := ports.Next(), TempDir(t)
	bouncer := &stack.Process{Name: "pgbouncer", Path: path, LogFile: filepath.Join(dir, "pgbouncer.log")}
	home, err := bouncer.Home(filepath.Join(dir, "pgbouncer"))
	require.NoError(t, err)

	database := fmt.Sprintf("%s = host=%s port=%d user=%s password=%s", server.Database, server.Host, server.Port, server.User, server.Password)
	if connectQuery != "" {
		database += " connect_query='" + strings.ReplaceAll(connectQuery, "'", "''") + "'"
	}
	const config = "[databases]\n%s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\nunix_socket_dir =\n" +
		"auth_type = any\npool_mode = transaction\ndefault_pool_size = 4\n"
	bouncer.Args = []string{filepath.Join(home, "pgbouncer.ini")}
	require.NoError(t, os.WriteFile(bouncer.Args[0], fmt.Appendf(nil, config, database, port), 0o644))
	require.NoError(t, bouncer.Launch())
	t.Cleanup(bouncer.Kill)
	return fmt.Sprintf("postgres://any@%s/%s?sslmode=disable&default_query_exec_mode=cache_describe", stack.Addr(port), server.Database)
}
