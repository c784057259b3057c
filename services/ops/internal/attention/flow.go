package attention

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/services"
)

// How long each thing may last in a healthy system.
const (
	outboxPatience = 30 * time.Second
	// A backlog is not draining if it is this old, and would take as long again to clear.
	backlogPatience = time.Minute
	// A burst can fill a short queue for a moment.
	fullPatience = 5 * time.Second
	shedPatience = 2 * time.Minute
	gapPatience  = 15 * time.Second
)

const (
	nearLimitPercent = 80
	listedCauses     = 20
)

func servers(status opsapi.Status) (found []opsapi.Concern) {
	for _, u := range status.Unreachable {
		found = append(found, down(u))
	}
	for _, r := range status.Replicas {
		if r.Problem != "" {
			found = append(found, opsapi.Concern{
				Kind: serviceDown, Service: r.Service, Count: 1, Link: "/#flow",
				What:   fmt.Sprintf("The replica of %s at %s is in trouble: %s", r.Service, r.URL, quote(r.Problem)),
				Advice: "Read that replica's log, and restart it if it has stopped.",
			})
		}
	}
	for _, r := range status.Restores {
		found = append(found, opsapi.Concern{
			Kind: restored, Service: r.Service, Count: max(r.Missing+int64(r.ForgottenTotal), 1), Since: r.NoticedAt, Link: "/#restore-" + r.Service,
			What: "Restored: " + r.Text() + ".", Advice: "Refill it or dismiss it, as orderctl restores describes.",
		})
	}
	for _, u := range status.Unclaimed {
		found = append(found, opsapi.Concern{
			Kind: unclaimed, Count: 1, Link: "/#notices", What: "No running service claims " + u.Text() + ".",
			Advice: "Start the service that it belongs to, or run orderctl unclaimed remove " + u.Queue + ".",
		})
	}
	return found
}

func down(u opsapi.Unreachable) opsapi.Concern {
	c := opsapi.Concern{Kind: serviceDown, Service: u.Service, Count: 1, Since: u.Since, Link: "/#flow"}
	switch unseen := "Its outbox, inbox, jobs and workflows cannot be seen"; {
	case u.Service == services.BrokerName:
		c.Kind, c.Service = brokerDown, ""
		c.What = "The broker cannot be reached, so its queues cannot be seen: " + quote(u.Error)
		c.Advice = "Start RabbitMQ. Events wait in their outboxes, and go out when it returns."
	case strings.Contains(u.Error, "database"):
		c.Kind = databaseDown
		c.What = fmt.Sprintf("The database of %s does not answer. %s.", u.Service, unseen)
		c.Advice = "Start PostgreSQL, or check the service's DATABASE_URL. It resumes by itself."
	default:
		c.What = fmt.Sprintf("%s cannot be reached. %s: %s", u.Service, unseen, quote(u.Error))
		c.Advice = "Start it. Its last log line says why it stopped."
	}
	return c
}

func outboxes(status opsapi.Status) (found []opsapi.Concern) {
	for _, p := range status.Producers {
		if age := seconds(p.OldestSeconds); p.Pending > 0 && age > outboxPatience {
			cause := whyOutboxWaits(status, p)
			found = append(found, opsapi.Concern{
				Kind: outboxStuck, Service: p.Service, Count: p.Pending, Since: status.At.Add(-age), Link: "/#flow-" + p.Service,
				What:   fmt.Sprintf("%s waiting in the outbox of %s: %s", count(p.Pending, "event"), p.Service, cmp.Or(quote(cause), "the backlog is not draining")),
				Advice: adviceOn(cause, p.Service),
			})
		}
		if p.Parked > 0 {
			found = append(found, opsapi.Concern{
				Kind: outboxStuck, Service: p.Service, Count: p.Parked, Link: link("/stuck", "service", p.Service, "kind", "outbox"),
				What:   fmt.Sprintf("%s parked in the outbox of %s, because the broker refuses them.", count(p.Parked, "event"), p.Service),
				Advice: "Remove the cause, and retry them.",
			})
		}
	}
	return found
}

func isNearLimit(q opsapi.Queue) bool {
	return q.MaxLength > 0 && *q.Ready*100 >= q.MaxLength*nearLimitPercent
}

func workQueues(status opsapi.Status) (found []opsapi.Concern) {
	for _, q := range status.Queues {
		if q.Ready == nil { // which another concern explains, unless the broker lacks the queue
			q.Ready = new(0)
		}
		c := opsapi.Concern{Service: q.Service, Count: int64(max(*q.Ready, 1)), Since: q.Behind, Link: "/#flow"}
		// An unknown rate is that of a consumer that does not answer.
		isStuck := func(patience time.Duration) bool {
			if q.HandledPerSecond == nil {
				return true
			}
			return !q.Behind.IsZero() && status.At.Sub(q.Behind) > patience && *q.HandledPerSecond*patience.Seconds() <= float64(*q.Ready)
		}
		hasNoConsumer := q.Consumers != nil && *q.Consumers == 0
		if hasNoConsumer {
			c.Kind, c.Advice = noConsumer, "Start "+q.Service+". If it is running, its /readyz names what it waits for."
			c.What = fmt.Sprintf("Nothing is consuming %s, where %s waiting.", q.Queue, count(*q.Ready, "message"))
			found = append(found, c)
		}
		switch {
		case isNearLimit(q) && (hasNoConsumer || isStuck(fullPatience)):
			c.Kind, c.Advice = queueNearLimit, "Start or speed up its consumer. What overflows is kept, and goes back by itself."
			c.What = fmt.Sprintf("%s holds %d messages, and its limit is %d.", q.Queue, *q.Ready, q.MaxLength)
			found = append(found, c)
		case !hasNoConsumer && q.HandledPerSecond != nil && isStuck(backlogPatience):
			c.Kind, c.Advice = backlog, "The log of "+q.Service+" says what it waits for. If it is only slow, add a replica."
			c.What = fmt.Sprintf("The backlog of %s is not draining: %s waiting, beside those that its consumer holds.", q.Queue, count(*q.Ready, "message"))
			found = append(found, c)
		}
	}
	return found
}

func (w *Watch) letters(ctx context.Context) (found []opsapi.Concern, err error) {
	groups, err := w.DeadLetters.Groups(ctx, endpoint.Page{Limit: listedCauses})
	for _, g := range groups.Items {
		c := opsapi.Concern{
			Kind: deadLetters, Count: g.Count, Since: g.Oldest, Link: link("/dead-letters", "group", g.ID),
			What:   fmt.Sprintf("%s waiting, from %s: %s", count(g.Count, "dead letter"), cmp.Or(g.Queue, "no queue"), cmp.Or(quote(g.Error), g.Reason)),
			Advice: "Fix the cause and replay them, or discard them: orderctl dlq replay --group " + g.ID,
		}
		if (opsapi.Letter{Reason: g.Reason}).Shed() {
			if time.Since(g.Oldest) < shedPatience {
				continue
			}
			c.Advice = "They go back by themselves once their queue has a consumer and room, unless they are too old."
		}
		found = append(found, c)
	}
	if more := groups.Total - int64(len(groups.Items)); more > 0 {
		found = append(found, opsapi.Concern{
			Kind: deadLetters, Count: 1, Link: link("/dead-letters", "groups_cursor", fmt.Sprint(listedCauses)),
			What: fmt.Sprintf("Dead letters have %d more causes.", more), Advice: "orderctl dlq groups lists them all.",
		})
	}
	return found, err
}

func gaps(ctx context.Context, service *services.Service, status opsapi.Status) (found []opsapi.Concern, err error) {
	for _, q := range status.Queues {
		if q.Service != service.Name || q.Held == nil || *q.Held == 0 {
			continue
		}
		page, err := service.Held(ctx, q.Queue, "", "", web.MaxLimit)
		if err != nil {
			return found, err
		}
		c := opsapi.Concern{
			Kind: gap, Service: service.Name, Since: status.At, Link: "/stuck#held",
			Advice: "Trace each aggregate. Replay its missing event if that is a dead letter, or else skip the gap.",
		}
		for _, held := range page.Items {
			if status.At.Sub(held.Since) > gapPatience {
				c.Count++
			}
			if held.Since.Before(c.Since) {
				c.Since = held.Since
			}
		}
		if c.What = fmt.Sprintf("In %s, %s waiting for a missing event.", q.Queue, count(c.Count, "aggregate")); c.Count > 0 {
			found = append(found, c)
		}
	}
	return found, nil
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

// link takes the names and values of a query in turn.
func link(path string, query ...string) string {
	values := url.Values{}
	for i := 0; i < len(query); i += 2 {
		values.Set(query[i], query[i+1])
	}
	return path + "?" + values.Encode()
}
