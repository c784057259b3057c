// Package wiring is what the parts of one service share: the bus, the job runner, the workflows and the idempotency keys.
// The bus makes it, and the others get it from Bus.Wiring and Tx.Wiring.
package wiring

import (
	"context"
	"errors"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/scrub"
	"example.com/orderflow/internal/transaction"
)

// Service must be complete before anything runs.
type Service struct {
	Name   string
	DB     *transaction.DB
	Gate   *guard.Gate
	Dialer *broker.Dialer
	// Jobs is nil for a service that has none.
	Jobs Jobs
	// Deliver takes one message through the inbox of a subscribed queue, with no broker, and returns its handler's error.
	Deliver func(ctx context.Context, queue string, message *broker.Delivery) error
	// Migrations has those of the library's tables that the program has asked to use.
	Migrations map[string]bool

	// Middleware wraps the user's handlers, jobs and workflow steps.
	Middleware []Middleware
	// Requests counts the failures of the service's public routes.
	Requests Requests

	mistakes []error
}

// Jobs is the job runner, as the bus needs it.
type Jobs interface {
	// Added is told of each job that a transaction has written, and that is due now or soon.
	Added(*Tx, Job)
	Erase(context.Context, *Tx, scrub.Person) (rows int64, err error)
	// Withdraw cancels a job, and reports whether that was before it could have had any effect.
	Withdraw(ctx context.Context, tx *Tx, job uuid.UUID) (inTime bool, err error)
	// GiveToReview makes a parked job part of a workflow's review. With stillWaits, a retry of it still counts.
	GiveToReview(ctx context.Context, tx *Tx, job uuid.UUID, stillWaits bool) error
	// EndWithReview ends such a job as skipped.
	EndWithReview(ctx context.Context, tx *Tx, job uuid.UUID, why string) error
	// Mount adds its routes to the admin API.
	Mount(chi.Router)
}

// Job names one. The zero Job stands for a change to when some job is due.
type Job struct {
	ID                     uuid.UUID
	Kind, Key, Destination string
	Bytes                  int
}

// Refuse returns err, and keeps it for Mistakes. It is for the calls whose errors are easily left unread.
func (s *Service) Refuse(err error) error {
	s.mistakes = append(s.mistakes, err)
	return err
}

// Mistakes returns what has been refused. A service that has any must not run.
func (s *Service) Mistakes() error { return errors.Join(s.mistakes...) }

// Tx is the library's side of the transaction that one call of a user's function has.
type Tx struct {
	Transaction
	Service *Service
	// Origin, if set, is what caused the work. The ids of its events and jobs follow from it.
	Origin *lineage.Origin
	// Finishes is set in the Finish of a job.
	Finishes Job
}

// Transaction is one of the library's, or one of a caller's that it has joined.
type Transaction interface {
	// Own runs the library's own statements. One that has no result may be held back, to travel with the next.
	Own() postgres.DB
	// OnCommit has f called after the commit. f must not block.
	OnCommit(f func())
	// ClaimAtCommit offers a statement to run just before the commit. The offer may be declined.
	ClaimAtCommit(transaction.Claim)
}
