package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/golang-migrate/migrate/v4/database"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/postgres/internal/store"
)

const (
	// lockWait is the longest that a migration queues for a table, and so the longest that others queue behind it.
	lockWait  = "200ms"
	firstRest = 50 * time.Millisecond
	// longestRest leaves serving replicas nine tenths of the time.
	longestRest = 2 * time.Second
	remindEvery = 10 * time.Second
)

var errTaken = errors.New("another replica's migration")

// driver is golang-migrate's way into the database. Each migration is one transaction, which takes the lock and
// records the version too. The stock driver's session lock hangs behind a pooler, and a process that is killed
// between its three transactions leaves a "dirty" database that only a person can reopen.
type driver struct {
	ctx    context.Context
	conn   *pgx.Conn
	server Server
	owner  string
	// version is that of the migration which is about to run.
	version int
}

func (d *driver) Open(string) (database.Driver, error) { return nil, errors.ErrUnsupported }
func (d *driver) Drop() error                          { return errors.ErrUnsupported }
func (d *driver) Close() error                         { return nil }
func (d *driver) Lock() error                          { return nil }
func (d *driver) Unlock() error                        { return nil }

func (d *driver) table() pgx.Identifier {
	return pgx.Identifier{d.server.Schema, historyTable(d.owner)}
}

func (d *driver) Version() (version int, dirty bool, err error) {
	version, dirty, err = readVersion(d.ctx, d.conn, d.table())
	return version, dirty, outageUnlessRefused(err)
}

func (d *driver) SetVersion(version int, _ bool) error {
	d.version = version
	return nil
}

// Run tries until the migration gets its locks.
func (d *driver) Run(migration io.Reader) error {
	sql, err := io.ReadAll(migration)
	if err != nil {
		return err
	}
	log := slog.With("migrations", d.owner, "version", d.version)
	rests := backoff.ExponentialBackOff{InitialInterval: firstRest, MaxInterval: longestRest, Multiplier: 2}
	for {
		err := d.tryAndRemind(log, string(sql))
		switch {
		case errors.Is(err, errTaken):
			log.Info("the migration is waiting", "for", err.Error())
		case Locked(err) || Collided(err):
			holders, _ := store.New(d.conn).LongTransactions(d.ctx)
			log.Warn("the migration is waiting", "for", "a lock", "held_by", strings.Join(holders, "; "))
		default:
			return outageUnlessRefused(err)
		}
		select {
		case <-d.ctx.Done():
			return d.ctx.Err()
		case <-time.After(rests.NextBackOff()):
		}
	}
}

func (d *driver) tryAndRemind(log *slog.Logger, sql string) error {
	ended := make(chan error)
	go func() { ended <- d.try(sql) }()
	for reminders := time.Tick(remindEvery); ; {
		select {
		case err := <-ended:
			return err
		case <-reminders:
			log.Info("the migration is still running")
		}
	}
}

func (d *driver) try(sql string) error {
	return pgx.BeginTxFunc(d.ctx, d.conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		applied, err := d.lock(tx)
		if err != nil || applied >= d.version {
			return err
		}
		if runsConcurrently(sql) {
			err = d.runOutside(sql)
		} else {
			_, err = tx.Exec(d.ctx, sql)
		}
		if err != nil {
			return err
		}
		const record = "DELETE FROM %[1]s; INSERT INTO %[1]s (version, dirty) VALUES (%[2]d, false)"
		_, err = tx.Exec(d.ctx, fmt.Sprintf(record, d.table().Sanitize(), d.version))
		return err
	})
}

// lock returns the version that is recorded. It is the stock driver's lock, so older releases respect it.
func (d *driver) lock(tx pgx.Tx) (applied int, err error) {
	queries := store.New(tx)
	if err := queries.LimitWaits(d.ctx, lockWait); err != nil {
		return 0, err
	}
	name, _ := database.GenerateAdvisoryLockId(d.server.Database, d.server.Schema, historyTable(d.owner))
	id, _ := strconv.ParseInt(name, 10, 64)
	// Waiting for it in the server would hold a snapshot, which the holder's concurrent index build waits for.
	switch locked, err := queries.TryLock(d.ctx, id); {
	case err != nil:
		return 0, err
	case !locked:
		return 0, errTaken
	}
	const create = "CREATE TABLE IF NOT EXISTS %s (version bigint NOT NULL PRIMARY KEY, dirty boolean NOT NULL)"
	if _, err := tx.Exec(d.ctx, fmt.Sprintf(create, d.table().Sanitize())); err != nil {
		return 0, err
	}
	applied, _, err = readVersion(d.ctx, tx, d.table())
	return applied, err
}
