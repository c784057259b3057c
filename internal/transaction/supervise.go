package transaction

import (
	"cmp"
	"context"
	"errors"
	"time"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/postgres"
)

// Supervision shapes the transaction of a handler or of a job.
type Supervision struct {
	// Timeout bounds each call of the user's code. The commit gets as long again.
	Timeout time.Duration
	// Probe has a second connection watch the transaction, after an earlier run ended in BlameUnknown.
	Probe bool
	// Acquire is as in Options.
	Acquire Acquire
	// Outlive, if set, is a context with a deadline that the user's code has from elsewhere. A statement under that
	// deadline gets Timeout instead.
	Outlive context.Context
}

// Supervised is a transaction in which whatever a user's code does comes back as an error, in bounded time, and from
// which nothing reaches a later transaction.
type Supervised struct {
	*Tx
	supervision Supervision
	guard       *guard.Guard
	// handle is the latest call's.
	handle *Handle
	probe  *postgres.Probe
	// firstCall is when the user's code first ran, or zero.
	firstCall time.Time
	// cancels end the calls' contexts, which their AfterCommit functions may still need.
	cancels []context.CancelFunc
}

// Supervise runs steps in a transaction and commits it, or rolls back if they fail. After a collision it runs them
// again. [BlameOf] says whose fault an error is.
func (db *DB) Supervise(ctx context.Context, supervision Supervision, steps func(*Supervised) error) error {
	return db.retryCollisions(ctx, func() error { return db.superviseOnce(ctx, supervision, steps) })
}

func (db *DB) superviseOnce(ctx context.Context, supervision Supervision, steps func(*Supervised) error) error {
	tx, err := db.openSupervised(ctx, supervision)
	if err != nil {
		return Outage(err)
	}
	defer tx.endContexts()

	err = guard.Many(func(g *guard.Guard) error {
		tx.guard = g
		if err := steps(tx); err != nil {
			return err
		}
		return tx.commit(ctx)
	})
	evidence := tx.close(err)
	if err != nil {
		return evidence.weigh(err)
	}
	tx.announceCommit(ctx)
	return nil
}

func (db *DB) openSupervised(ctx context.Context, supervision Supervision) (*Supervised, error) {
	if supervision.Acquire == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, QueryTimeout)
		defer cancel()
	}
	tx, err := db.Open(ctx, Options{Timeout: supervision.Timeout, Acquire: supervision.Acquire, refusesCommit: true})
	return &Supervised{Tx: tx, supervision: supervision}, err
}

// Call runs the user's code, with the whole timeout and a handle of its own.
func (tx *Supervised) Call(ctx context.Context, f func(context.Context, *Handle) error) error {
	if err := tx.beforeCall(ctx); err != nil {
		return err
	}
	ctx, cancel := guard.WithTimeout(ctx, tx.supervision.Timeout)
	tx.cancels = append(tx.cancels, cancel)

	handle := &Handle{tx: tx.Tx, call: ctx, outlive: tx.supervision.Outlive}
	tx.handle = handle
	err := tx.guard.Call(ctx, func(ctx context.Context) error { return f(ctx, handle) })
	leftInUse := handle.End()
	return cmp.Or(err, leftInUse, context.Cause(ctx))
}

// SinceFirstCall is zero until the user's code has run.
func (tx *Supervised) SinceFirstCall() time.Duration {
	if tx.firstCall.IsZero() {
		return 0
	}
	return time.Since(tx.firstCall)
}

func (tx *Supervised) beforeCall(ctx context.Context) (err error) {
	if !tx.firstCall.IsZero() {
		return nil
	}
	if tx.supervision.Probe {
		ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
		defer cancel()
		if tx.probe, err = postgres.OpenProbe(ctx, tx.db.Pool, tx.NewHandle()); err != nil {
			return err
		}
	}
	tx.firstCall = time.Now()
	return nil
}

// commit is supervised too, since it runs the deferred statements and encodes their arguments.
func (tx *Supervised) commit(ctx context.Context) error {
	ctx, cancel := guard.WithTimeout(ctx, tx.supervision.Timeout)
	defer cancel()
	return tx.guard.Call(ctx, tx.Commit)
}

func (tx *Supervised) close(err error) evidence {
	if callNeverReturned := tx.handle != nil && !tx.handle.Ended(); callNeverReturned {
		_ = tx.handle.End()
	}
	if errors.Is(err, guard.ErrAbandoned) {
		tx.distrusted = true
	}
	tx.Close()
	e := evidence{codeRan: !tx.firstCall.IsZero(), connectionLost: tx.lost}
	if tx.handle != nil && errors.Is(err, context.DeadlineExceeded) {
		e.timeWentOnStatements = time.Duration(tx.handle.waited.Load()) > tx.supervision.Timeout/2
	}
	if tx.probe != nil {
		e.finding = new(tx.probe.Close())
	}
	return e
}

func (tx *Supervised) endContexts() {
	for _, cancel := range tx.cancels {
		cancel()
	}
}
