package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/fleet"
	"example.com/orderflow/services/ops/internal/store"
)

// assumedRetention is the library's default, used until a queue's consumer has said what its own is.
const assumedRetention = 30 * 24 * time.Hour

// survey is what the services say of themselves now, filled in from memory for those that do not answer.
type survey struct {
	producers   []producer
	consumers   []*fleet.Service
	queues      []*workQueue
	unreachable []opsapi.Unreachable
	// leftOver holds the bindings that were once claimed, and are not now.
	leftOver []store.Binding
}

type producer struct {
	*fleet.Service
	adminapi.OutboxStatus
	now time.Time
}

type workQueue struct {
	store.Queue
	bindings []binding
	// consumer is nil if the queue's service did not answer.
	consumer         *fleet.Service
	behind, inOrder  bool
	held             int64
	retryQueues      []string
	handledPerSecond float64
}

type binding struct{ exchange, pattern string }

func (o *Ops) survey(ctx context.Context) (*survey, error) {
	statuses, failures := make([]adminapi.Status, len(o.services)), make([]error, len(o.services))
	var asking sync.WaitGroup
	for i, service := range o.services {
		asking.Go(func() { statuses[i], failures[i] = service.Status(ctx) })
	}
	remembered, err := o.queries.ListQueues(ctx)
	asking.Wait()
	if err != nil {
		return nil, fmt.Errorf("list queues: %w", err)
	}

	s := &survey{unreachable: []opsapi.Unreachable{}}
	for _, row := range remembered {
		s.queues = append(s.queues, &workQueue{Queue: row})
	}
	for i, service := range o.services {
		if failures[i] != nil {
			s.miss(service.Name, failures[i])
			continue
		}
		if outbox := statuses[i].Outbox; outbox != nil {
			s.producers = append(s.producers, producer{service, *outbox, statuses[i].Now})
		}
		for _, subscription := range statuses[i].Subscriptions {
			if s.queue(subscription.Queue) == nil {
				s.queues = append(s.queues, o.newQueue(subscription))
			}
			s.queue(subscription.Queue).learn(subscription, service, statuses[i])
			if subscription.Consumes && !slices.Contains(s.consumers, service) {
				s.consumers = append(s.consumers, service)
			}
		}
	}
	for _, q := range s.queues {
		q.syncBindings(s.missed(q.Service))
		if !slices.ContainsFunc(remembered, func(row store.Queue) bool { return reflect.DeepEqual(row, q.Queue) }) {
			if err := o.queries.SaveQueue(ctx, store.SaveQueueParams(q.Queue)); err != nil {
				return nil, fmt.Errorf("remember queue %s: %w", q.Name, err)
			}
		}
	}
	// A remembered queue that nobody mentions, though everybody answered, has been retired.
	s.queues = slices.DeleteFunc(s.queues, func(q *workQueue) bool { return q.bindings == nil && len(s.unreachable) == 0 })
	slices.SortFunc(s.queues, func(a, b *workQueue) int { return cmp.Compare(a.Name, b.Name) })
	return s, o.rememberBindings(ctx, s)
}

// newQueue goes by the naming convention until the queue's consumer has answered once.
func (o *Ops) newQueue(subscription adminapi.Subscription) *workQueue {
	q := &workQueue{Queue: store.Queue{Name: subscription.Queue, Service: subscription.Queue, Since: subscription.Since, InboxRetention: assumedRetention}}
	for _, service := range o.services {
		if q.Name == subscription.Exchange+"-"+service.Name+"-queue" {
			q.Service = service.Name
		}
	}
	return q
}

func (q *workQueue) learn(subscription adminapi.Subscription, service *fleet.Service, status adminapi.Status) {
	if subscription.Since.Before(q.Since) {
		q.Since = subscription.Since
	}
	q.MaxLength = int32(subscription.MaxLength)
	q.bind(binding{subscription.Exchange, subscription.Pattern})
	if subscription.Consumes {
		q.Service, q.InboxRetention = service.Name, time.Duration(status.InboxRetentionSeconds*float64(time.Second))
		q.consumer, q.behind, q.retryQueues, q.handledPerSecond = service, subscription.Behind, subscription.RetryQueues, status.HandledPerSecond
		q.inOrder, q.held = subscription.InOrder, subscription.Held
	}
}

func (q *workQueue) bind(b binding) {
	if !slices.Contains(q.bindings, b) {
		q.bindings = append(q.bindings, b)
	}
}

// syncBindings brings the stored bindings up to date. Those of a consumer that is away still count, since
// it may be the only one that knows of them.
func (q *workQueue) syncBindings(away bool) {
	if away {
		for i, exchange := range q.Exchanges {
			q.bind(binding{exchange, q.Patterns[i]})
		}
	}
	q.Exchanges, q.Patterns = []string{}, []string{}
	for _, b := range q.bindings {
		q.Exchanges, q.Patterns = append(q.Exchanges, b.exchange), append(q.Patterns, b.pattern)
	}
}

func (s *survey) queue(name string) *workQueue {
	if i := slices.IndexFunc(s.queues, func(q *workQueue) bool { return q.Name == name }); i >= 0 {
		return s.queues[i]
	}
	return nil
}

// producersOf lists those that publish to an exchange that the queue is bound to.
func (s *survey) producersOf(q *workQueue) []producer {
	return slices.DeleteFunc(slices.Clone(s.producers), func(p producer) bool {
		return !slices.ContainsFunc(q.bindings, func(b binding) bool {
			return b.exchange == p.Exchange || slices.Contains(p.SendsTo, b.exchange)
		})
	})
}

func (s *survey) miss(service string, err error) {
	var unreachable *fleet.UnreachableError
	if errors.As(err, &unreachable) {
		err = unreachable.Err
	}
	if !s.missed(service) {
		s.unreachable = append(s.unreachable, opsapi.Unreachable{Service: service, Error: err.Error()})
	}
}

func (s *survey) missed(service string) bool {
	return slices.ContainsFunc(s.unreachable, func(u opsapi.Unreachable) bool { return u.Service == service })
}

// horizon is the time before which a message may no longer be recognized as a duplicate. It stays a tenth
// inside the inbox's retention, since a message sent now may wait in its queue while the inbox is pruned.
func (q *workQueue) horizon() time.Time { return time.Now().Add(-q.InboxRetention / 10 * 9) }

// takes reports whether the queue is bound to an event.
func (q *workQueue) takes(exchange, routingKey string) bool {
	return slices.ContainsFunc(q.bindings, func(b binding) bool {
		return b.exchange == exchange && topicMatches(strings.Split(b.pattern, "."), strings.Split(routingKey, "."))
	})
}

// topicMatches follows AMQP: * stands for one word, and # for any number.
func topicMatches(pattern, words []string) bool {
	switch {
	case len(pattern) == 0:
		return len(words) == 0
	case pattern[0] == "#":
		return topicMatches(pattern[1:], words) || len(words) > 0 && topicMatches(pattern, words[1:])
	}
	return len(words) > 0 && (pattern[0] == "*" || pattern[0] == words[0]) && topicMatches(pattern[1:], words[1:])
}
