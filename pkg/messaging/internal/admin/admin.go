// Package admin serves the API through which ops traces, reconciles, re-sends, erases and resolves stuck work.
// api/admin.yaml describes it.
package admin

import (
	"context"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/scrub"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/web"
)

// Service is what the API needs to know of a bus.
type Service struct {
	Name          string
	DB            *transaction.DB
	Subscriptions []broker.Binding
	// MaxLength is the cap of a work queue, or 0 if it has none.
	MaxLength      func(queue string) int
	InboxRetention time.Duration
	PublicFields   map[string][]string
	// Consumers is by queue.
	Consumers map[string]Consumer
	// Outbox is nil for a service that publishes nothing, and Jobs for one that has no runner.
	Outbox *Outbox
	Jobs   adminapi.Jobs
	// Headline is nil unless the service offers that.
	Headline func(ctx context.Context, aggregateID string) (string, error)
	// Find and EraseOwn are the service's own part in an erasure. EraseOwn counts the rows that it changed, by kind.
	Find     func(ctx context.Context, subject string) (adminapi.Holdings, error)
	EraseOwn func(context.Context, *transaction.Loan, adminapi.Erase, scrub.Person) (map[string]int64, error)
}

// Consumer is a queue that the service consumes.
type Consumer struct {
	RetryQueues         []string
	InOrder, Refillable bool
	// ReleaseHeld has the consumer look for held events whose turn has come.
	ReleaseHeld func()
}

// Outbox is the publishing side of the service.
type Outbox struct {
	Exchange  string
	SendsTo   []string
	Retention time.Duration
	Sender    *broker.Sender
	Health    *broker.Health
	WakeRelay func()
	// States lists the current state of aggregates. It is nil unless the service offers that.
	States func(context.Context, adminapi.SendState) ([]State, error)
}

type api struct {
	Service
	queries *store.Queries
}

// Handler serves the API to requests that carry the bearer token.
func Handler(token string, service Service) http.Handler {
	a := api{Service: service, queries: store.New(postgres.ReadCommitted{Pool: service.DB.Pool})}
	router := web.NewRouter()
	router.Use(web.RequireToken(token))

	router.Get("/messaging/status", web.JSON(a.status))
	router.Post("/messaging/inbox/search", web.JSON(a.searchInbox))
	router.Post("/messaging/bookmark", web.JSON(a.moveBookmark))
	router.Get("/messaging/inbox", web.JSON(a.listInbox))
	router.Post("/messaging/inbox/discards", web.Handle(a.noteDiscards))
	router.Get("/messaging/held", web.JSON(a.listHeld))
	router.Post("/messaging/held/skip", web.Handle(a.skip))
	router.Post("/messaging/erasure/find", web.JSON(a.find))
	router.Post("/messaging/erasure", web.JSON(a.erase))
	router.Post("/messaging/audit/collect", web.JSON(a.collectAudit))
	if a.Headline != nil {
		router.Get("/messaging/headline", web.JSON(a.headline))
	}
	if a.Outbox != nil {
		router.Get("/messaging/outbox", web.JSON(a.findOutbox))
		router.Get("/messaging/outbox/published", web.JSON(a.listPublished))
		router.Get("/messaging/outbox/parked", web.JSON(a.listParked))
		router.Post("/messaging/outbox/parked/{id}/retry", resolve("outbox row", a.unpark))
		router.Post("/messaging/outbox/parked/{id}/discard", resolve("outbox row", a.queries.DiscardParked))
		router.Post("/messaging/outbox/resend", web.JSON(a.resend))
		router.Post("/messaging/outbox/known", web.JSON(a.known))
		router.Post("/messaging/outbox/keep", web.Handle(a.keep))
		router.Post("/messaging/state", web.JSON(a.sendState))
	}
	if a.Jobs != nil {
		router.Get("/jobs/status", web.JSON(a.jobsStatus))
		router.Post("/jobs/search", web.JSON(a.searchJobs))
		router.Get("/jobs/stuck", web.JSON(a.listStuckJobs))
		router.Post("/jobs/stuck/{id}/retry", resolve("job", a.Jobs.Retry))
		router.Post("/jobs/stuck/{id}/discard", resolve("job", a.Jobs.Discard))
		router.Post("/jobs/list", web.JSON(a.listJobs))
		router.Post("/jobs/{id}/run-now", steerJob("waiting, paused or parked", a.Jobs.RunNow))
		router.Post("/jobs/{id}/cancel", steerJob("waiting, paused or parked", a.Jobs.Cancel))
		router.Post("/jobs/{id}/abort", steerJob("running", a.Jobs.Abort))
		router.Post("/jobs/pause", steerKind("This is already paused.", a.Jobs.Pause))
		router.Post("/jobs/resume", steerKind("No operator has paused this.", a.Jobs.Resume))
	}
	return router
}

// resolve serves the retry or the discard of one parked thing.
func resolve(thing string, act func(context.Context, uuid.UUID) (changed int64, err error)) http.HandlerFunc {
	return web.Handle(func(w http.ResponseWriter, r *http.Request) error {
		id, _ := uuid.Parse(chi.URLParam(r, "id")) // nothing has an id that is not a UUID
		changed, err := act(r.Context(), id)
		if err == nil && changed == 0 {
			return web.Refuse(http.StatusNotFound, "No parked %s has this id.", thing)
		}
		return answerDone(w, err)
	})
}

func (a api) inTx(ctx context.Context, f func(*transaction.Loan) error) error {
	return a.DB.Run(ctx, transaction.Options{}, f)
}
