package postgres

import (
	"fmt"
	"regexp"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/postgres/internal/store"
)

// buildWait is how long a concurrent build waits for older transactions before it starts again. It holds nobody up.
const buildWait = "30s"

var (
	concurrentStatement = regexp.MustCompile(`(?im)^\s*(CREATE\s+(UNIQUE\s+)?|DROP\s+)INDEX\s+CONCURRENTLY\b`)
	builtIndex          = regexp.MustCompile(`(?im)^\s*CREATE\s+(?:UNIQUE\s+)?INDEX\s+CONCURRENTLY\s+(?:IF\s+NOT\s+EXISTS\s+)?("[^"]+"|\w+)\s+ON\b`)
)

func runsConcurrently(sql string) bool { return concurrentStatement.MatchString(sql) }

// runOutside runs a statement that no transaction may hold, on a second connection. The first keeps the lock.
func (d *driver) runOutside(sql string) error {
	conn, err := pgx.ConnectConfig(d.ctx, d.conn.Config())
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(d.ctx) }()
	// A pooler makes up the process id, and would pass our settings on to its other clients.
	if direct := int64(d.conn.PgConn().PID()) == d.server.Backend; direct {
		if err := store.New(conn).LimitSessionWaits(d.ctx, buildWait); err != nil {
			return err
		}
	}
	if index := builtIndex.FindStringSubmatch(sql); index != nil {
		if built, err := d.clearEarlierBuild(conn, index[1]); built || err != nil {
			return err
		}
	}
	_, err = conn.Exec(d.ctx, sql)
	if HasCode(err, pgerrcode.ActiveSQLTransaction) {
		return fmt.Errorf("%w; give that statement a migration of its own", err)
	}
	return err
}

// clearEarlierBuild drops the invalid index that a failed build leaves. A valid one only missed being recorded.
func (d *driver) clearEarlierBuild(conn *pgx.Conn, index string) (built bool, err error) {
	if built, err = store.New(conn).IndexIsValid(d.ctx, index); built || err != nil {
		return built, err
	}
	_, err = conn.Exec(d.ctx, "DROP INDEX CONCURRENTLY IF EXISTS "+index)
	return false, err
}
