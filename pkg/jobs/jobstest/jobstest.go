// Package jobstest runs jobs and schedules by a clock that a test moves. The runner, its transactions and the database are
// the real ones.
package jobstest

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/internal/payload"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/jobs/internal/inspect"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/messaging"
)

// Harness is a runner that does nothing until the test says so.
type Harness struct {
	// Runner takes the kinds and the schedules under test.
	Runner *jobs.Runner
	pool   *pgxpool.Pool
	now    time.Time
}

// New migrates the jobs' tables, and stops the database's clock at start. From then on now() in that database, and in the
// defaults of the tables that it has, gives the harness's time. So give each test a database of its own, and migrate your own
// tables first. The bus may be that of a messagingtest.Harness. A second harness on the same database, with a later start,
// acts as a restart after some time away.
func New(ctx context.Context, pool *pgxpool.Pool, bus *messaging.Bus, start time.Time) (*Harness, error) {
	if err := jobs.Migrate(ctx, pool.Config().ConnString()); err != nil {
		return nil, err
	}
	if err := installClock(ctx, pool); err != nil {
		return nil, fmt.Errorf("jobstest: take over the database's clock: %w", err)
	}
	h := &Harness{Runner: jobs.New(pool, bus, jobs.Config{Logger: slog.New(slog.DiscardHandler)}), pool: pool}
	return h, h.setClock(ctx, start)
}

// Now is the time on the clock.
func (h *Harness) Now() time.Time { return h.now }

// RunDue carries out every job that is due, without moving the clock.
func (h *Harness) RunDue(ctx context.Context) error { return h.Runner.RunDue(ctx) }

// Advance moves the clock on. It stops at each moment when a job, a retry or a schedule falls due, and runs what is due then.
func (h *Harness) Advance(ctx context.Context, by time.Duration) error {
	end := h.now.Add(by).Truncate(time.Microsecond)
	for {
		if err := h.RunDue(ctx); err != nil || !h.now.Before(end) {
			return err
		}
		next, err := store.New(h.pool).NextMoment(ctx, end)
		if err != nil {
			return err
		}
		if err := h.setClock(ctx, next); err != nil {
			return err
		}
	}
}

// Entry is a job that has not ended.
type Entry[T jobs.Job] struct {
	Job                  T
	ID, Key, Destination string
	// Due is when it will next be tried, if it is waiting.
	Due time.Time
	jobs.Status
}

// Pending lists the jobs of T's kind that have not ended, parked ones included, in the order in which they are due.
func Pending[T jobs.Job](ctx context.Context, h *Harness) ([]Entry[T], error) {
	var job T
	rows, err := store.New(h.pool).ListUnended(ctx, job.JobKind())
	if err != nil {
		return nil, err
	}
	entries := make([]Entry[T], len(rows))
	for i, row := range rows {
		entries[i] = Entry[T]{
			ID: row.ID.String(), Key: row.Key, Destination: row.Destination, Due: row.DueAt.In(h.now.Location()),
			Status: jobs.Status{State: jobs.State(inspect.PublicState(row.State, row.Standing)), Attempts: int(row.Attempts), LastError: row.LastError},
		}
		if err := payload.Decode(row.Args, &entries[i].Job); err != nil {
			return nil, fmt.Errorf("decode job %s: %w", row.ID, err)
		}
	}
	return entries, nil
}
