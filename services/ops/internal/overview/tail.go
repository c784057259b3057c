package overview

import (
	"context"
	"net/http"
	"time"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/queues"
)

// Tail passes events on as they are published, until ctx ends or see fails. It may miss some.
func (o *Overview) Tail(ctx context.Context, listening func(), see func(opsapi.Event) error) error {
	s, err := o.Directory.Survey(ctx)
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
		return web.Refuse(http.StatusServiceUnavailable, "No service has said what it subscribes to.")
	}
	err = o.Directory.Broker.Tail(ctx, subscriptions, listening, func(m queues.Message) error {
		return see(opsapi.Event{
			At: time.Now(), Type: m.Type, MessageID: m.ID, AggregateID: m.AggregateID(), CorrelationID: m.CorrelationID,
		})
	})
	return web.Refuse(http.StatusServiceUnavailable, "The tail ended: %v.", err)
}
