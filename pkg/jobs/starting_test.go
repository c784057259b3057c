package jobs_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/jobs"
)

// statements records the SQL that a pool's connections run.
type statements struct {
	mu  sync.Mutex
	sql strings.Builder
}

func (s *statements) TraceQueryStart(ctx context.Context, _ *pgx.Conn, query pgx.TraceQueryStartData) context.Context {
	s.record(query.SQL)
	return ctx
}

func (s *statements) TraceBatchQuery(_ context.Context, _ *pgx.Conn, query pgx.TraceBatchQueryData) {
	s.record(query.SQL)
}

func (*statements) TraceBatchStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceBatchStartData) context.Context {
	return ctx
}
func (*statements) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}
func (*statements) TraceBatchEnd(context.Context, *pgx.Conn, pgx.TraceBatchEndData) {}

func (s *statements) record(sql string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sql.WriteString(sql)
}

// count takes the name that sqlc knows a query by.
func (s *statements) count(query string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Count(s.sql.String(), "-- name: "+query+" ")
}

func TestRunnerClaimsNothingUntilAJobIsDue(t *testing.T) {
	r, sent := newRig(t), &statements{}
	config, err := pgxpool.ParseConfig(r.databaseURL)
	require.NoError(t, err)
	config.ConnConfig.Tracer = sent
	r.replicaOn(config, jobs.Do(finish))

	testkit.Await(t, "a second look for due jobs", true, func() bool { return sent.count("Outlook") >= 2 })
	assert.Zero(t, sent.count("Claim"))
	assert.Zero(t, sent.count("StartNextRuns"))

	r.replica().add("from another replica")
	r.AwaitInt(1, db, effects)
	assert.Positive(t, sent.count("Claim"))
}
