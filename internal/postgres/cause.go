package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

type failureKey struct{}

// WithFailure gives a request a place for the error that fails it.
func WithFailure(ctx context.Context, failure *error) context.Context {
	return context.WithValue(ctx, failureKey{}, failure)
}

// NoteFailure fills that place, if ctx has one.
func NoteFailure(ctx context.Context, err error) {
	if failure, isWanted := ctx.Value(failureKey{}).(*error); isWanted {
		*failure = err
	}
}

// Cause says why a request failed, in words that hold none of its data.
func Cause(err error) string {
	refusal, isOfServer := errors.AsType[*pgconn.PgError](err)
	switch {
	case isOfServer && Down(refusal):
		return fmt.Sprintf("PostgreSQL says: %s (SQLSTATE %s)", refusal.Message, refusal.Code)
	case isOfServer:
		return fmt.Sprintf("PostgreSQL refuses a statement (SQLSTATE %s)", refusal.Code)
	case Down(err):
		return "PostgreSQL does not answer"
	case errors.Is(err, context.DeadlineExceeded):
		return "they run out of time"
	}
	return "the service's log has the cause"
}
