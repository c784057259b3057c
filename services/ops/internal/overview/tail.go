package overview

import (
	"context"
	"time"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/messaging/operator"
	"example.com/orderflow/services/ops/internal/refusal"
)

// Tail passes events on as they are published, until ctx ends or see fails. It may miss some.
func (o *Overview) Tail(ctx context.Context, listening func(), see func(opsapi.Event) error) error {
	s, err := o.Fleet.Survey(ctx)
	if err != nil {
		return err
	}
	var subscriptions []messaging.Subscription
	for _, q := range s.Queues {
		for _, b := range q.Bindings {
			subscriptions = append(subscriptions, messaging.Subscription{Exchange: b.Exchange, Pattern: b.Pattern})
		}
	}
	if subscriptions == nil {
		return refusal.Unavailable.Errorf("No service has said what it subscribes to.")
	}
	err = o.Fleet.Broker.Tail(ctx, subscriptions, listening, func(m operator.Message) error {
		return see(opsapi.Event{
			At: time.Now(), Type: m.Type, MessageID: m.ID, AggregateID: m.AggregateID(), CorrelationID: m.CorrelationID,
		})
	})
	return refusal.Unavailable.Errorf("The tail ended: %v.", err)
}
