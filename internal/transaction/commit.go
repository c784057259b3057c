package transaction

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/orderflow/internal/postgres"
)

// commitPatience is how long a commit goes on after its caller has left, before the server is asked to stop it.
const commitPatience = 10 * time.Second

var errIgnored = errors.New("the transaction was rolled back: a statement failed and its error was ignored")

// Commit sends whatever is held back, and commits in the same round trip. It returns what the server said, whatever
// becomes of ctx once the commit has been sent.
func (t *Tx) Commit(ctx context.Context) error {
	if !t.inUse.TryLock() {
		return errShared
	}
	defer t.inUse.Unlock()
	if err := t.usable(); err != nil {
		return err
	}
	defer func() { t.failed = ErrFinished }()
	if err := ctx.Err(); err != nil {
		return err
	}
	statements := t.heldBack()
	if !t.begun && len(statements) == 0 {
		return nil
	}
	if mayShare := t.conn == nil && worstOf(statements) <= changesRows; mayShare {
		if err := t.db.sharer.commit(ctx, member{statements: statements, claims: t.pendingClaims()}); !errors.Is(err, errGoAlone) {
			return err
		}
	}
	batch, err := t.takeQueued(ctx)
	if err != nil {
		return err
	}
	if t.status() == statusFailed {
		return errIgnored
	}
	return t.sendCommit(ctx, batch, t.pendingClaims())
}

// sendCommit ends the batch with COMMIT, and with the statements that put the session back. They share a round trip,
// which also keeps a pooler on the same server connection.
func (t *Tx) sendCommit(ctx context.Context, batch *pgx.Batch, claims []Claim) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	committed := false
	if ended := t.queueClaim(batch, claims); ended != nil {
		defer func() { ended(committed) }() // even if encoding an argument panics
	}
	if t.options.refusesCommit {
		batch.Queue(unseal)
	}
	batch.Queue("COMMIT").Exec(func(pgconn.CommandTag) error {
		committed = true
		return nil
	})
	if t.use.needsReset() {
		t.session.QueueReset(batch)
	}
	err := t.awaitAnswer(ctx, batch)
	if err == nil {
		t.use.worst = ofLibrary
	}
	if committed {
		return nil
	}
	return err
}

// awaitAnswer sends a batch that commits. pgx would close the connection when ctx ends, and then nobody would know what
// the server did. So the server is asked to stop instead, and its answer says whether that came in time.
func (t *Tx) awaitAnswer(ctx context.Context, batch *pgx.Batch) error {
	waiting, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	interrupted := make(chan bool, 1)
	conn := t.conn.PgConn()
	stopWatching := context.AfterFunc(ctx, func() {
		defer giveUp()
		pastDeadline := errors.Is(ctx.Err(), context.DeadlineExceeded)
		if !pastDeadline && endsWithin(waiting, commitPatience) {
			interrupted <- false
			return
		}
		interrupted <- true
		asking, cancel := context.WithTimeout(waiting, closeTimeout)
		defer cancel()
		_ = conn.CancelRequest(asking)
		<-asking.Done()
	})

	err := t.conn.SendBatch(waiting, batch).Close()
	unanswered := waiting.Err() != nil
	giveUp()
	if stopWatching() || !<-interrupted {
		return err
	}
	t.use.spoiled = true // the request to stop could still reach a later statement
	switch {
	case err == nil:
		return nil
	case unanswered:
		return fmt.Errorf("%w: the commit got no answer: %w", postgres.ErrUnavailable, context.Cause(ctx))
	}
	return fmt.Errorf("%w: %w", context.Cause(ctx), err)
}

func endsWithin(ctx context.Context, limit time.Duration) bool {
	select {
	case <-ctx.Done():
		return true
	case <-time.After(limit):
		return false
	}
}
