package trace

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/services/ops/internal/queues"
	"example.com/orderflow/services/ops/internal/services"
)

// journey turns a message's records into a timeline, and a verdict for each queue that it concerns.
func (e *evidence) journey(s *services.Survey, measured map[string]queues.Queue) opsapi.Journey {
	j := opsapi.Journey{MessageID: e.id}
	var queues []string
	if row := e.outbox; row != nil {
		j.Type, j.AggregateID, j.CorrelationID = row.Type, row.AggregateID, row.CorrelationID
		j.CausationID = row.CausationID
		for _, q := range s.Queues {
			if q.Takes(row.Exchange, row.Type) {
				queues = append(queues, q.Name)
			}
		}
	}
	j.Steps = e.steps(s, queues)
	for _, row := range e.inbox {
		j.Type, j.AggregateID, queues = cmp.Or(j.Type, row.Type), cmp.Or(j.AggregateID, row.AggregateID), append(queues, row.Queue)
	}
	for _, letter := range e.letters {
		j.Type, j.AggregateID, j.CorrelationID = cmp.Or(j.Type, letter.Type), cmp.Or(j.AggregateID, letter.AggregateID), cmp.Or(j.CorrelationID, letter.CorrelationID)
		if letter.Queue != "" {
			queues = append(queues, letter.Queue)
		}
	}
	// Without its publisher, the message's type still says which queues it is for.
	for _, q := range s.Queues {
		takesIt := func(exchange string) bool { return q.Takes(exchange, j.Type) }
		if e.outbox == nil && s.MissedProducerOf(q) && slices.ContainsFunc(q.Exchanges, takesIt) {
			queues = append(queues, q.Name)
		}
	}
	if queues == nil {
		queues = []string{""}
	}
	slices.Sort(queues)
	for _, queue := range slices.Compact(queues) {
		state, words := e.verdict(s, queue, measured[queue])
		j.Verdicts = append(j.Verdicts, opsapi.Verdict{Subscriber: subscriber(s, queue), Queue: queue, State: state, Text: words})
	}
	return j
}

func subscriber(s *services.Survey, queue string) string {
	if q := s.Queue(queue); q != nil {
		return q.Service
	}
	return cmp.Or(queue, "no subscriber")
}

// verdict weighs the records from the most conclusive down.
func (e *evidence) verdict(s *services.Survey, queue string, measured queues.Queue) (state, words string) {
	row := first(e.inbox, func(row adminapi.InboxRow) bool { return row.Queue == queue })
	letter := first(e.letters, func(l opsapi.Letter) bool { return l.Queue == queue })
	if letter.ID == 0 && row.Status == "" {
		letter = first(e.letters, func(l opsapi.Letter) bool { return l.Queue == "" })
	}
	switch q := s.Queue(queue); {
	case row.PassedOver != "":
		return "passed_over", "passed over: " + row.PassedOver
	case row.Status == adminapi.InboxHeld:
		if number := e.waitsFor[[2]string{queue, row.AggregateID}]; number > 0 {
			return "held", fmt.Sprintf("held: it waits for number %d of its aggregate", number)
		}
		return "held", "held for its turn"
	case row.Duplicates > 0:
		return "duplicate_ignored", "handled once; " + text.Count(row.Duplicates, "duplicate") + " ignored"
	case row.Status == adminapi.InboxProcessed:
		return "handled", "handled"
	case letter.State == opsapi.Discarded:
		return "discarded", "discarded by " + letter.ResolvedBy + aside("reason", letter.ResolvedWhy)
	case letter.ID == 0 && row.DiscardedAt != nil:
		return "discarded", "discarded by " + row.DiscardedBy
	case letter.State == opsapi.Parked && letter.Queue == "":
		return "unroutable", fmt.Sprintf("unroutable: no queue was bound to it; it is dead letter %d", letter.ID)
	case letter.State == opsapi.Parked && letter.Shed():
		if q != nil && letter.WrittenAt.Before(q.RemembersFrom()) {
			return "dead_lettered", fmt.Sprintf("dead-lettered (%s) as %d, and too old to go back by itself; it needs a forced replay", letter.Reason, letter.ID)
		}
		return "dead_lettered", fmt.Sprintf("dead-lettered (%s) as %d; it goes back by itself once its queue has a consumer and room", letter.Reason, letter.ID)
	case letter.State == opsapi.Parked:
		return "dead_lettered", fmt.Sprintf("dead-lettered (%s) as %d, and waiting for an operator: %s", letter.Reason, letter.ID, text.FirstLine(letter.Error))
	case row.RetryAt != nil:
		return "retrying", fmt.Sprintf("retrying: attempt %d failed (%s); the next is due at %s", row.Attempts, text.FirstLine(row.LastError), row.RetryAt.UTC().Format(time.RFC3339))
	case row.Status == adminapi.InboxDeadLettered && letter.ID == 0:
		return "dead_lettered", "dead-lettered, and not in the parking lot: " + text.FirstLine(row.LastError)
	case e.outbox != nil && e.outbox.ParkedAt != nil:
		return "never_published", "never published: parked in the outbox; " + e.outbox.LastError
	case e.outbox != nil && e.outbox.PublishedAt == nil:
		return "never_published", "never published: pending in the outbox" + aside("cause", cmp.Or(e.producer.Problem, e.outbox.LastError))
	case q == nil && queue == "" && e.isOptional():
		return "not_subscribed", "published; it needs no subscriber"
	case q == nil && queue == "":
		return "unroutable", "unroutable: no known queue is bound to it"
	case q == nil:
		return "unknown", "unknown: no service in OPS_SERVICES consumes this queue"
	case e.outbox != nil && letter.ID == 0 && len(e.audit) == 0 && e.outbox.PublishedAt.Before(q.Since):
		return "not_subscribed", "not sent: it subscribed after this was published"
	case e.outbox != nil && time.Since(*e.outbox.PublishedAt) > q.InboxRetention:
		return "unknown", "unknown: it is older than " + q.Service + " remembers"
	default:
		return inQueue(s, q, measured)
	}
}

func (e *evidence) isOptional() bool {
	return e.outbox != nil && slices.ContainsFunc(e.producer.Optional, func(pattern string) bool { return adminapi.TopicMatches(pattern, e.outbox.Type) })
}

// inQueue is the verdict on a message that was sent to the queue, and of which there is no later word.
func inQueue(s *services.Survey, q *services.Queue, measured queues.Queue) (state, words string) {
	unasked := q.Consumer == nil || s.Missed(q.Service)
	switch {
	case unasked && measured.Exists && measured.Consumers == 0:
		return "unknown", fmt.Sprintf("unknown: %s cannot be reached; its queue has no consumer, and holds %s",
			q.Service, text.Count(measured.Ready, "message"))
	case unasked:
		return "unknown", "unknown: " + q.Service + " cannot be reached"
	case s.Missed(services.BrokerName):
		return "waiting", "not handled yet; the broker cannot be reached"
	case measured.Consumers == 0:
		return "waiting", "not handled yet; its queue has no consumer"
	case measured.Ready > 0 || q.Said.Place != nil && q.Said.Place.HoldsFrom != nil:
		return "waiting", "not handled yet; its queue has a backlog"
	}
	return "waiting", "not handled yet; its queue is empty, so it is in hand or missing, and reconciliation re-sends what is missing"
}

func first[T any](items []T, matches func(T) bool) (found T) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return found
}

func aside(label, words string) string {
	if words == "" {
		return ""
	}
	return " (" + label + ": " + text.FirstLine(words) + ")"
}
