// Package notifications is the notification service: a handler that records each email as due, a sender
// that works through those records, and the API over them.
package notifications

import (
	"context"
	"encoding/json"

	"github.com/google/uuid"

	"example.com/orderflow/internal/tracing"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/services/notification/internal/store"
)

// OnCreated only records that an email is due. Sending it here would send it again on every rollback.
func (s *Sender) OnCreated(ctx context.Context, tx messaging.Tx, m messaging.Message[events.OrderCreated]) error {
	content, err := json.Marshal(m.Event.Order)
	if err != nil {
		return messaging.Permanent(err)
	}
	traceparent, _ := tracing.Save(ctx)
	tx.AfterCommit(s.wake.Notify)
	return store.New(tx.Guarded()).RecordDue(ctx, store.RecordDueParams{
		ID: uuid.Must(uuid.NewV7()), OrderID: m.Event.ID, Content: content,
		MessageID: m.ID, CorrelationID: m.CorrelationID, Traceparent: traceparent,
	})
}
