package retry

import "errors"

// ErrBrokerDown matches the errors that BrokerDown returns.
var ErrBrokerDown = errors.New("the broker is unavailable")

type brokerError struct{ error }

func (e brokerError) Unwrap() error        { return e.error }
func (e brokerError) Is(target error) bool { return target == ErrBrokerDown }

// BrokerDown marks err as the broker's and leaves its text alone. It returns nil for nil.
func BrokerDown(err error) error {
	if err == nil {
		return nil
	}
	return brokerError{err}
}
