package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/internal/postgres/internal/store"
)

// ErrBehind means that some migrations have not been applied.
var ErrBehind = errors.New("the database is not migrated")

// History is one owner's migrations. The table <owner>_migrations records how far they have been applied.
type History struct {
	Owner string
	Files fs.FS
	// IfBegun is for tables that the program does not use. They are kept up to date if the database has them, and are not made.
	IfBegun bool
}

// Migrate applies the files that are not recorded yet, one history after another. Replicas may call
// it together, and a database that is ahead of the files is left alone. It logs what it waits for.
func Migrate(ctx context.Context, url string, histories ...History) error {
	conn, err := Connect(ctx, url)
	if err != nil {
		return outageUnlessRefused(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	server, err := Describe(ctx, conn)
	if err != nil {
		return outageUnlessRefused(err)
	}
	if err := server.Unfit(); err != nil {
		return err
	}
	for _, h := range histories {
		if err := h.apply(&driver{ctx: ctx, conn: conn, server: server, owner: h.Owner}); err != nil {
			return err
		}
	}
	return nil
}

// HasBegun reports whether any of an owner's migrations has been applied.
func HasBegun(ctx context.Context, db DB, owner string) (bool, error) {
	applied, _, err := readVersion(ctx, db, pgx.Identifier{historyTable(owner)})
	return applied != database.NilVersion, err
}

func (h History) apply(d *driver) error {
	if applied, _, err := d.Version(); err != nil || h.IfBegun && applied == database.NilVersion {
		return err
	}
	source, err := iofs.New(h.Files, ".")
	if err != nil {
		return fmt.Errorf("read %s migrations: %w", h.Owner, err)
	}
	m, err := migrate.NewWithInstance("embedded", source, "postgres", d)
	if err != nil {
		return err
	}
	// Up reports ErrNotExist when the recorded version has no file here: a newer release has run.
	if err := m.Up(); err != nil && !errors.Is(err, migrate.ErrNoChange) && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("migrate %s: %w", h.Owner, err)
	}
	return nil
}

// CheckMigrated wraps ErrBehind if Migrate would have something to do.
func CheckMigrated(ctx context.Context, db store.DBTX, h History) error {
	source, err := iofs.New(h.Files, ".")
	if err != nil {
		return fmt.Errorf("read %s migrations: %w", h.Owner, err)
	}
	latest := database.NilVersion
	for version, err := source.First(); err == nil; version, err = source.Next(version) {
		latest = int(version)
	}
	applied, _, err := readVersion(ctx, db, pgx.Identifier{historyTable(h.Owner)})
	if isUnused := h.IfBegun && applied == database.NilVersion; err == nil && applied < latest && !isUnused {
		return fmt.Errorf("%w: %s is at version %d of %d", ErrBehind, h.Owner, max(applied, 0), latest)
	}
	return err
}

// Connect opens a connection that prepares no statements, so it works through any pooler.
func Connect(ctx context.Context, url string) (*pgx.Conn, error) {
	// The pool's parser, so that a URL with pool settings in it works here too.
	pool, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config := pool.ConnConfig
	Prepare(config)
	config.DefaultQueryExecMode = pgx.QueryExecModeSimpleProtocol
	config.RuntimeParams["standard_conforming_strings"] = "on"
	return pgx.ConnectConfig(ctx, config)
}

func historyTable(owner string) string { return strings.ReplaceAll(owner, "-", "_") + "_migrations" }

func readVersion(ctx context.Context, db store.DBTX, table pgx.Identifier) (version int, dirty bool, err error) {
	err = db.QueryRow(ctx, "SELECT version, dirty FROM "+table.Sanitize()).Scan(&version, &dirty)
	if noTable := HasCode(err, pgerrcode.UndefinedTable); noTable || errors.Is(err, pgx.ErrNoRows) {
		return database.NilVersion, false, nil
	}
	return version, dirty, err
}

// outageUnlessRefused lets callers tell an outage from a bad migration. Only the server can say that a migration
// is bad; a lost connection shows up under too many names to list.
func outageUnlessRefused(err error) error {
	if err == nil || Code(err) != "" {
		return Advise(err)
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}
