// Package notifications is the notification service: a handler that adds a job for each email, the function
// that does that job, and the API over them.
package notifications

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/services/notification/internal/store"
)

// OnCreated only adds the email's job. Sending it here would send it again on every rollback.
func OnCreated(ctx context.Context, tx messaging.Tx, m messaging.Message[events.OrderCreated]) error {
	id, order := uuid.Must(uuid.NewV7()), m.Event.Order
	err := store.New(tx.Guarded()).Record(ctx, store.RecordParams{ID: id, OrderID: order.ID, MessageID: m.ID})
	if err != nil {
		return fmt.Errorf("record the notification of order %s: %w", order.ID, err)
	}
	return jobs.Add(ctx, tx, Email{MessageID: messageIDOf(order.ID), Order: order}, jobs.ID(id))
}

// messageIDOf depends on the order alone, so an email that is sent again from a restored database repeats it.
func messageIDOf(orderID string) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte("orderflow:confirmation:"+orderID)).String()
}
