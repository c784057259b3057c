// Package admin serves the API through which ops traces, reconciles, re-sends, erases and resolves stuck work.
// api/admin.yaml describes it.
package admin

import (
	"context"
	"net/http"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/scrub"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/internal/wiring"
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
	Outbox  *Outbox
	Jobs    wiring.Jobs
	Failing func() *adminapi.FailingRequests
	// Headline is nil unless the service offers that.
	Headline func(ctx context.Context, aggregateID string) (string, error)
	// Find and EraseOwn are the service's own part in an erasure. EraseOwn counts the rows that it changed, by kind.
	Find     func(ctx context.Context, subject string) (adminapi.Holdings, error)
	EraseOwn func(context.Context, *transaction.Handle, adminapi.Erase, scrub.Person) (map[string]int64, error)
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
	Optional  []string
	Retention time.Duration
	Sender    *broker.Sender
	Health    *broker.Health
	WakeRelay func()
	// States lists the current state of aggregates. It is nil unless the service offers that.
	States func(context.Context, adminapi.SendState) ([]State, error)
}

type none = endpoint.None

type api struct {
	Service
	queries *store.Queries
}

// Handler serves the API to requests that carry the bearer token.
func Handler(token string, service Service) http.Handler {
	a := api{Service: service, queries: store.New(postgres.ReadCommitted{Pool: service.DB.Pool})}
	router := web.NewRouter()
	router.Use(web.RequireToken(token))

	adminapi.GetStatus.Serve(router, a.status)
	adminapi.SearchInbox.Serve(router, a.searchInbox)
	adminapi.ListInbox.Serve(router, a.listInbox)
	adminapi.NoteDiscards.Serve(router, a.noteDiscards)
	adminapi.Bookmarking.Serve(router, a.moveBookmark)
	adminapi.ListHeld.Serve(router, a.listHeld)
	adminapi.SkipGap.Serve(router, a.skip)
	adminapi.FindSubject.Serve(router, a.find)
	adminapi.EraseSubject.Serve(router, a.erase)
	adminapi.CollectLog.Serve(router, a.collectAudit)
	if a.Headline != nil {
		adminapi.GetHeadline.Serve(router, a.headline)
	}
	if a.Outbox != nil {
		adminapi.FindOutbox.Serve(router, a.findOutbox)
		adminapi.ListPublished.Serve(router, a.listPublished)
		adminapi.ListParked.Serve(router, a.listParked)
		adminapi.RetryParked.Serve(router, a.retryParked)
		adminapi.DiscardParked.Serve(router, a.discardParked)
		adminapi.ResendEvents.Serve(router, a.resend)
		adminapi.FindKnown.Serve(router, a.known)
		adminapi.KeepEvents.Serve(router, a.keep)
		adminapi.SendStates.Serve(router, a.sendState)
	}
	if a.Jobs != nil {
		a.Jobs.Mount(router)
	}
	return router
}

func (a api) inTx(ctx context.Context, f func(*transaction.Handle) error) error {
	return a.DB.Run(ctx, transaction.Options{}, f)
}
