package messaging

import (
	"context"
	"errors"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/messaging/internal/broker"
	"example.com/orderflow/pkg/messaging/internal/flow"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/web"
)

// outboxAdmin is the part of the admin API about the outbox.
type outboxAdmin struct {
	*Bus
	queries *store.Queries
}

func (a outboxAdmin) findOutbox(r *http.Request) ([]adminapi.OutboxRow, error) {
	id, err := web.Param(r, "id")
	if err != nil {
		return nil, err
	}
	messageID, _ := uuid.Parse(id) // other kinds of id need not be UUIDs
	params := store.FindOutboxParams{MessageID: messageID, ID: id, MaxRows: adminapi.MaxBatch}
	return outboxRows(a.queries.FindOutbox(r.Context(), params))
}

func (a outboxAdmin) listParked(r *http.Request) ([]adminapi.OutboxRow, error) {
	paging, err := web.ReadPaging(r, 0, web.ParseInt)
	if err != nil {
		return nil, err
	}
	params := store.ListParkedParams{After: paging.Cursor, MaxRows: adminapi.MaxBatch}
	return outboxRows(a.queries.ListParked(r.Context(), params))
}

type outboxRow interface {
	store.FindOutboxRow | store.ListPublishedRow | store.ListPublishedOfRow | store.ListParkedRow
}

func outboxRows[Row outboxRow](rows []Row, err error) ([]adminapi.OutboxRow, error) {
	shown := make([]adminapi.OutboxRow, len(rows))
	for i := range rows {
		row := store.FindOutboxRow(rows[i])
		shown[i] = adminapi.OutboxRow{
			Position:      row.Position,
			MessageID:     row.MessageID.String(),
			Exchange:      row.Exchange,
			Type:          row.Type,
			AggregateID:   row.AggregateID,
			CorrelationID: row.CorrelationID,
			CausationID:   row.CausationID,
			CreatedAt:     row.CreatedAt,
			Attempts:      row.Attempts,
			LastError:     row.LastError,
			ParkedAt:      row.ParkedAt,
			PublishedAt:   row.PublishedAt,
		}
		if row.PublishedSeq != nil {
			shown[i].Seq = *row.PublishedSeq
		}
	}
	return shown, err
}

func (a outboxAdmin) unpark(w http.ResponseWriter, r *http.Request) error {
	id, _ := uuid.Parse(chi.URLParam(r, "id"))
	changed, err := a.queries.Unpark(r.Context(), id)
	a.db.doorbell.Ring()
	return answerChange(w, changed, err)
}

func (a outboxAdmin) discard(w http.ResponseWriter, r *http.Request) error {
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

// resend goes straight to the one queue: through the exchange, every other subscriber would get a copy too.
// Any queue will do, since another team's subscription is not in our list.
func (a outboxAdmin) resend(r *http.Request) (adminapi.Resent, error) {
	result := adminapi.Resent{Sent: []string{}, Gone: []string{}}
	request, err := web.Decode[adminapi.Resend](r)
	if err != nil {
		return result, err
	}
	if checkName("the queue", request.Queue) != nil || len(request.MessageIDs) > adminapi.MaxBatch {
		return result, web.Refuse(http.StatusUnprocessableEntity, "Name a queue, and at most %d messages.", adminapi.MaxBatch)
	}

	var batch []broker.Outgoing
	size := 0
	for _, id := range request.MessageIDs {
		messageID, _ := uuid.Parse(id)
		row, err := a.queries.GetPublished(r.Context(), messageID)
		if errors.Is(err, pgx.ErrNoRows) {
			result.Gone = append(result.Gone, id)
			continue
		} else if err != nil {
			return result, err
		}
		message := envelope(a.config.Name, store.ClaimOutboxRow(row))
		batch = append(batch, broker.Outgoing{Message: message, RoutingKey: request.Queue})
		result.Sent = append(result.Sent, message.ID)
		if size += len(row.Body); size >= flow.MaxBytes {
			if err := a.send(r.Context(), batch); err != nil {
				return result, err
			}
			batch, size = nil, 0
		}
	}
	return result, a.send(r.Context(), batch)
}

func (a outboxAdmin) send(ctx context.Context, batch []broker.Outgoing) error {
	for i, err := range a.publisher.sender.Send(ctx, batch) {
		if errors.Is(err, broker.ErrReturned) {
			return web.Refuse(http.StatusUnprocessableEntity, "The broker has no queue %q.", batch[i].RoutingKey)
		}
		if err != nil {
			return web.Refuse(http.StatusServiceUnavailable, "Re-sending %s failed: %v.", batch[i].ID, err)
		}
	}
	return nil
}
