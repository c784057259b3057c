package testkit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	jobsschema "example.com/orderflow/db/migrations/jobs"
	messagingschema "example.com/orderflow/db/migrations/messaging"
	workflowschema "example.com/orderflow/db/migrations/workflow"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/internal/postgres"
)

// makeTemplate returns the name of a database that has the library's tables, and of the role that owns them. Copying it
// is quicker than migrating. The name is a hash of the migrations, so a server that outlives a change makes a new one.
func makeTemplate(ctx context.Context, endpoints stack.Endpoints) (string, error) {
	schemas := map[string]fs.FS{"messaging": messagingschema.Files, "messaging_jobs": jobsschema.Files, "messaging_workflows": workflowschema.Files}
	owners := slices.Sorted(maps.Keys(schemas))
	hash := sha256.New()
	for _, owner := range owners {
		names, _ := fs.Glob(schemas[owner], "*.sql")
		for _, name := range names {
			content, _ := fs.ReadFile(schemas[owner], name) // which cannot fail for an embedded file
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
	for _, owner := range owners {
		if err := postgres.Migrate(ctx, system.DatabaseURL(suffix), owner, schemas[owner]); err != nil {
			return "", err
		}
	}
	_, err = conn.Exec(ctx, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS false")
	return name, err
}
