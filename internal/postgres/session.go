package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/internal/postgres/internal/store"
)

const (
	sessionKey = "orderflow: session"
	// maxSettings bounds the settings that one connection watches. The server has about 250 of its own.
	maxSettings = 2000
)

// Session is a connection as its pool and its pooler set it up, and knows how to make it so again.
//
// Most connections have nothing but what they started with, and the server can reset those by itself. Where a pool's hook
// or a pooler may have added to that, a reset would undo their work. There each setting is compared with what it was.
type Session struct {
	// resets are the statements by which PostgreSQL defines DISCARD ALL, less those that would drop something of the
	// pool's, or pgx's prepared statements.
	resets []string
	// settings is empty where the server can reset them.
	settings     store.RestoreSettingsParams
	holdsObjects bool
}

// SessionOf studies a connection the first time that it is seen, which must be outside any transaction.
func SessionOf(ctx context.Context, conn *pgx.Conn, pool *pgxpool.Config) (*Session, error) {
	data := conn.PgConn().CustomData()
	if known, ok := data[sessionKey].(*Session); ok {
		return known, nil
	}
	queries := store.New(conn)
	backend, err := queries.Backend(ctx)
	if err != nil {
		return nil, err
	}
	session := &Session{resets: []string{
		"CLOSE ALL", "SET SESSION AUTHORIZATION DEFAULT", "RESET ROLE", "RESET ALL", "UNLISTEN *", unlockAll, "DISCARD TEMP", "DISCARD SEQUENCES",
	}}
	if behindPooler := uint32(backend) != conn.PgConn().PID(); behindPooler || hasHooks(pool) {
		if session, err = studySetUp(ctx, queries); err != nil {
			return nil, err
		}
	}
	data[sessionKey] = session
	return session, nil
}

const unlockAll = "SELECT pg_catalog.pg_advisory_unlock_all()"

func hasHooks(pool *pgxpool.Config) bool {
	onConnect := pool.AfterConnect != nil || pool.ConnConfig.AfterConnect != nil
	return onConnect || pool.PrepareConn != nil || pool.BeforeAcquire != nil //nolint:staticcheck // pools still use it
}

func studySetUp(ctx context.Context, queries *store.Queries) (*Session, error) {
	found, err := queries.DescribeSession(ctx)
	if err != nil {
		return nil, err
	}
	s := &Session{resets: []string{"DISCARD SEQUENCES"}}
	s.resetUnless(found.HasCursors, "CLOSE ALL")
	s.resetUnless(found.Listens, "UNLISTEN *")
	s.resetUnless(found.HasLocks, unlockAll)
	s.resetUnless(found.HasTables, "DISCARD TEMP")

	settings, err := queries.ListSettings(ctx)
	for _, setting := range settings {
		s.remember(setting.Name, setting.Value, setting.Explicit)
	}
	return s, err
}

func (s *Session) resetUnless(held bool, reset string) {
	if held {
		s.holdsObjects = true
	} else {
		s.resets = append(s.resets, reset)
	}
}

func (s *Session) remember(name, value string, explicit bool) {
	if !slices.Contains(s.settings.Names, name) {
		s.settings.Names = append(s.settings.Names, name)
		s.settings.Settings = append(s.settings.Settings, value)
		s.settings.Explicit = append(s.settings.Explicit, explicit)
	}
}

// IsSetUp reports that a hook or a pooler may have changed the connection's settings.
func (s *Session) IsSetUp() bool { return len(s.settings.Names) > 0 }

// HoldsObjects reports that they have left a cursor, a channel, a lock or a temporary table, which a reset passes over.
func (s *Session) HoldsObjects() bool { return s.holdsObjects }

// IsOverfull reports that the connection watches so many settings that a new one would be cheaper.
func (s *Session) IsOverfull() bool { return len(s.settings.Names) > maxSettings }

// Watch notes the values of custom settings that are about to be changed, unless it knows them already.
func (s *Session) Watch(ctx context.Context, conn *pgx.Conn, names []string) error {
	unknown := slices.DeleteFunc(names, func(name string) bool { return slices.Contains(s.settings.Names, name) })
	if len(unknown) == 0 {
		return nil
	}
	settings, err := store.New(conn).ReadSettings(ctx, unknown)
	for _, setting := range settings {
		s.remember(setting.Name, setting.Value, true)
	}
	return err
}

// QueueReset adds what puts the session back to a batch that has just ended a transaction.
func (s *Session) QueueReset(batch *pgx.Batch) {
	if s.IsSetUp() {
		_ = store.New(Queuing{Batch: batch}).RestoreSettings(context.Background(), s.settings) // it only queues
	}
	for _, reset := range s.resets {
		batch.Queue(reset)
	}
}

// RollBackAndReset ends any transaction, and puts the session back.
func (s *Session) RollBackAndReset(ctx context.Context, conn *pgx.Conn) error {
	// As one text, since a transaction that has failed can prepare nothing.
	if _, err := conn.Exec(ctx, "ROLLBACK; "+strings.Join(s.resets, "; ")); err != nil || !s.IsSetUp() {
		return err
	}
	return store.New(conn).RestoreSettings(ctx, s.settings) // for those that had committed before something failed
}
