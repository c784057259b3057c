package testkit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io/fs"

	"github.com/jackc/pgx/v5"

	opsschema "example.com/orderflow/db/migrations/ops"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/internal/postgres"
)

// templates are databases that have been migrated, because copying one is quicker than migrating.
type templates struct {
	// library has the library's tables, and ops has the ops service's too.
	library, ops string
}

func (t templates) of(service string) string {
	if service == "ops" {
		return t.ops
	}
	return t.library
}

func makeTemplates(ctx context.Context, endpoints stack.Endpoints) (t templates, err error) {
	library := postgres.LibraryHistories()
	if t.library, err = makeTemplate(ctx, endpoints, library); err != nil {
		return t, err
	}
	t.ops, err = makeTemplate(ctx, endpoints, append(library, postgres.History{Owner: "ops", Files: opsschema.Files}))
	return t, err
}

// makeTemplate returns the name of a database, which is also that of the role that owns its tables. The name is a hash
// of the migrations, so a server that outlives a change makes a new one.
func makeTemplate(ctx context.Context, endpoints stack.Endpoints, histories []postgres.History) (string, error) {
	hash := sha256.New()
	for _, history := range histories {
		names, _ := fs.Glob(history.Files, "*.sql")
		for _, name := range names {
			content, _ := fs.ReadFile(history.Files, name) // which cannot fail for an embedded file
			hash.Write(content)
		}
	}
	system, suffix := &stack.System{Endpoints: endpoints, Name: "template"}, hex.EncodeToString(hash.Sum(nil)[:6])
	name := system.Database(suffix)

	conn, err := pgx.Connect(ctx, endpoints.Postgres)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close(ctx) }() // which frees the lock
	if _, err := conn.Exec(ctx, "SELECT pg_advisory_lock(hashtext($1))", name); err != nil {
		return "", err
	}
	var finished bool
	const isFinished = "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1 AND NOT datallowconn)"
	if err := conn.QueryRow(ctx, isFinished, name).Scan(&finished); err != nil || finished {
		return name, err
	}
	if err := system.Provision(ctx, suffix); err != nil {
		return "", err
	}
	if err := postgres.Migrate(ctx, system.DatabaseURL(suffix), histories...); err != nil {
		return "", err
	}
	_, err = conn.Exec(ctx, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS false")
	return name, err
}
