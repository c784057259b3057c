package notifications

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel/trace"

	"example.com/orderflow/internal/tracing"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/services/notification/internal/mailer"
	"example.com/orderflow/services/notification/internal/store"
)

const (
	// lease outlasts the longest send, so a live sender never loses its email to another.
	lease        = mailer.LongestSend + 5*time.Second
	queryTimeout = 5 * time.Second
	// One worker polls for retries and dead senders' emails. It wakes the others when it finds any.
	pollEvery     = 2 * time.Second
	otherWorkers  = time.Minute
	firstDelay    = time.Second
	longestDelay  = time.Minute
	giveUpAfter   = 72 * time.Hour
	shutdownGrace = 6 * time.Second
)

// The states of a notification, beside "sending".
const (
	pending = "pending"
	sent    = "sent"
	failed  = "failed"
)

// Sender sends the emails that are due. No transaction is open while it talks to the mail server.
type Sender struct {
	queries  *store.Queries
	mail     *mailer.Mailer
	log      *slog.Logger
	wake     loop.Signal
	outcomes map[string]prometheus.Counter
}

// NewSender returns a Sender that does nothing until it is run.
func NewSender(pool *pgxpool.Pool, mail *mailer.Mailer, log *slog.Logger, metrics prometheus.Registerer) *Sender {
	attempts := promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "notification_emails_total", Help: "Attempts to send an email, by outcome: sent, retry or failed.",
	}, []string{"outcome"})
	return &Sender{queries: store.New(pool), mail: mail, log: log, wake: loop.NewSignal(), outcomes: map[string]prometheus.Counter{
		sent: attempts.WithLabelValues("sent"), pending: attempts.WithLabelValues("retry"), failed: attempts.WithLabelValues("failed"),
	}}
}

// Run sends until ctx ends, with one worker for each connection that the mail server is allowed.
func (s *Sender) Run(ctx context.Context) {
	var workers sync.WaitGroup
	every := pollEvery
	for range s.mail.Connections {
		conn := s.mail.NewConn()
		job := loop.Job{Name: "sending email", Log: s.log, Every: every, Wake: s.wake, Step: func(ctx context.Context) (bool, error) {
			return s.sendOne(ctx, conn)
		}}
		workers.Go(func() {
			defer conn.Close()
			job.Run(ctx)
		})
		every = otherWorkers
	}
	workers.Wait()
}

func (s *Sender) sendOne(ctx context.Context, conn *mailer.Conn) (more bool, err error) {
	ctx, stop := loop.Linger(ctx, shutdownGrace)
	defer stop()
	claiming, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	email, err := s.queries.Claim(claiming, lease)
	if errors.Is(err, pgx.ErrNoRows) {
		conn.Close()
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("claim an email: %w", err)
	}
	s.wake.Notify()

	ctx, span := tracing.Start(tracing.Restore(ctx, email.Traceparent, ""), "send email", trace.WithSpanKind(trace.SpanKindClient))
	var order events.Order
	if err = json.Unmarshal(email.Content, &order); err == nil {
		err = conn.Send(ctx, email.ID.String(), order)
	}
	tracing.End(span, err)
	s.finish(ctx, email, err)
	if errors.Is(err, mailer.ErrUnreachable) {
		// Back off, or an outage would cost every waiting email an attempt at full speed.
		return false, err
	}
	return true, nil
}

// finish records the outcome, and keeps trying while the database is away. This is the one window for a
// second copy: if the process dies after the server took the email and before this commits, the lease
// runs out and the email goes again, under the same Message-ID.
func (s *Sender) finish(ctx context.Context, email store.ClaimRow, result error) {
	outcome := store.FinishParams{ID: email.ID, Attempt: email.Attempts, Status: sent}
	level, what := slog.LevelInfo, "email sent"
	switch {
	case result == nil:
	case errors.Is(result, mailer.ErrPermanent) || time.Since(email.QueuedAt) > giveUpAfter:
		outcome.Status, outcome.Error = failed, result.Error()
		level, what = slog.LevelError, "email failed"
	default:
		outcome.Status, outcome.Error = pending, result.Error()
		outcome.Delay = min(firstDelay<<min(email.Attempts-1, 10), longestDelay)
		level, what = slog.LevelWarn, "email not sent; it will be retried"
	}
	s.outcomes[outcome.Status].Inc()
	s.log.Log(ctx, level, what, "notification_id", email.ID, "aggregate_id", email.OrderID, "message_id", email.MessageID,
		"correlation_id", email.CorrelationID, "attempt", email.Attempts, "error", result)

	for waits := loop.Backoff(); ; {
		attempt, cancel := context.WithTimeout(ctx, queryTimeout)
		err := s.queries.Finish(attempt, outcome)
		cancel()
		if err == nil {
			return
		}
		s.log.WarnContext(ctx, "cannot record an email's outcome yet", "notification_id", email.ID, "error", err)
		if !loop.Sleep(ctx, waits.NextBackOff()) {
			return
		}
	}
}
