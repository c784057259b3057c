package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/web"
)

const (
	customers      = 32
	requestTimeout = 3 * time.Second
	retryPause     = 50 * time.Millisecond
)

// load has customers take orders through their lives until storm ends. A request that has begun is
// repeated under its key until it is answered, so the ledger is never in doubt.
func (r *run) load(ctx, storm context.Context) {
	pace := time.NewTicker(time.Second / time.Duration(r.Rate))
	defer pace.Stop()
	var shopping sync.WaitGroup
	for customer := range uint64(customers) {
		random := rand.New(rand.NewPCG(r.Seed, customer))
		shopping.Go(func() {
			replica := int(customer)
			for n := 0; storm.Err() == nil; n++ {
				reference := fmt.Sprint(customer, "-", n)
				var order events.Order
				for step, next := 0, create(random, reference); next.method != "" && storm.Err() == nil; step++ {
					<-pace.C
					var err error
					if order, err = r.write(ctx, &replica, fmt.Sprint(reference, "-", step), next); err != nil {
						r.fail(err)
						return
					}
					next = change(random, order)
				}
			}
		})
	}
	shopping.Wait()
}

type request struct{ method, path, body, ifMatch string }

func items(random *rand.Rand) string {
	lines := make([]events.Item, 1+random.IntN(4))
	for i := range lines {
		lines[i] = events.Item{SKU: fmt.Sprint("SKU-", random.IntN(100)), Quantity: 1 + random.Int64N(9), UnitAmount: random.Int64N(5000)}
	}
	encoded, _ := json.Marshal(lines)
	return string(encoded)
}

func create(random *rand.Rand, reference string) request {
	return request{method: http.MethodPost, path: "/orders", body: fmt.Sprintf(`{"reference":%q,"customer":{"email":"customer@example.com"},"currency":%q,"items":%s}`,
		reference, []string{"GBP", "EUR", "JPY"}[random.IntN(3)], items(random))}
}

// change draws the order's next step, or none.
func change(random *rand.Rand, order events.Order) request {
	path := "/orders/" + order.ID
	switch draw, open := random.IntN(20), order.Status == events.Created || order.Status == events.Paid; {
	case draw == 0 || !open && order.Status != events.Shipped:
		return request{}
	case draw < 3 && open:
		return request{method: http.MethodPost, path: path + "/cancel"}
	case draw < 6 && open:
		return request{method: http.MethodPatch, path: path, body: fmt.Sprintf(`{"shipping_address":"%d Mill Lane"}`, order.Version)}
	case draw < 10 && order.Status == events.Created:
		return request{method: http.MethodPatch, path: path, body: `{"items":` + items(random) + "}"}
	}
	return request{method: http.MethodPost, path: path + map[events.Status]string{events.Created: "/pay", events.Paid: "/ship", events.Shipped: "/deliver"}[order.Status]}
}

// write enters the Order API's answer in the ledger.
func (r *run) write(ctx context.Context, replica *int, key string, call request) (events.Order, error) {
	order, err := insist[events.Order](ctx, r, "order", replica, key, call)
	if err == nil {
		r.ledger.Enter(order)
	}
	return order, err
}

// insist repeats a request until it is answered. It stays with a replica until that fails, as a connection would.
func insist[T any](ctx context.Context, r *run, service string, replica *int, key string, call request) (T, error) {
	for ; ; *replica++ {
		api := web.Client{BaseURL: r.system.Replica(service, *replica%replicas).URL, Header: http.Header{"Idempotency-Key": {key}}}
		if call.ifMatch != "" {
			api.Header.Set("If-Match", call.ifMatch)
		}
		attempt, cancel := context.WithTimeout(ctx, requestTimeout)
		answer, err := web.Exchange[T](attempt, api, call.method, call.path, []byte(call.body))
		cancel()
		if err == nil {
			return answer, nil
		}
		// Every request is legal, so the only fair refusal is a 503.
		refused := errors.As(err, new(*web.Problem)) && !web.HasStatus(err, http.StatusServiceUnavailable)
		if refused || !loop.Sleep(ctx, retryPause) {
			return answer, fmt.Errorf("%s %s: %w", call.method, call.path, err)
		}
	}
}

// timeRecovery places an order, and waits for its summary.
func (r *run) timeRecovery(ctx context.Context, n int) {
	began, reference := time.Now(), fmt.Sprint("probe-", n)
	order, err := r.write(ctx, new(n), reference, create(rand.New(rand.NewPCG(r.Seed, uint64(n))), reference))
	if err != nil {
		r.fail(err)
		return
	}
	for try := 0; loop.Sleep(ctx, 2*retryPause); try++ {
		attempt, cancel := context.WithTimeout(ctx, requestTimeout)
		_, err := web.Get[struct{}](attempt, web.Client{BaseURL: r.system.Replica("summary", try%replicas).URL}, "/summaries/"+order.ID)
		if cancel(); err == nil {
			break
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.LongestRecovery = max(r.report.LongestRecovery, time.Since(began).Round(100*time.Millisecond).Seconds())
}
