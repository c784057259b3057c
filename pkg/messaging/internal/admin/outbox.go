package admin

import (
	"context"
	"errors"
	"net/http"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/broker"
	"example.com/orderflow/pkg/messaging/internal/pacing"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/web"
)

func (a api) findOutbox(r *http.Request) ([]adminapi.OutboxRow, error) {
	id, err := web.Param(r, "id")
	if err != nil {
		return nil, err
	}
	messageID, _ := uuid.Parse(id) // other kinds of id need not be UUIDs
	params := store.FindOutboxParams{MessageID: messageID, ID: id, MaxRows: adminapi.MaxBatch}
	return outboxRows(a.queries.FindOutbox(r.Context(), params))
}

func (a api) listParked(r *http.Request) ([]adminapi.OutboxRow, error) {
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

func (a api) unpark(ctx context.Context, id uuid.UUID) (changed int64, err error) {
	defer a.Outbox.WakeRelay()
	return a.queries.Unpark(ctx, id)
}

// resend goes straight to the one queue: through the exchange, every other subscriber would get a copy too.
// Any queue will do, since another team's subscription is not in our list.
func (a api) resend(r *http.Request) (adminapi.Resent, error) {
	result := adminapi.Resent{Sent: []string{}, Gone: []string{}}
	request, err := web.Decode[adminapi.Resend](r)
	if err != nil {
		return result, err
	}
	if broker.CheckName("the queue", request.Queue) != nil || len(request.MessageIDs) > adminapi.MaxBatch {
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
		message := store.Envelope(a.Name, store.ClaimOutboxRow(row))
		batch = append(batch, broker.Outgoing{Message: message, RoutingKey: request.Queue})
		result.Sent = append(result.Sent, message.ID)
		if size += len(row.Body); size >= pacing.MaxBytes {
			if err := a.send(r.Context(), batch); err != nil {
				return result, err
			}
			batch, size = nil, 0
		}
	}
	return result, a.send(r.Context(), batch)
}

func (a api) send(ctx context.Context, batch []broker.Outgoing) error {
	for i, err := range a.Outbox.Sender.Send(ctx, batch) {
		if errors.Is(err, broker.ErrReturned) {
			return web.Refuse(http.StatusUnprocessableEntity, "The broker has no queue %q.", batch[i].RoutingKey)
		}
		if err != nil {
			return web.Refuse(http.StatusServiceUnavailable, "Re-sending %s failed: %v.", batch[i].ID, err)
		}
	}
	return nil
}
