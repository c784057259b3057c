package notifications

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/services/notification/internal/mailer"
	"example.com/orderflow/services/notification/internal/store"
)

// workersEach keeps a connection busy while other emails are being claimed and recorded.
const workersEach = 4

// Email is the job of sending one confirmation. Its id is its notification's.
type Email struct {
	// MessageID is the part of the Message-ID before the "@".
	MessageID string       `json:"message_id"`
	Order     events.Order `json:"order"`
}

// JobKind is "email".
func (Email) JobKind() string { return "email" }

// JobLabel is the recipient as operators may see it, such as "a…@example.com".
func (e Email) JobLabel() string {
	name, domain, _ := strings.Cut(e.Order.Customer.Email, "@")
	return fmt.Sprintf("%.1s…@%s", name, domain)
}

// AggregateID is the order's id.
func (e Email) AggregateID() string { return e.Order.ID }

type sender struct {
	queries  *store.Queries
	mail     *mailer.Mailer
	outcomes *prometheus.CounterVec
}

// SendEmail is the kind of job that sends them.
func SendEmail(pool *pgxpool.Pool, mail *mailer.Mailer, metrics prometheus.Registerer) jobs.Kind[Email] {
	s := sender{queries: store.New(pool), mail: mail}
	s.outcomes = promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "notification_emails_total", Help: "Attempts to send an email, by outcome: sent, retry or failed.",
	}, []string{"outcome"})
	for _, outcome := range []string{"sent", "retry", "failed"} {
		s.outcomes.WithLabelValues(outcome)
	}
	return jobs.Kind[Email]{Do: s.send, Parked: s.giveUp, Options: jobs.Options{
		Done:           "the email was sent",
		Workers:        workersEach * mail.Connections,
		PerDestination: workersEach * mail.Connections,
		Timeout:        workersEach * mailer.LongestSend,
		MaxAttempts:    math.MaxInt32,
		TimeLimit:      72 * time.Hour,
		LongestWait:    time.Minute,
		SharedTx:       true,
	}}
}

// send has the one window for a second copy: if the process dies after the server took the email and before
// Finish commits, the email goes again, under the same Message-ID.
func (s sender) send(ctx context.Context, a jobs.Attempt[Email]) error {
	id := uuid.MustParse(a.ID)
	// An order that was announced twice has a second job, and no second notification.
	if unsent, err := s.queries.IsUnsent(ctx, id); err != nil || !unsent {
		return err
	}
	if a.Job.Order.Customer.Email == messaging.Erased {
		const why = "the customer has been erased"
		return a.Skip(ctx, why, func(tx messaging.Tx) error {
			return store.New(tx).MarkFailed(ctx, store.MarkFailedParams{ID: id, LastError: why})
		})
	}
	if err := s.mail.Send(ctx, a.Job.MessageID, a.Job.Order); err != nil {
		return s.explain(err)
	}
	s.outcomes.WithLabelValues("sent").Inc()
	return a.Finish(ctx, func(tx messaging.Tx) error {
		return store.New(tx.Deferred()).MarkSent(ctx, store.MarkSentParams{ID: id, Attempts: int32(a.Number)})
	})
}

func (s sender) explain(err error) error {
	if errors.Is(err, mailer.ErrUndeliverable) {
		return messaging.Permanent(err)
	}
	s.outcomes.WithLabelValues("retry").Inc()
	switch {
	case errors.Is(err, mailer.ErrUnusable):
		return jobs.Down(err)
	case errors.Is(err, mailer.ErrCutOff):
		return jobs.Refused(jobs.Unknown(err))
	case errors.Is(err, mailer.ErrRejected):
		return jobs.Refused(messaging.Permanent(err))
	}
	return jobs.Refused(err)
}

func (s sender) giveUp(ctx context.Context, tx messaging.Tx, a jobs.Attempt[Email], cause error) error {
	tx.AfterCommit(s.outcomes.WithLabelValues("failed").Inc)
	failure := store.MarkFailedParams{ID: uuid.MustParse(a.ID), LastError: cause.Error()}
	if err := store.New(tx).MarkFailed(ctx, failure); err != nil {
		return fmt.Errorf("mark notification %s as failed: %w", a.ID, err)
	}
	return nil
}
