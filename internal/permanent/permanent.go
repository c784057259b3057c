// Package permanent marks the errors that no retry can cure.
package permanent

import (
	"errors"

	"example.com/orderflow/internal/postgres"
)

type marked struct{ error }

func (m marked) Unwrap() error { return m.error }

// Mark returns err with the mark, or nil for nil.
func Mark(err error) error {
	if err == nil {
		return nil
	}
	return marked{err}
}

// Is reports whether err has the mark, or is a value that the database will never accept.
func Is(err error) bool {
	return errors.As(err, new(marked)) || postgres.BadData(err)
}
