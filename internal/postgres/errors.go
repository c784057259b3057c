// Package postgres holds what every user of the database shares: migrations, and what its errors mean.
package postgres

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
)

// ErrUnavailable marks a failure that says nothing about the work, only that the database could not do it now.
var ErrUnavailable = errors.New("database unavailable")

// Code returns the SQLSTATE that err carries, or "".
func Code(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code
	}
	return ""
}

// HasCode reports whether err carries one of the SQLSTATEs.
func HasCode(err error, codes ...string) bool { return slices.Contains(codes, Code(err)) }

// inClassOf also matches the codes that a user's own function raises, which pgerrcode's lists lack.
func inClassOf(err error, class string) bool { return strings.HasPrefix(Code(err), class[:2]) }

// Collided reports a deadlock or a serialization failure: the same transaction may succeed next time.
func Collided(err error) bool {
	return HasCode(err, pgerrcode.SerializationFailure, pgerrcode.DeadlockDetected)
}

// BadData reports a value that the database will never accept.
func BadData(err error) bool { return inClassOf(err, pgerrcode.DataException) }

// Refusing reports a server that answers but cannot work: stopping, out of resources, or demoted to read-only.
func Refusing(err error) bool {
	stopping := inClassOf(err, pgerrcode.OperatorIntervention) && !HasCode(err, pgerrcode.QueryCanceled, pgerrcode.OperatorIntervention)
	unable := inClassOf(err, pgerrcode.ConnectionException) || inClassOf(err, pgerrcode.InsufficientResources)
	return stopping || unable || HasCode(err, pgerrcode.ReadOnlySQLTransaction)
}

// GaveUpWaiting reports a statement that the server cancelled, as at lock_timeout or statement_timeout.
func GaveUpWaiting(err error) bool {
	return HasCode(err, pgerrcode.LockNotAvailable, pgerrcode.QueryCanceled)
}

// Locked reports a lock that the server itself refused, as at lock_timeout or NOWAIT. The same code from a
// RAISE does not count.
func Locked(err error) bool {
	var pgErr *pgconn.PgError
	return errors.As(err, &pgErr) && pgErr.Code == pgerrcode.LockNotAvailable && pgErr.Routine != "exec_stmt_raise"
}

// Down reports an error that can only mean that the database is unavailable.
func Down(err error) bool {
	var connect *pgconn.ConnectError
	return errors.Is(err, ErrUnavailable) || Refusing(err) || GaveUpWaiting(err) || errors.As(err, &connect) ||
		pgconn.Timeout(err) || pgconn.SafeToRetry(err)
}

// Unavailable reports whether an error from a database call means an outage. It is also true of a deadline or
// a lost connection that has nothing to do with the database, so use Down where the source is not known.
func Unavailable(err error) bool {
	var network net.Error
	connectionLost := errors.As(err, &network) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
	return Down(err) || connectionLost || errors.Is(err, context.DeadlineExceeded)
}
