package admin

import (
	"context"
	"errors"
	"net/http"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/pkg/messaging/internal/pacing"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/web"
)

func (a api) findOutbox(ctx context.Context, id adminapi.ID) ([]adminapi.OutboxRow, error) {
	return outboxRows(a.queries.FindOutbox(ctx, store.FindOutboxParams{MessageID: id.UUID(), ID: id.ID, MaxRows: adminapi.MaxBatch}))
}

func (a api) listParked(ctx context.Context, after adminapi.Position) ([]adminapi.OutboxRow, error) {
	return outboxRows(a.queries.ListParked(ctx, store.ListParkedParams{After: after.Cursor, MaxRows: adminapi.MaxBatch}))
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

const notParked = "No parked outbox row has this id."

func (a api) retryParked(ctx context.Context, id adminapi.ID) (none, error) {
	defer a.Outbox.WakeRelay()
	changed, err := a.queries.Unpark(ctx, id.UUID())
	return endpoint.Changed(changed, err, notParked)
}

func (a api) discardParked(ctx context.Context, id adminapi.ID) (none, error) {
	changed, err := a.queries.DiscardParked(ctx, id.UUID())
	return endpoint.Changed(changed, err, notParked)
}

// resend goes straight to the one queue: through the exchange, every other subscriber would get a copy too.
// Any queue will do, since another team's subscription is not in our list.
func (a api) resend(ctx context.Context, request adminapi.Resend) (adminapi.Resent, error) {
	result := adminapi.Resent{Sent: []string{}, Gone: []string{}}
	if broker.CheckName("the queue", request.Queue) != nil || len(request.MessageIDs) > adminapi.MaxBatch {
		return result, web.Refuse(http.StatusUnprocessableEntity, "Name a queue, and at most %d messages.", adminapi.MaxBatch)
	}

	var batch []broker.Outgoing
	size := 0
	for _, id := range request.MessageIDs {
		messageID, _ := uuid.Parse(id)
		row, err := a.queries.GetPublished(ctx, messageID)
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
			if err := a.send(ctx, batch); err != nil {
				return result, err
			}
			batch, size = nil, 0
		}
	}
	return result, a.send(ctx, batch)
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
