package transaction_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/transaction"
)

// tests/commitpath compares generated programs with plain pgx. These tests state each rule by itself.

func TestMain(m *testing.M) { testkit.Main(m) }

const (
	app   = "app"
	write = "INSERT INTO notes (word) VALUES ($1)"
)

type rig struct {
	*testkit.System
	db *transaction.DB
}

func newRig(t *testing.T) rig {
	t.Parallel()
	s := testkit.NewSystemWithoutBroker(t)
	s.Exec(app, "CREATE TABLE notes (n serial, word text UNIQUE)")
	return rig{s, transaction.NewDB(s.DB(app), transaction.Config{Log: slog.New(slog.DiscardHandler), Timeout: time.Minute})}
}

func (r rig) notes() (words string) {
	require.NoError(r.T, r.DB(app).QueryRow(r.T.Context(), "SELECT coalesce(string_agg(word, ' ' ORDER BY n), '') FROM notes").Scan(&words))
	return words
}

func errorOf(_ pgconn.CommandTag, err error) error { return err }

func TestStatementsArriveInTheOrderWritten(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	require.NoError(t, r.db.Run(ctx, transaction.Options{Shared: true}, func(h *transaction.Handle) error {
		return errors.Join(
			errorOf(h.Own().Exec(ctx, write, "library")),
			errorOf(h.Defer(ctx, write, []any{"deferred"}, nil)),
			errorOf(h.Defer(ctx, "SAVEPOINT s", nil, nil)),
			errorOf(h.Own().Exec(ctx, write, "undone")),
			errorOf(h.Exec(ctx, "ROLLBACK TO s")),
			errorOf(h.Exec(ctx, write, "direct")),
			errorOf(h.Own().Exec(ctx, write, "last")),
		)
	}))
	assert.Equal(t, "library deferred direct last", r.notes())
}

func TestIgnoredFailureCommitsNothingAndAnnouncesNothing(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	err := r.db.Run(ctx, transaction.Options{}, func(h *transaction.Handle) error {
		h.AfterCommit(func() { t.Error("announced") })
		_, _ = h.Exec(ctx, write, "twice")
		_, _ = h.Exec(ctx, write, "twice")
		return nil
	})
	assert.ErrorContains(t, err, "its error was ignored")
	assert.Empty(t, r.notes())
}

func TestCommitThatHasBeenSentIsSeenToItsEnd(t *testing.T) {
	r := newRig(t)
	rival, err := r.DB(app).Begin(t.Context())
	require.NoError(t, err)
	require.NoError(t, errorOf(rival.Exec(t.Context(), write, "contested")))

	ctx, leave := context.WithCancel(t.Context())
	result := make(chan error)
	go func() {
		result <- r.db.Run(ctx, transaction.Options{}, func(h *transaction.Handle) error {
			return errorOf(h.Defer(ctx, write, []any{"contested"}, nil))
		})
	}()
	r.AwaitInt(1, app, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")
	leave()
	require.NoError(t, rival.Rollback(t.Context()))

	assert.NoError(t, <-result)
	assert.Equal(t, "contested", r.notes())
}

func TestHandleIsUselessOnceItsTransactionHasEnded(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	var kept *transaction.Handle
	require.NoError(t, r.db.Run(ctx, transaction.Options{}, func(h *transaction.Handle) error {
		kept = h
		return nil
	}))
	assert.ErrorIs(t, errorOf(kept.Exec(ctx, write, "late")), transaction.ErrFinished)
	assert.ErrorIs(t, errorOf(kept.Defer(ctx, write, []any{"later"}, nil)), transaction.ErrFinished)
	assert.Empty(t, r.notes())
}

func TestCollisionRunsTheFunctionAgainAndAnnouncesOnce(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	runs, announced := 0, 0
	require.NoError(t, r.db.Run(ctx, transaction.Options{}, func(h *transaction.Handle) error {
		h.AfterCommit(func() { announced++ })
		err := errorOf(h.Exec(ctx, write, "once"))
		if runs++; runs == 1 {
			return errorOf(h.Exec(ctx, "DO $$ BEGIN RAISE deadlock_detected; END $$"))
		}
		return err
	}))
	assert.Equal(t, []int{2, 1}, []int{runs, announced})
	assert.Equal(t, "once", r.notes())
}
