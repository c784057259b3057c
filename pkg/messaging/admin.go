package messaging

import (
	"errors"
	"net/http"
	"slices"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/messaging/internal/broker"
	"example.com/orderflow/pkg/messaging/internal/flow"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/web"
)

// AdminHandler serves, under /messaging/, the API through which the ops service traces, reconciles and
// re-sends. Requests must carry token as a bearer token; with an empty one the API is off.
func (b *Bus) AdminHandler(token string) http.Handler {
	router := web.NewRouter()
	if token == "" {
		return router
	}
	a := admin{b, store.New(b.db.pool)}
	router.Use(web.RequireToken(token))
	router.Get("/messaging/status", web.JSON(a.status))
	router.Post("/messaging/inbox/search", web.JSON(a.searchInbox))
	router.Get("/messaging/held", web.JSON(heldAdmin{b}.list))
	router.Post("/messaging/held/skip", web.Handle(heldAdmin{b}.skip))
	if b.publisher != nil {
		router.Get("/messaging/outbox", web.JSON(a.findOutbox))
		router.Get("/messaging/outbox/published", web.JSON(a.listPublished))
		router.Get("/messaging/outbox/parked", web.JSON(a.listParked))
		router.Post("/messaging/outbox/parked/{id}/retry", web.Handle(a.unpark))
		router.Post("/messaging/outbox/parked/{id}/discard", web.Handle(a.discard))
		router.Post("/messaging/outbox/resend", web.JSON(a.resend))
	}
	return router
}

type admin struct {
	*Bus
	queries *store.Queries
}

func (a admin) status(r *http.Request) (status adminapi.Status, err error) {
	activity, err := a.queries.Activity(r.Context())
	if err != nil {
		return status, err
	}
	status = adminapi.Status{
		Now: activity.Now, HandledPerSecond: activity.HandledPerSecond, Subscriptions: []adminapi.Subscription{},
		InboxRetentionSeconds: a.config.InboxRetention.Seconds(),
	}
	registered, err := a.queries.ListSubscriptions(r.Context())
	if err != nil {
		return status, err
	}
	maxLength := a.config.Topology.MaxLength
	if a.config.Topology.Quorum {
		maxLength = 0
	}
	for _, s := range a.config.Subscriptions {
		if i := slices.IndexFunc(registered, func(row store.ListSubscriptionsRow) bool { return row.Queue == s.Queue }); i >= 0 {
			shown := adminapi.Subscription{
				Queue: s.Queue, Exchange: s.Exchange, Pattern: s.Pattern, MaxLength: maxLength,
				Since: registered[i].Since, Behind: registered[i].Behind,
			}
			if c := a.consumerOf(s.Queue); c != nil {
				shown.Consumes, shown.RetryQueues = true, c.topology.RetryQueues()
				shown.InOrder = c.options.InOrder
			}
			if shown.InOrder {
				held, err := a.queries.CountHeld(r.Context(), s.Queue)
				if err != nil {
					return status, err
				}
				shown.Held = held.Events
			}
			status.Subscriptions = append(status.Subscriptions, shown)
		}
	}
	if a.publisher == nil {
		return status, nil
	}
	backlog, err := a.queries.OutboxBacklog(r.Context(), store.BacklogCountLimit)
	status.Outbox = &adminapi.OutboxStatus{
		Exchange: a.config.Exchange, Pending: backlog.Pending, Parked: backlog.Parked, OldestSeconds: backlog.OldestSeconds,
		SendsTo: a.config.SendsTo, Head: activity.Head, PublishedPerSecond: activity.PublishedPerSecond,
	}
	if problem := a.publisher.health.get(); problem != nil {
		status.Outbox.Problem = problem.Error()
	}
	return status, err
}

func (a admin) searchInbox(r *http.Request) ([]adminapi.InboxRow, error) {
	search, err := web.Decode[adminapi.InboxSearch](r)
	if err != nil {
		return nil, err
	}
	if len(search.MessageIDs) > adminapi.MaxBatch || search.AggregateID != nil && !text.Storable(*search.AggregateID) {
		return nil, web.Refuse(http.StatusUnprocessableEntity, "Name at most %d messages, and an aggregate without NUL.", adminapi.MaxBatch)
	}
	rows, err := a.queries.FindInbox(r.Context(), store.FindInboxParams{
		MessageIds:  slices.DeleteFunc(search.MessageIDs, func(id string) bool { return !validMessageID(id) }),
		AggregateID: search.AggregateID, MaxRows: int32(adminapi.MaxBatch * (len(a.consumers) + 1)),
	})
	found := make([]adminapi.InboxRow, len(rows))
	for i, row := range rows {
		found[i] = adminapi.InboxRow(row)
	}
	return found, err
}

func (a admin) findOutbox(r *http.Request) ([]adminapi.OutboxRow, error) {
	id, err := web.Param(r, "id")
	if err != nil {
		return nil, err
	}
	messageID, _ := uuid.Parse(id) // other kinds of id need not be UUIDs
	return outboxRows(a.queries.FindOutbox(r.Context(), store.FindOutboxParams{MessageID: messageID, ID: id, MaxRows: adminapi.MaxBatch}))
}

func (a admin) listPublished(r *http.Request) ([]adminapi.OutboxRow, error) {
	paging, err := web.ReadPaging(r, 0, web.ParseInt)
	if err != nil {
		return nil, err
	}
	return outboxRows(a.queries.ListPublished(r.Context(), store.ListPublishedParams{After: paging.Cursor, MaxRows: adminapi.MaxBatch}))
}

func (a admin) listParked(r *http.Request) ([]adminapi.OutboxRow, error) {
	paging, err := web.ReadPaging(r, 0, web.ParseInt)
	if err != nil {
		return nil, err
	}
	return outboxRows(a.queries.ListParked(r.Context(), store.ListParkedParams{After: paging.Cursor, MaxRows: adminapi.MaxBatch}))
}

func outboxRows[Row store.FindOutboxRow | store.ListPublishedRow | store.ListParkedRow](rows []Row, err error) ([]adminapi.OutboxRow, error) {
	shown := make([]adminapi.OutboxRow, len(rows))
	for i := range rows {
		row := store.FindOutboxRow(rows[i])
		shown[i] = adminapi.OutboxRow{
			Position: row.Position, MessageID: row.MessageID.String(), Exchange: row.Exchange, Type: row.Type,
			AggregateID: row.AggregateID, CorrelationID: row.CorrelationID, CausationID: row.CausationID, CreatedAt: row.CreatedAt,
			Attempts: row.Attempts, LastError: row.LastError, ParkedAt: row.ParkedAt, PublishedAt: row.PublishedAt,
		}
		if row.PublishedSeq != nil {
			shown[i].Seq = *row.PublishedSeq
		}
	}
	return shown, err
}

func (a admin) unpark(w http.ResponseWriter, r *http.Request) error {
	id, _ := uuid.Parse(chi.URLParam(r, "id"))
	changed, err := a.queries.Unpark(r.Context(), id)
	a.db.doorbell.Ring()
	return answerChange(w, changed, err)
}

func (a admin) discard(w http.ResponseWriter, r *http.Request) error {
	id, _ := uuid.Parse(chi.URLParam(r, "id"))
	changed, err := a.queries.DiscardParked(r.Context(), id)
	return answerChange(w, changed, err)
}

func answerChange(w http.ResponseWriter, changed int64, err error) error {
	if err != nil {
		return err
	}
	if changed == 0 {
		return web.Refuse(http.StatusNotFound, "No parked outbox row has this id.")
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// resend goes straight to the one queue. Through the exchange, every other subscriber would get a copy too.
func (a admin) resend(r *http.Request) (adminapi.Resent, error) {
	result := adminapi.Resent{Sent: []string{}, Gone: []string{}}
	request, err := web.Decode[adminapi.Resend](r)
	if err != nil {
		return result, err
	}
	// Any queue will do, since another team's subscription is not in our list. The broker returns what has no queue.
	if checkName("", request.Queue) != nil || len(request.MessageIDs) > adminapi.MaxBatch {
		return result, web.Refuse(http.StatusUnprocessableEntity, "Name a queue, and at most %d messages.", adminapi.MaxBatch)
	}
	var batch []broker.Outgoing
	size := 0
	for i, id := range request.MessageIDs {
		messageID, _ := uuid.Parse(id)
		switch row, err := a.queries.GetPublished(r.Context(), messageID); {
		case errors.Is(err, pgx.ErrNoRows):
			result.Gone = append(result.Gone, id)
		case err != nil:
			return result, err
		default:
			batch = append(batch, broker.Outgoing{Message: envelope(a.config.Name, store.ClaimOutboxRow(row)), RoutingKey: request.Queue})
			size += len(row.Body)
		}
		if size < flow.MaxBytes && i < len(request.MessageIDs)-1 {
			continue
		}
		for j, err := range a.publisher.sender.Send(r.Context(), batch) {
			if errors.Is(err, broker.ErrReturned) {
				return result, web.Refuse(http.StatusUnprocessableEntity, "The broker has no queue %q.", request.Queue)
			}
			if err != nil {
				return result, web.Refuse(http.StatusServiceUnavailable, "Re-sending %s failed: %v.", batch[j].ID, err)
			}
			result.Sent = append(result.Sent, batch[j].ID)
		}
		batch, size = nil, 0
	}
	return result, nil
}
