package stack

import (
	"context"
	"errors"
	"fmt"
)

// Backup copies a service's database. Its connections are cut while that lasts.
func (s *System) Backup(ctx context.Context, service string) error {
	name := s.Database(service)
	return s.offline(ctx, name, "DROP DATABASE IF EXISTS "+name+"_backup",
		fmt.Sprintf("CREATE DATABASE %[1]s_backup TEMPLATE %[1]s OWNER %[1]s", name))
}

// Restore puts the copy in the database's place, under the running service.
func (s *System) Restore(ctx context.Context, service string) error {
	name := s.Database(service)
	// In one transaction, since a service that starts and finds no database stops.
	swap := fmt.Sprintf("ALTER DATABASE %[1]s RENAME TO %[1]s_lost; ALTER DATABASE %[1]s_backup RENAME TO %[1]s", name)
	return s.offline(ctx, name, swap, "DROP DATABASE "+name+"_lost WITH (FORCE)")
}

// LeaveSequencesBehind does to a service's database what a move by logical replication does.
func (s *System) LeaveSequencesBehind(ctx context.Context, service string) error {
	return execSQL(ctx, s.DatabaseURL(service), `
		SELECT pg_advisory_xact_lock('messaging_published_seq'::regclass::oid::bigint);
		SELECT setval(oid, 1, false) FROM pg_class WHERE relkind = 'S'`)
}

func (s *System) offline(ctx context.Context, name string, statements ...string) error {
	allow := "ALTER DATABASE " + name + " ALLOW_CONNECTIONS "
	shut := []string{allow + "false", "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '" + name + "'"}
	err := execSQL(ctx, s.Endpoints.Postgres, append(shut, statements...)...)
	return errors.Join(err, execSQL(ctx, s.Endpoints.Postgres, allow+"true"))
}
