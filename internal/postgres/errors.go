// Package postgres holds what every user of the database shares: migrations, and what its errors mean.
package postgres

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// ErrUnavailable marks a failure that says nothing about the work, only that the database could not do it now.
var ErrUnavailable = errors.New("database unavailable")

// HasCode reports whether err carries a SQLSTATE that starts with one of the prefixes.
func HasCode(err error, prefixes ...string) bool {
	var pgErr *pgconn.PgError
	if !errors.As(err, &pgErr) {
		return false
	}
	for _, prefix := range prefixes {
		if strings.HasPrefix(pgErr.Code, prefix) {
			return true
		}
	}
	return false
}

// Collided reports a deadlock or a serialization failure: the same transaction may succeed next time.
func Collided(err error) bool { return HasCode(err, "40001", "40P01") }

// BadData reports a value that the database will never accept.
func BadData(err error) bool { return HasCode(err, "22") }

// Refusing reports a server that answers but cannot work: stopping, out of resources, or demoted to read-only.
func Refusing(err error) bool { return HasCode(err, "08", "53", "57P", "25006") }

// GaveUpWaiting reports a statement that the server cancelled, as at lock_timeout or statement_timeout.
func GaveUpWaiting(err error) bool { return HasCode(err, "55P03", "57014") }

// Locked reports a lock that the server itself refused, as at lock_timeout or NOWAIT. The same code from a
// RAISE does not count.
func Locked(err error) bool {
	var pgErr *pgconn.PgError
	return errors.As(err, &pgErr) && pgErr.Code == "55P03" && pgErr.Routine != "exec_stmt_raise"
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
