package postgres_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/postgres"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const db = "app"

func migrate(s *testkit.System, migrations ...string) error {
	files := fstest.MapFS{}
	for i, sql := range append([]string{"CREATE TABLE things (n int)"}, migrations...) {
		files[fmt.Sprintf("%d_step.up.sql", i+1)] = &fstest.MapFile{Data: []byte(sql)}
	}
	return postgres.Migrate(s.T.Context(), s.DatabaseURL(db), postgres.History{Owner: db, Files: files})
}

// start returns a migrated database with short limits of its own, and a function that waits for a line in the log.
func start(t *testing.T) (*testkit.System, func(string)) {
	s := testkit.NewSystemWithoutBroker(t)
	for _, limit := range []string{"lock_timeout", "statement_timeout"} {
		s.Exec(db, fmt.Sprintf("ALTER DATABASE %s SET %s = '1s'", s.DB(db).Config().ConnConfig.Database, limit))
	}
	require.NoError(t, migrate(s))
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	slog.SetDefault(slog.New(slog.NewTextHandler(log, nil)))
	return s, func(text string) {
		testkit.Await(t, text, true, func() bool { logged, _ := os.ReadFile(log.Name()); return strings.Contains(string(logged), text) })
	}
}

func TestMigrationWaitsForALongReaderAndHoldsNobodyUp(t *testing.T) {
	s, awaitLog := start(t)
	reader, err := s.DB(db).Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = reader.Rollback(context.Background()) }()
	_, err = reader.Exec(t.Context(), "SET LOCAL application_name = pg_dump; SELECT FROM things")
	require.NoError(t, err)

	ended := make(chan error)
	go func() { ended <- migrate(s, "ALTER TABLE things ADD COLUMN added text") }()
	awaitLog("(pg_dump) holding things")
	for range 20 {
		s.Exec(db, "SET lock_timeout = 0; SET statement_timeout = 0; INSERT INTO things VALUES (1); SELECT pg_sleep(0.05)")
	}
	require.NoError(t, reader.Rollback(t.Context()))
	require.NoError(t, <-ended)
	assert.Equal(t, 20, s.Int(db, "SELECT count(*) FROM things WHERE added IS NULL"))
}

func TestSecondReplicaWaitsForASlowMigration(t *testing.T) {
	s, awaitLog := start(t)
	ended := make(chan error)
	for range 2 {
		go func() {
			ended <- migrate(s, "INSERT INTO things SELECT 1 FROM pg_sleep(3)", "CREATE INDEX CONCURRENTLY things_n ON things (n)")
		}()
	}
	awaitLog("another replica's migration")
	require.NoError(t, <-ended)
	require.NoError(t, <-ended)
	assert.Equal(t, 1, s.Int(db, "SELECT count(*) FROM things"))
}

func TestFailedConcurrentBuildIsClearedAndBuiltAgain(t *testing.T) {
	s, _ := start(t)
	const build = "-- No two alike.\nCREATE UNIQUE INDEX CONCURRENTLY things_n ON things (n);"
	s.Exec(db, "INSERT INTO things VALUES (1), (1)")
	require.ErrorContains(t, migrate(s, build), "23505")
	s.Exec(db, "DELETE FROM things")
	require.ErrorContains(t, migrate(s, build+"SELECT 1"), "a migration of its own")
	require.NoError(t, migrate(s, build))
	s.Exec(db, "UPDATE app_migrations SET version = 1") // as after a kill before it was recorded
	require.NoError(t, migrate(s, build))
	assert.Equal(t, 1, s.Int(db, "SELECT count(*) FROM pg_index WHERE indrelid = 'things'::regclass AND indisvalid"))
}
