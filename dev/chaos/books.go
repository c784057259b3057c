package chaos

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"example.com/orderflow/dev/stack"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/web"
)

// Books checks the checkout example: it compares the provider's own books with the orders and the stock.
type Books struct {
	mu      sync.Mutex
	stocked map[string]int64
	// elsewhere holds the orders that were paid without their checkouts.
	elsewhere map[string]bool
}

// NewBooks returns one that knows of no stock.
func NewBooks() *Books { return &Books{stocked: map[string]int64{}, elsewhere: map[string]bool{}} }

// Stock puts a SKU on the shelves, before any order for it.
func (t *Books) Stock(ctx context.Context, system *stack.System, sku string, count int64) error {
	t.stocked[sku] = count
	inventory := web.Client{BaseURL: system.Service("inventory").URL}
	_, err := web.Exchange[struct{}](ctx, inventory, http.MethodPut, "/stock/"+url.PathEscape(sku), fmt.Appendf(nil, `{"on_hand":%d}`, count))
	return err
}

// PaidElsewhere notes an order that the caller paid itself.
func (t *Books) PaidElsewhere(orderID string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.elsewhere[orderID] = true
}

// Takings is what Books found.
type Takings struct {
	Charges int `json:"charges"`
	Refunds int `json:"refunds"`
	// Endings counts the checkouts by state, or by reason if they failed.
	Endings map[string]int `json:"endings"`

	// Each of these must be zero. Doubled counts a second charge or refund, and WronglyKept a charge that was
	// not refunded though its order is cancelled or was paid elsewhere.
	Doubled     int      `json:"double_charges"`
	WronglyKept int      `json:"charges_wrongly_kept"`
	Uncharged   int      `json:"paid_without_charge"`
	WrongStock  int      `json:"skus_with_wrong_stock"`
	Unfinished  int      `json:"left_running"`
	Problems    []string `json:"problems,omitempty"`
}

// Wrong adds up all that must be zero.
func (t Takings) Wrong() int {
	return t.Doubled + t.WronglyKept + t.Uncharged + t.WrongStock + t.Unfinished
}

func (t *Takings) blame(counter *int, format string, args ...any) {
	*counter++
	if len(t.Problems) < maxProblems {
		t.Problems = append(t.Problems, fmt.Sprintf(format, args...))
	}
}

type charge struct {
	OrderID  string `json:"order_id"`
	Amount   int64
	Currency string
	Refunds  int
}

// Check also returns the orders as they stand, since the checkout has changed them.
func (t *Books) Check(ctx context.Context, system *stack.System) (Takings, []events.Order, error) {
	byID, err1 := listAll(ctx, system.Service("order").URL, "/orders", func(o events.Order) string { return o.ID })
	books, err2 := web.Get[struct{ Charges []charge }](ctx, web.Client{BaseURL: system.Service(provider).URL}, "/books")
	endings, err3 := queryMap[string](ctx, system, "checkout",
		`SELECT id, CASE WHEN review <> '' THEN 'review' WHEN state = 'completed' THEN state
			WHEN state = 'failed' THEN convert_from(instance, 'UTF8')::json #>> '{data,reason}' ELSE 'running' END FROM messaging_workflows`)
	if err := errors.Join(err1, err2, err3); err != nil {
		return Takings{}, nil, err
	}

	found := Takings{Endings: map[string]int{}, Charges: len(books.Charges)}
	charges := map[string][]charge{}
	for _, c := range books.Charges {
		charges[c.OrderID] = append(charges[c.OrderID], c)
		found.Refunds += c.Refunds
	}
	orders := slices.Concat(slices.Collect(maps.Values(byID))...)
	reserved, shipped := map[string]int64{}, map[string]int64{}
	for _, order := range orders {
		ending := endings[order.ID]
		found.Endings[ending]++
		if slices.Contains([]string{"", "running", "review"}, ending) || order.Status == events.Created {
			found.blame(&found.Unfinished, "order %s is %s, and its checkout is %q", order.ID, order.Status, ending)
		}
		sold := order.Status != events.Created && order.Status != events.Cancelled && !t.elsewhere[order.ID]
		found.checkMoney(order, sold, charges[order.ID])
		for _, item := range order.Items {
			if sold && order.Status == events.Paid {
				reserved[item.SKU] += item.Quantity
			} else if sold {
				shipped[item.SKU] += item.Quantity
			}
		}
	}
	err := t.checkStock(ctx, system, &found, reserved, shipped)
	return found, orders, err
}

func (t *Takings) checkMoney(order events.Order, sold bool, charges []charge) {
	kept := slices.DeleteFunc(slices.Clone(charges), func(c charge) bool { return c.Refunds > 0 })
	refundedTwice := slices.ContainsFunc(charges, func(c charge) bool { return c.Refunds > 1 })
	owed := sold && order.TotalAmount > 0
	switch {
	case len(charges) > 1 || refundedTwice:
		t.blame(&t.Doubled, "order %s has the charges %+v", order.ID, charges)
	case !owed && len(kept) > 0:
		t.blame(&t.WronglyKept, "order %s is %s, and its charge was kept", order.ID, order.Status)
	case owed && !slices.Equal(kept, []charge{{OrderID: order.ID, Amount: order.TotalAmount, Currency: order.Currency}}):
		t.blame(&t.Uncharged, "order %s is %s for %d, and has the charges %+v", order.ID, order.Status, order.TotalAmount, charges)
	}
}

func (t *Books) checkStock(ctx context.Context, system *stack.System, found *Takings, reserved, shipped map[string]int64) error {
	type shelf struct {
		OnHand   int64 `json:"on_hand"`
		Reserved int64
	}
	for sku, stocked := range t.stocked {
		got, err := web.Get[shelf](ctx, web.Client{BaseURL: system.Service("inventory").URL}, "/stock/"+url.PathEscape(sku))
		if err != nil {
			return err
		}
		if want := (shelf{stocked - shipped[sku], reserved[sku]}); got != want {
			found.blame(&found.WrongStock, "%s is %+v, want %+v", sku, got, want)
		}
	}
	return nil
}
