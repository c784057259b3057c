package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/services/ops/internal/services"
)

func (e *evidence) steps(s *services.Survey, queues []string) (steps []opsapi.Step) {
	add := func(at time.Time, service, format string, args ...any) {
		steps = append(steps, opsapi.Step{At: at, Service: service, Text: fmt.Sprintf(format, args...)})
	}
	if row := e.outbox; row != nil {
		add(row.CreatedAt, e.producer.Name, "written to the outbox; it should reach %s", cmp.Or(strings.Join(queues, " and "), "no known queue"))
		switch {
		case row.PublishedAt != nil:
			add(*row.PublishedAt, e.producer.Name, "confirmed by the broker on attempt %d%s", row.Attempts, aside("the last failure", row.LastError))
		case row.ParkedAt != nil:
			add(*row.ParkedAt, e.producer.Name, "parked in the outbox after %s: %s", text.Count(row.Attempts, "attempt"), row.LastError)
		case row.Attempts > 0:
			add(e.producer.Now, e.producer.Name, "still pending after %s: %s", text.Count(row.Attempts, "attempt"), row.LastError)
		}
	}
	// Whatever the clocks say, nothing happened to it before it was sent.
	sending := len(steps)
	for _, row := range e.inbox {
		service := subscriber(s, row.Queue)
		if row.Attempts > 1 {
			add(row.FirstSeenAt, service, "first attempt failed")
		}
		if row.Status == adminapi.InboxHeld {
			add(row.FirstSeenAt, service, "held for its turn")
			continue
		}
		if row.PassedOver != "" {
			add(row.UpdatedAt, service, "passed over: %s", row.PassedOver)
			continue
		}
		if row.Attempts == 0 { // it was discarded without ever reaching the handler
			continue
		}
		isLetter := slices.ContainsFunc(e.letters, func(l opsapi.Letter) bool { return l.Queue == row.Queue })
		if row.Status == adminapi.InboxDeadLettered && isLetter { // whose arrivals have this attempt, at a time that never moves
			continue
		}
		if row.ProcessedAt == nil {
			add(row.UpdatedAt, service, "attempt %d failed: %s", row.Attempts, text.FirstLine(row.LastError))
			continue
		}
		add(*row.ProcessedAt, service, "handled on attempt %d%s", row.Attempts, aside("the last failure", row.LastError))
		if row.Duplicates > 0 {
			add(row.UpdatedAt, service, "%s ignored", text.Count(row.Duplicates, "duplicate"))
		}
	}
	for _, letter := range e.letters {
		for _, p := range e.parkings[letter.ID] {
			if p.Attempts > 0 && p.Error != "" {
				add(p.At, subscriber(s, letter.Queue), "attempt %d failed: %s", p.Attempts, text.FirstLine(p.Error))
			}
			add(p.At, "ops", "parked as dead letter %d: %s%s", letter.ID, p.Reason, aside("queue", letter.Queue))
			steps[len(steps)-1].LetterID = letter.ID
		}
	}
	steps = append(steps, auditSteps(e.audit)...)
	slices.SortStableFunc(steps[sending:], func(a, b opsapi.Step) int { return a.At.Compare(b.At) })
	return steps
}

func auditSteps(entries []opsapi.AuditEntry) (steps []opsapi.Step) {
	for _, entry := range entries {
		words := fmt.Sprintf("%s by %s%s%s", entry.Action, entry.Actor, aside("queue", entry.Queue), aside("reason", entry.Reason))
		steps = append(steps, opsapi.Step{At: entry.At, Service: "ops", Text: words, AuditID: entry.ID})
	}
	return steps
}
