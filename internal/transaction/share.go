package transaction

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/postgres"
)

const (
	// commitsAtOnce lets one group be sent while another waits for the disk. More would only make the groups smaller.
	commitsAtOnce = 2
	maxMembers    = 64
	maxGroupBytes = 1 << 20
	groupTimeout  = 10 * time.Second
	// A member that has to wait ends its group, and then waits alone.
	limitLockWait  = "SET LOCAL lock_timeout = 100"
	limitStatement = "SET LOCAL statement_timeout = 2000"

	seenKey = "messaging: shared statements"
	maxSeen = 256
)

// errGoAlone means that nothing of a member has committed.
var errGoAlone = errors.New("the shared commit failed")

// sharer commits together the transactions that are nothing but held-back statements. Nobody waits for company:
// a group is whoever came while the commits before it were under way.
type sharer struct {
	db *DB

	mu      sync.Mutex
	waiting []member
	running int
}

type member struct {
	statements []statement
	claims     []Claim
	result     chan error
}

func (s *sharer) commit(ctx context.Context, m member) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	m.result = make(chan error, 1)
	s.mu.Lock()
	s.waiting = append(s.waiting, m)
	if s.running < commitsAtOnce {
		s.running++
		go s.run()
	}
	s.mu.Unlock()
	select {
	case err := <-m.result:
		return err
	case <-ctx.Done():
	}
	if s.withdraw(m) {
		return ctx.Err()
	}
	return <-m.result // its group is reading its arguments, and may well commit
}

// withdraw reports whether m was still waiting for a group.
func (s *sharer) withdraw(m member) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.waiting)
	s.waiting = slices.DeleteFunc(s.waiting, func(other member) bool { return other.result == m.result })
	return len(s.waiting) < before
}

func (s *sharer) run() {
	runtime.Gosched() // so that goroutines which woke together commit together
	for group := s.nextGroup(); group != nil; group = s.nextGroup() {
		err := s.commitGroup(group)
		for _, m := range group {
			m.result <- err
		}
	}
}

// nextGroup returns nil, and ends the caller's turn, if nobody is waiting.
func (s *sharer) nextGroup() (group []member) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for size := 0; len(s.waiting) > 0 && len(group) < maxMembers && size < maxGroupBytes; {
		m := s.waiting[0]
		s.waiting[0], s.waiting = member{}, s.waiting[1:]
		group, size = append(group, m), size+m.size()
	}
	if group == nil {
		s.running--
	}
	return group
}

func (m member) size() (bytes int) {
	for _, statement := range m.statements {
		for _, argument := range statement.args {
			if body, ok := argument.([]byte); ok {
				bytes += len(body)
			}
		}
	}
	return bytes
}

func (s *sharer) commitGroup(group []member) error {
	ctx, cancel := context.WithTimeout(context.Background(), groupTimeout)
	defer cancel()
	tx, err := s.db.Open(ctx, Options{Timeout: groupTimeout, refusesCommit: len(group) > 1})
	if err != nil {
		return err
	}
	err = guard.Run(ctx, func(ctx context.Context) error { return tx.sendGroup(ctx, group) })
	if guard.Aborted(err) { // encoding an argument runs the user's code
		tx.distrusted = true
	}
	tx.Close()
	if err == nil {
		return nil
	}
	// pgx drops the connection over an argument that it cannot encode, before it has sent the COMMIT.
	neverSent := errors.As(err, new(pgx.ErrPreprocessingBatch))
	answerLost := tx.lost || errors.Is(err, guard.ErrAbandoned)
	if answerLost && !neverSent {
		return fmt.Errorf("%w: %w", postgres.ErrUnavailable, err)
	}
	return errGoAlone
}

// sendGroup sends each member's statements whole, after those of the member before.
func (t *Tx) sendGroup(ctx context.Context, group []member) error {
	var statements []statement
	var claims []Claim
	for _, m := range group {
		statements, claims = append(statements, m.statements...), append(claims, m.claims...)
	}
	batch := t.opening()
	batch.Queue(limitLockWait)
	batch.Queue(limitStatement)
	// pgx prepares new statements ahead of their batch, and that can wait for a lock too.
	if t.noteNew(statements) {
		if err := t.conn.SendBatch(ctx, batch).Close(); err != nil {
			return err
		}
		batch = &pgx.Batch{}
	}
	queue(batch, statements)
	t.use.note(worstOf(statements))
	err := t.sendCommit(ctx, batch, claims)
	if err != nil {
		delete(t.conn.PgConn().CustomData(), seenKey) // pgx forgets the statements of a batch that fails
	}
	return err
}

// noteNew reports whether the connection has not had some of these before.
func (t *Tx) noteNew(statements []statement) (anyNew bool) {
	data := t.conn.PgConn().CustomData()
	seen, _ := data[seenKey].(map[string]bool)
	if seen == nil || len(seen) > maxSeen {
		seen = map[string]bool{}
		data[seenKey] = seen
	}
	for _, statement := range statements {
		anyNew = anyNew || !seen[statement.sql]
		seen[statement.sql] = true
	}
	return anyNew
}
