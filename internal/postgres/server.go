package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/orderflow/internal/postgres/internal/store"
)

const (
	oldestVersion = 150000
	// ConnectTimeout stands in where a URL sets none, since pgx would wait for ever.
	ConnectTimeout = 3 * time.Second
)

// ErrReadOnly is a standby, or a primary that has been fenced off. A failover may yet cure it.
var ErrReadOnly = fmt.Errorf("%w: the server is read-only; the URL must lead to the primary", ErrUnavailable)

// Prepare makes a connection's settings independent of the server's defaults.
func Prepare(config *pgx.ConnConfig) {
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = ConnectTimeout
	}
	// Of several hosts, the first that answers may be the one that has just been demoted.
	for _, other := range config.Fallbacks {
		isOtherServer := other.Host != config.Host || other.Port != config.Port
		if isOtherServer && config.ValidateConnect == nil {
			config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
		}
	}
}

// Writable returns nil if the database answers and takes writes.
func Writable(ctx context.Context, db store.DBTX) error {
	readOnly, err := store.New(db).ReadOnly(ctx)
	if readOnly {
		return ErrReadOnly
	}
	return err
}

// Demoted reports that the server has told this connection that it no longer takes writes.
func Demoted(conn *pgconn.PgConn) bool {
	return conn.ParameterStatus("in_hot_standby") == "on" || conn.ParameterStatus("default_transaction_read_only") == "on"
}

// Server is how someone has set a database up, as one role sees it.
type Server store.DescribeRow

// Describe asks the server.
func Describe(ctx context.Context, db store.DBTX) (Server, error) {
	row, err := store.New(db).Describe(ctx)
	return Server(row), err
}

// Unfit lists what no wait will cure, each with its cure.
func (s Server) Unfit() error {
	var problems []error
	if s.Version < oldestVersion {
		problems = append(problems, fmt.Errorf("the server is PostgreSQL %d; upgrade it to 15 or later", s.Version/10000))
	}
	if keepsUTF8 := s.Encoding == "UTF8" || s.Encoding == "SQL_ASCII"; !keepsUTF8 {
		problems = append(problems, fmt.Errorf("the database's encoding is %s, which garbles text; "+
			"use one made with CREATE DATABASE … ENCODING 'UTF8' TEMPLATE template0", s.Encoding))
	}
	if s.Schema == "" {
		problems = append(problems, fmt.Errorf("search_path (%s) names no schema that exists and that %s may use; "+
			"CREATE SCHEMA, GRANT USAGE on it, or correct search_path", s.SearchPath, s.Role))
	}
	return errors.Join(problems...)
}

// Risk is set for a server that works, and can forget what it has committed. With durableStorage, something beneath
// the server does the work of fsync.
func (s Server) Risk(durableStorage bool) error {
	switch {
	case !s.SynchronousCommit:
		return fmt.Errorf("synchronous_commit is off, so a crash can lose work that has been acked; "+
			"ALTER DATABASE %s SET synchronous_commit = on", s.Database)
	case !s.Fsync && !durableStorage:
		return errors.New("fsync is off, so a crash can lose work that has been acked; turn it on or, if your provider " +
			"keeps commits safe outside PostgreSQL, set DATABASE_STORAGE_IS_DURABLE=true")
	}
	return nil
}

// CheckCreate returns nil if the role may add tables.
func (s Server) CheckCreate() error {
	if s.MayCreate || s.Schema == "" {
		return nil
	}
	return fmt.Errorf("%s may not create tables; GRANT CREATE ON SCHEMA %s TO %[1]s, or migrate as another role", s.Role, s.Schema)
}

// CheckGrants returns nil if the role may read and write every table.
func CheckGrants(ctx context.Context, db store.DBTX) error {
	forbidden, err := store.New(db).Forbidden(ctx)
	if len(forbidden) == 0 {
		return err
	}
	return fmt.Errorf("the role lacks privileges on %s; GRANT SELECT, INSERT, UPDATE, DELETE on the tables, "+
		"and USAGE, UPDATE on the sequences", strings.Join(forbidden, ", "))
}

// Advise adds the cure to a refusal that has a usual one.
func Advise(err error) error {
	for _, known := range []struct{ code, cure string }{
		{pgerrcode.InvalidPassword, "check the user and the password"},
		{pgerrcode.InvalidAuthorizationSpecification, "check the user, sslmode and the server's pg_hba.conf"},
		{pgerrcode.InvalidCatalogName, "create the database, or correct its name"},
		{pgerrcode.InsufficientPrivilege, "grant the role what docs/production.md lists"},
		{pgerrcode.TooManyConnections, "raise max_connections, or lower pool_max_conns in the URL"},
		{pgerrcode.DuplicatePreparedStatement, "behind PgBouncer, add default_query_exec_mode=cache_describe to the URL"},
	} {
		if HasCode(err, known.code) {
			return fmt.Errorf("%w; %s", err, known.cure)
		}
	}
	return err
}
