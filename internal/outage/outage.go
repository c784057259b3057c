// Package outage lets an error say which server it came from. A refused connection or a missed deadline
// looks the same from any of them.
package outage

import "errors"

// ErrBroker matches the errors that Broker returns.
var ErrBroker = errors.New("the broker is unavailable")

type brokerError struct{ error }

func (e brokerError) Unwrap() error        { return e.error }
func (e brokerError) Is(target error) bool { return target == ErrBroker }

// Broker marks err as the broker's and leaves its text alone. It returns nil for nil.
func Broker(err error) error {
	if err == nil {
		return nil
	}
	return brokerError{err}
}
