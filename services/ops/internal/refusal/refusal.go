// Package refusal is how the parts of ops say no to an operator. httpapi turns each kind into a status code.
package refusal

import (
	"fmt"
)

// Kind is why a request was refused.
type Kind int

// The kinds.
const (
	// BadFilter is a mistake in what was asked for, and Invalid one in what was asked to be done.
	BadFilter Kind = iota + 1
	Invalid
	NotFound
	Conflict
	// Unreachable is a service that had to be asked and could not be. Unavailable is a server.
	Unreachable
	Unavailable
)

// Error is a refusal, in whole sentences.
type Error struct {
	Kind Kind
	Text string
}

func (e *Error) Error() string { return e.Text }

// Errorf makes a refusal of this kind.
func (k Kind) Errorf(format string, args ...any) error {
	return &Error{Kind: k, Text: fmt.Sprintf(format, args...)}
}
