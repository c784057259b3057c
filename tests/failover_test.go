//go:build faults

package tests

import (
	"net/url"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
)

// pipe runs a script that finds PostgreSQL's programs in $0.
func pipe(t *testing.T, script string, args ...string) {
	postgres, err := stack.Find("postgres")
	require.NoError(t, err)
	postgres, _ = filepath.EvalSymlinks(postgres)
	output, err := exec.Command("bash", append([]string{"-o", "pipefail", "-c", script, filepath.Dir(postgres)}, args...)...).CombinedOutput()
	require.NoError(t, err, string(output))
}

func TestWritesResumeWhenTheOldPrimaryStaysUpReadOnly(t *testing.T) {
	servers, s := ownServers(t, stack.Options{})
	promoted := testkit.NewSystem(t)
	s.Name = promoted.Name  // so that both servers know one login
	promoted.Template = nil // so that the dump makes every table
	promoted.DB("order")
	both, _ := url.Parse(s.DatabaseURL("order"))
	next, _ := url.Parse(promoted.DatabaseURL("order"))
	both.Host += "," + next.Host
	order := s.Prepare("order", 0, "DATABASE_URL="+both.String())
	s.Up("order")
	ordertest.Place(s, 3)

	pipe(t, `"$0/pg_dump" --no-owner --no-acl "$1" | "$0/psql" -v ON_ERROR_STOP=1 "$2"`, s.DatabaseURL("order"), next.String())
	old, err := pgx.Connect(t.Context(), servers.Postgres.URL)
	require.NoError(t, err)
	defer func() { _ = old.Close(t.Context()) }()
	for _, statement := range []string{"ALTER SYSTEM SET default_transaction_read_only = on", "SELECT pg_reload_conf()"} {
		_, err := old.Exec(t.Context(), statement)
		require.NoError(t, err)
	}
	testkit.Await(t, "orders on the new primary", true, func() bool {
		assert.Contains(t, []int{201, 503}, ordertest.Do(t, "POST", order.URL+"/orders", ordertest.Body).Status)
		return promoted.Int("order", "SELECT count(published_seq) FROM messaging_outbox") > 5
	})
	ordertest.Place(s, 20)
}
