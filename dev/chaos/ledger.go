package chaos

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"example.com/orderflow/dev/chaos/drill"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/web"
)

const maxProblems = 20

// Ledger is what the Order API has acknowledged: the last answer about each order.
type Ledger struct {
	mu     sync.Mutex
	orders map[string]events.Order
	steps  []drill.Step
}

// NewLedger returns an empty ledger.
func NewLedger() *Ledger { return &Ledger{orders: map[string]events.Order{}} }

// Enter notes an answer.
func (l *Ledger) Enter(order events.Order) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.orders[order.ID] = order
}

// Update notes a later version of an acknowledged order, which another client has made.
func (l *Ledger) Update(order events.Order) {
	if acknowledged, ok := l.orders[order.ID]; ok && order.Version > acknowledged.Version {
		l.Enter(order)
	}
}

// EnterStep notes a step that the drill service has accepted.
func (l *Ledger) EnterStep(step drill.Step) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.steps = append(l.steps, step)
}

// Size counts the orders, and the events that their versions stand for.
func (l *Ledger) Size() (orders, events int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, order := range l.orders {
		events += int(order.Version)
	}
	return len(l.orders), events
}

// Findings compare the ledger with the services' own results. A result that is wrong in any way other
// than being doubled counts as lost.
type Findings struct {
	Orders       int `json:"orders"`
	Events       int `json:"events"`
	Lost         int `json:"lost"`
	AppliedTwice int `json:"applied_twice"`
	// Jobs counts the drill's, each of which follows an ordered event. Emails are jobs too.
	Jobs       int `json:"jobs"`
	OutOfOrder int `json:"out_of_order"`
	// BadMessages counts those whose handler can never succeed, and which must therefore be parked.
	BadMessages int `json:"bad_messages"`
	// EmailsAgain counts further copies under the same Message-ID, which SMTP cannot rule out.
	EmailsAgain int      `json:"emails_sent_again"`
	Problems    []string `json:"problems,omitempty"`
}

// expect records how far got is from want.
func (f *Findings) expect(want, got int, format string, args ...any) {
	f.Lost += max(want-got, 0)
	f.AppliedTwice += max(got-want, 0)
	if got != want && len(f.Problems) < maxProblems {
		f.Problems = append(f.Problems, fmt.Sprintf("%s: %d, want %d", fmt.Sprintf(format, args...), got, want))
	}
}

func (f *Findings) require(ok bool, format string, args ...any) {
	if !ok {
		f.expect(1, 0, format, args...)
	}
}

type summary struct {
	OrderID     string `json:"order_id"`
	Status      events.Status
	Version     int64
	TotalAmount int64 `json:"total_amount"`
	History     []struct{ Version int64 }
}

type notification struct {
	OrderID string `json:"order_id"`
	Status  string
}

type total struct {
	Currency    string
	Status      events.Status
	Orders      int
	TotalAmount int64 `json:"total_amount"`
}

// Check reads the results through the services' public APIs and Mailpit's. Nothing may be entered meanwhile.
func (l *Ledger) Check(ctx context.Context, system *stack.System) (f Findings, err error) {
	f.Orders, f.Events = l.Size()
	orders, err1 := listAll(ctx, system.Service("order").URL, "/orders", func(o events.Order) string { return o.ID })
	summaries, err2 := listAll(ctx, system.Service("summary").URL, "/summaries", func(s summary) string { return s.OrderID })
	notifications, err3 := listAll(ctx, system.Service("notification").URL, "/notifications", func(n notification) string { return n.OrderID })
	stats, err4 := web.Get[struct{ Totals []total }](ctx, web.Client{BaseURL: system.Service("summary").URL}, "/stats")
	emails, err5 := messageIDs(ctx, system.Endpoints.Mailpit)
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		return f, err
	}

	for id, stored := range orders {
		if _, acknowledged := l.orders[id]; !acknowledged {
			f.expect(0, len(stored), "orders with id %s, which was never acknowledged", id)
		}
	}
	totals := map[total]total{}
	for id, want := range l.orders {
		f.expect(1, len(orders[id]), "orders with id %s", id)
		for _, got := range orders[id] {
			f.expect(int(want.Version), int(got.Version), "version of order %s", id)
		}
		got := append(summaries[id], summary{})[0]
		handled := map[int64]int{}
		for _, entry := range got.History {
			handled[entry.Version]++
		}
		for version := int64(1); version <= want.Version; version++ {
			f.expect(1, handled[version], "history entries for version %d of order %s", version, id)
		}
		if handled[want.Version] > 0 {
			f.require(got.Version == want.Version && got.Status == want.Status && got.TotalAmount == want.TotalAmount, "summaries that agree with order %s", id)
		}
		f.expect(1, len(notifications[id]), "notifications for order %s", id)
		for _, n := range notifications[id] {
			f.require(n.Status == "sent", "sent notifications for order %s", id)
		}
		f.expect(1, len(emails[id]), "distinct Message-IDs for order %s", id)
		for _, copies := range emails[id] {
			f.EmailsAgain += copies - 1
		}
		key := total{Currency: want.Currency, Status: want.Status}
		totals[key] = total{key.Currency, key.Status, totals[key].Orders + 1, totals[key].TotalAmount + want.TotalAmount}
	}
	if f.Lost+f.AppliedTwice == 0 { // otherwise the totals would only count the same fault again
		f.expect(len(totals), len(stats.Totals), "rows in /stats")
		for _, got := range stats.Totals {
			f.require(got == totals[total{Currency: got.Currency, Status: got.Status}], "right totals for %s %s", got.Currency, got.Status)
		}
	}
	err = l.checkSteps(ctx, system, &f)
	return f, err
}

func listAll[T any](ctx context.Context, base, path string, key func(T) string) (map[string][]T, error) {
	all := map[string][]T{}
	for cursor := new(""); cursor != nil; {
		page, err := web.Get[web.Page[T]](ctx, web.Client{BaseURL: base}, fmt.Sprint(path, "?limit=", web.MaxLimit, "&cursor=", url.QueryEscape(*cursor)))
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			all[key(item)] = append(all[key(item)], item)
		}
		cursor = page.NextCursor
	}
	return all, nil
}

// messageIDs counts emails by the order in their subject, then by Message-ID.
func messageIDs(ctx context.Context, mailpit string) (map[string]map[string]int, error) {
	inbox, err := web.Get[struct {
		Messages []struct{ MessageID, Subject string }
	}](ctx, web.Client{BaseURL: mailpit}, "/api/v1/messages?limit=10000000")
	counts := map[string]map[string]int{}
	for _, email := range inbox.Messages {
		id := strings.TrimSuffix(strings.TrimPrefix(email.Subject, "Your order "), " has been received")
		if counts[id] == nil {
			counts[id] = map[string]int{}
		}
		counts[id][email.MessageID]++
	}
	return counts, err
}
