package services

import (
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/store"
)

// assumedRetention is the library's default, used until a queue's consumer has said what its own is.
const assumedRetention = 30 * 24 * time.Hour

// Queue is a work queue.
type Queue struct {
	store.Queue
	Bindings []opsapi.Binding
	// RetryQueues are all that it has ever been known to have.
	RetryQueues []string
	// Consumer is nil if the queue's service did not answer. Said is what it said.
	Consumer *Service
	Said     adminapi.Subscription
	// forgetsThrough is nil unless the consumer has said.
	forgetsThrough *time.Time
}

// Stray is a queue that nobody claims.
func Stray(name string) *Queue {
	return &Queue{Queue: store.Queue{Name: name, Service: name, InboxRetention: assumedRetention}}
}

// Unlisted is a queue that no service lists, with the bindings that it is known to have.
func Unlisted(name string, bindings []opsapi.Binding) *Queue {
	q := Stray(name)
	q.Bindings = bindings
	q.syncBindings(false)
	return q
}

// Horizon is the time before which a message may no longer be recognized as a duplicate. It stays a tenth
// inside the inbox's retention, since a message sent now may wait in its queue while the inbox is pruned.
func (q *Queue) Horizon() time.Time { return time.Now().Add(-q.InboxRetention / 10 * 9) }

// RemembersFrom is Horizon, or earlier if the consumer says that it has forgotten nothing so recent. That is so after
// an outage longer than the inbox's retention, in which it handled nothing that it could forget.
func (q *Queue) RemembersFrom() time.Time {
	if q.forgetsThrough != nil && q.forgetsThrough.Before(q.Horizon()) {
		return *q.forgetsThrough
	}
	return q.Horizon()
}

// Takes reports whether the queue is bound to an event.
func (q *Queue) Takes(exchange, routingKey string) bool {
	return slices.ContainsFunc(q.Bindings, func(b opsapi.Binding) bool {
		return b.Exchange == exchange && adminapi.TopicMatches(b.Pattern, routingKey)
	})
}

func (q *Queue) learn(subscription adminapi.Subscription, service *Service, status adminapi.Status) {
	if subscription.Since.Before(q.Since) {
		q.Since = subscription.Since
	}
	q.MaxLength = int32(subscription.MaxLength)
	q.bind(opsapi.Binding{Exchange: subscription.Exchange, Pattern: subscription.Pattern})
	if subscription.Consumes {
		q.Service, q.InboxRetention = service.Name, time.Duration(status.InboxRetentionSeconds*float64(time.Second))
		q.Consumer, q.Said, q.forgetsThrough = service, subscription, status.InboxForgetsThrough
	}
}

func (q *Queue) bind(b opsapi.Binding) {
	if !slices.Contains(q.Bindings, b) {
		q.Bindings = append(q.Bindings, b)
	}
}

// syncBindings brings the stored bindings up to date. Those of a consumer that is away still count, since
// it may be the only one that knows of them.
func (q *Queue) syncBindings(away bool) {
	if away {
		for i, exchange := range q.Exchanges {
			q.bind(opsapi.Binding{Exchange: exchange, Pattern: q.Patterns[i]})
		}
	}
	q.Exchanges, q.Patterns = []string{}, []string{}
	for _, b := range q.Bindings {
		q.Exchanges, q.Patterns = append(q.Exchanges, b.Exchange), append(q.Patterns, b.Pattern)
	}
}
