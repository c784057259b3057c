package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	migratepgx "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

// migrationLockWait is how long a replica waits for another one's migrations.
const migrationLockWait = 10 * time.Minute

// Migrate applies the files that the table <owner>_migrations does not record yet. Replicas may call
// it together, and a database that is ahead of the files is left alone.
func Migrate(ctx context.Context, url, owner string, files fs.FS) error {
	// The pool's parser, so that a URL with pool settings in it works here too.
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return err
	}
	db := stdlib.OpenDB(*config.ConnConfig)
	defer func() { _ = db.Close() }()
	if err := db.PingContext(ctx); err != nil {
		return cause(err)
	}
	source, err := iofs.New(files, ".")
	if err != nil {
		return fmt.Errorf("read %s migrations: %w", owner, err)
	}
	table := strings.ReplaceAll(owner, "-", "_") + "_migrations"
	driver, err := migratepgx.WithInstance(db, &migratepgx.Config{MigrationsTable: table})
	if err != nil {
		return fmt.Errorf("open %s: %w", table, cause(err))
	}
	m, err := migrate.NewWithInstance("embedded", source, "postgres", &atomicDriver{Driver: driver, table: table})
	if err != nil {
		return err
	}
	defer func() { _, _ = m.Close() }()
	m.LockTimeout = migrationLockWait

	// Up reports ErrNotExist when the recorded version has no file here: a newer release has run.
	if err := m.Up(); err != nil && !errors.Is(err, migrate.ErrNoChange) && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("migrate %s: %w", owner, cause(err))
	}
	return nil
}

// cause digs out the driver's error, so that callers can tell an outage from a bad migration. Only the
// server can say that a migration is bad; a lost connection shows up under too many names to list.
func cause(err error) error {
	var byValue database.Error
	var byPointer *database.Error
	switch {
	case errors.As(err, &byValue) && byValue.OrigErr != nil:
		err = byValue.OrigErr
	case errors.As(err, &byPointer) && byPointer.OrigErr != nil:
		err = byPointer.OrigErr
	}
	if !HasCode(err, "") {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

// atomicDriver records a version in the same transaction as its migration. The stock driver uses three
// transactions, and a process killed between them leaves a "dirty" database that only a person can reopen.
type atomicDriver struct {
	database.Driver
	table   string
	version int
}

func (d *atomicDriver) SetVersion(version int, _ bool) error {
	d.version = version
	return nil
}

func (d *atomicDriver) Run(migration io.Reader) error {
	record := fmt.Sprintf("\n;DELETE FROM %[1]s; INSERT INTO %[1]s (version, dirty) VALUES (%[2]d, false);",
		pgx.Identifier{d.table}.Sanitize(), d.version)
	return d.Driver.Run(io.MultiReader(migration, strings.NewReader(record)))
}
