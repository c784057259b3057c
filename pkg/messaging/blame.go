package messaging

import (
	"errors"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/messaging/internal/witness"
)

// blame is whose fault it is that a consumer's transaction failed. Only the message's own costs an attempt.
type blame int

const (
	blameMessage blame = iota
	// blameOutage is a database that cannot do any work now.
	blameOutage
	// blameLock is a lock that someone else holds.
	blameLock
	// blameUnknown could be any of those. It takes a run before a witness to tell.
	blameUnknown
)

// blamedError is an error that is not, or not yet, the message's fault.
type blamedError struct {
	error
	blame blame
}

func (e blamedError) Unwrap() error { return e.error }

func blameOf(err error) blame {
	var blamed blamedError
	if errors.As(err, &blamed) {
		return blamed.blame
	}
	return blameMessage
}

// evidence is what is known of a transaction that failed.
type evidence struct {
	handlerRan     bool
	connectionLost bool
	// testimony is nil unless a witness watched.
	testimony *witness.Testimony
}

// weigh puts the blame on err. An error's code alone is never proof, since a handler can cause any of them.
func (e evidence) weigh(err error) error {
	couldBeTheDatabase := e.connectionLost || postgres.Refusing(err) || postgres.GaveUpWaiting(err)
	switch {
	case !e.handlerRan:
		return blamedError{err, blameOutage}
	case postgres.Locked(err):
		return blamedError{err, blameLock}
	case !couldBeTheDatabase:
		return err
	case e.testimony == nil:
		return blamedError{err, blameUnknown}
	case *e.testimony == witness.Down:
		return blamedError{err, blameOutage}
	case *e.testimony == witness.Locked:
		return blamedError{err, blameLock}
	}
	return err
}
