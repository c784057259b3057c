package transaction

import (
	"errors"

	"example.com/orderflow/internal/postgres"
)

// Blame is whose fault it is that a supervised transaction failed. Only the code's own fault costs an attempt.
type Blame int

const (
	// BlameCode is the handler, or the job's function.
	BlameCode Blame = iota
	// BlameOutage is a database that cannot do any work now.
	BlameOutage
	// BlameLock is a lock that someone else holds.
	BlameLock
	// BlameUnknown could be any of those. It takes a run with a probe to tell.
	BlameUnknown
)

type blamedError struct {
	error
	blame Blame
}

func (e blamedError) Unwrap() error { return e.error }

// briefLockError is a lock that the server refused, and that nobody held for long. Either others are competing for it,
// and another run will get it, or the code itself holds it on another connection.
type briefLockError struct{ error }

func (e briefLockError) Unwrap() error { return e.error }

// Outage marks err as the database's fault.
func Outage(err error) error { return blamedError{err, BlameOutage} }

// BlameOf says whose fault an error from [DB.Supervise] is.
func BlameOf(err error) Blame {
	if blamed, ok := errors.AsType[blamedError](err); ok {
		return blamed.blame
	}
	return BlameCode
}

// evidence is what is known of a transaction that failed.
type evidence struct {
	codeRan        bool
	connectionLost bool
	// timeWentOnStatements is a timeout, most of which was spent waiting for the server. If a lock comes just before
	// the deadline, no statement fails, so this is the only sign of it.
	timeWentOnStatements bool
	// finding is nil unless a probe watched.
	finding *postgres.Finding
}

// weigh puts the blame on err. An error's code alone is never proof, since the user's code can cause any of them.
func (e evidence) weigh(err error) error {
	couldBeTheDatabase := e.connectionLost || e.timeWentOnStatements || postgres.Refusing(err) || postgres.GaveUpWaiting(err)
	lockRefused := postgres.Locked(err)
	switch {
	case !e.codeRan:
		return Outage(err)
	case !couldBeTheDatabase:
		return err
	case e.finding == nil:
		return blamedError{err, BlameUnknown}
	case e.finding.Down:
		return Outage(err)
	case e.finding.Blocked, lockRefused && e.finding.Contended:
		return blamedError{err, BlameLock}
	case lockRefused:
		return briefLockError{err}
	}
	return err
}
