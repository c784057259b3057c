package transaction

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/postgres"
)

// opening returns a new batch, with the statements that begin the transaction unless those have been sent.
func (t *Tx) opening() *pgx.Batch {
	batch := &pgx.Batch{}
	if t.begun {
		return batch
	}
	t.begun = true
	batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	idleLimit := max(cmp.Or(t.options.Timeout, t.db.Timeout), QueryTimeout) + IdleMargin
	batch.Queue(fmt.Sprint("SET LOCAL idle_in_transaction_session_timeout = ", min(idleLimit.Milliseconds(), math.MaxInt32)))
	if t.options.refusesCommit {
		batch.Queue(commitTrap + t.db.RefuseCommit + "()")
	}
	return batch
}

func (t *Tx) heldBack() []statement {
	t.queueing.Lock()
	defer t.queueing.Unlock()
	return slices.Clip(t.queued)
}

func (t *Tx) dequeue() []statement {
	t.queueing.Lock()
	defer t.queueing.Unlock()
	queued := t.queued
	t.queued = nil
	return queued
}

// takeQueued returns the held-back statements as a batch, for the caller to add to and send. It first sends, in their
// order, all up to the last that stands alone.
func (t *Tx) takeQueued(ctx context.Context) (*pgx.Batch, error) {
	if err := cmp.Or(t.usable(), ctx.Err()); err != nil { // as in pgx, a call that comes too late harms nothing
		return nil, err
	}
	if err := t.connect(ctx); err != nil {
		return nil, err
	}
	statements := t.dequeue()
	t.use.note(worstOf(statements))
	for at := firstAlone(statements); at >= 0; at = firstAlone(statements) {
		if t.failed = t.sendAlone(ctx, statements[:at], statements[at]); t.failed != nil {
			return nil, t.failed
		}
		statements = statements[at+1:]
	}
	batch := t.opening()
	queue(batch, statements)
	return batch, nil
}

func (t *Tx) sendAlone(ctx context.Context, before []statement, s statement) error {
	batch := t.opening()
	queue(batch, before)
	if err := t.send(ctx, batch); err != nil {
		return err
	}
	if err := t.noteUse(ctx, s); err != nil {
		return err
	}
	if err := s.answered(t.conn.Exec(ctx, s.sql, s.args...)); err != nil {
		return err
	}
	return t.usable()
}

func (t *Tx) send(ctx context.Context, batch *pgx.Batch) error {
	if batch.Len() == 0 {
		return nil
	}
	if t.options.refusesCommit {
		batch.Queue(checkSeal)
	}
	return t.conn.SendBatch(ctx, batch).Close()
}

// flush sends whatever is held back.
func (t *Tx) flush(ctx context.Context) error {
	batch, err := t.takeQueued(ctx)
	if err != nil {
		return err
	}
	t.failed = t.send(ctx, batch)
	return t.failed
}

// makeWayFor is called before the user's code uses the connection itself, with the statements that it will run if those are known.
func (t *Tx) makeWayFor(ctx context.Context, statements ...statement) error {
	if err := t.flush(ctx); err != nil {
		return err
	}
	if unknown := len(statements) == 0; unknown {
		t.use.note(standsAlone)
	}
	for _, s := range statements {
		if err := t.noteUse(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// canOpenWith reports whether the user's statement can travel with the BEGIN, and with the library's statements that
// were held back. That saves a round trip, wherever pgx treats it in a batch as it would alone.
func (t *Tx) canOpenWith(s statement) bool {
	prepares := t.db.poolConfig.ConnConfig.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement
	return !t.begun && prepares && s.nature != standsAlone && worstOf(t.heldBack()) == ofLibrary
}

// sendWithQueued sends s after whatever is held back, and returns results in which its own is next.
func (t *Tx) sendWithQueued(ctx context.Context, s statement) pgx.BatchResults {
	batch, err := t.takeQueued(ctx)
	if err != nil {
		return postgres.FailedBatch{Cause: err}
	}
	t.use.note(s.nature)
	heldBack := slices.Clone(batch.QueuedQueries)
	batch.Queue(s.sql, s.args...)
	results := t.conn.SendBatch(ctx, batch)
	for _, queued := range heldBack {
		if t.failed = readAnswer(results, queued); t.failed != nil {
			_ = results.Close()
			return postgres.FailedBatch{Cause: t.failed}
		}
	}
	return results
}

func readAnswer(results pgx.BatchResults, queued *pgx.QueuedQuery) error {
	if queued.Fn != nil {
		return queued.Fn(results)
	}
	_, err := results.Exec()
	return err
}
