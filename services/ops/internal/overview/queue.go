package overview

import (
	"context"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/services"
)

const brokerAway = "the broker cannot be reached"

// describeQueue gives each figure as it was just measured, or else the reason why it was not.
func describeQueue(ctx context.Context, s *services.Survey, q *services.Queue) opsapi.Queue {
	shown := opsapi.Queue{
		Queue: q.Name, Service: q.Service, MaxLength: int(q.MaxLength), Patterns: q.Patterns,
		Bindings: append([]opsapi.Binding{}, q.Bindings...), Unknown: map[string]string{},
	}
	for _, b := range q.Bindings {
		shown.Exchange = b.Exchange
	}

	switch measured, answered := s.Measure(ctx, q.Name); {
	case !answered:
		shown.Unknown["ready"], shown.Unknown["consumers"] = brokerAway, brokerAway
	case !measured.Exists:
		shown.Unknown["ready"], shown.Consumers = "the broker has no such queue", new(0)
	default:
		shown.Ready, shown.Consumers = &measured.Ready, &measured.Consumers
	}

	consumerAway := q.Service + " cannot be reached"
	if q.Consumer == nil {
		shown.Unknown["handled_per_second"], shown.Unknown["held"] = consumerAway, consumerAway
	} else {
		shown.HandledPerSecond, shown.Held = &q.Said.HandledPerSecond, &q.Said.Held
	}

	if place := q.Said.Place; place != nil && place.HoldsFrom != nil {
		shown.Behind = *place.HoldsFrom
	} else if place != nil && shown.Ready != nil && *shown.Ready > 0 {
		shown.Behind = place.Received
	}

	retrying := 0
	for _, retryQueue := range q.RetryQueues {
		measured, _ := s.Measure(ctx, retryQueue)
		retrying += measured.Ready
	}
	switch {
	case s.Missed(services.BrokerName):
		shown.Unknown["retrying"] = brokerAway
	case q.Consumer == nil && len(q.RetryQueues) == 0: // it has never said which they are
		shown.Unknown["retrying"] = consumerAway
	default:
		shown.Retrying = &retrying
	}
	return shown
}
