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

// Unavailable reports whether an error from a database call means an outage.
func Unavailable(err error) bool {
	var connect *pgconn.ConnectError
	var network net.Error
	return errors.Is(err, ErrUnavailable) || Refusing(err) || errors.As(err, &connect) || errors.As(err, &network) ||
		errors.Is(err, context.DeadlineExceeded) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) ||
		pgconn.SafeToRetry(err)
}
