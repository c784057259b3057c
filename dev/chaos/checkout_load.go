package chaos

import (
	"context"
	"encoding/json"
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
	stockedSKUs = 100
	plenty      = 1_000_000_000
	// Every tenth SKU has only this many, so that it runs out.
	scarce = 300
	// shoppers is how many orders may be under way. Each waits for its checkout, so the load cannot outrun it.
	shoppers    = 300
	lookEvery   = time.Second
	declineRate = 0.05
)

// checkoutEnv has limits short enough for a run to meet them.
func checkoutEnv() []string {
	return []string{"CHECKOUT_TIMEOUT=12s", "PROVIDER_TIMEOUT=1s", "LOG_LEVEL=warn"}
}

func (r *run) stockUp(ctx context.Context) error {
	for n := range stockedSKUs {
		count := int64(plenty)
		if n%10 == 0 {
			count = scarce
		}
		if err := r.books.Stock(ctx, r.system, fmt.Sprint("SKU-", n), count); err != nil {
			return err
		}
	}
	return r.setProvider(ctx, "", 0)
}

// setProvider turns on one of the provider's faults, beside its usual share of declined cards.
func (r *run) setProvider(ctx context.Context, fault string, share float64) error {
	switches := map[string]float64{"decline": declineRate}
	if fault != "" {
		switches[fault] = share
	}
	body, _ := json.Marshal(switches)
	_, err := web.Exchange[struct{}](ctx, web.Client{BaseURL: r.system.Service(provider).URL}, http.MethodPut, "/faults", body)
	return err
}

func (r *run) drawProviderFault(ctx context.Context, random *rand.Rand) fault {
	all := []string{"lose_answer", "fail_after", "fall_silent", "dawdle", "fail", "cut", "throttle", "pending"}
	name := all[random.IntN(len(all))]
	return fault{
		name: "have the provider " + name, target: provider,
		do:   func() error { return r.setProvider(ctx, name, 0.7) },
		undo: func() error { return r.setProvider(ctx, "", 0) },
	}
}

// shop places orders until storm ends, and meddles with some while their checkouts run.
func (r *run) shop(ctx, storm context.Context) {
	pace := time.NewTicker(time.Second / time.Duration(r.Rate))
	defer pace.Stop()
	var shopping sync.WaitGroup
	for shopper := range uint64(shoppers) {
		random := rand.New(rand.NewPCG(r.Seed, shopper))
		shopping.Go(func() {
			replica := int(shopper)
			for n := 0; ; n++ {
				select {
				case <-storm.Done():
					return
				case <-pace.C:
				}
				if err := r.buy(ctx, storm, random, &replica, fmt.Sprint(shopper, "-", n)); err != nil {
					r.fail(err)
					return
				}
			}
		})
	}
	shopping.Wait()
}

func (r *run) buy(ctx, storm context.Context, random *rand.Rand, replica *int, reference string) error {
	order, err := r.write(ctx, replica, reference, create(random, reference))
	if err != nil {
		return err
	}
	path := "/orders/" + order.ID
	// The checkout may get there first, so a refusal is as good an answer as any.
	try := func(step string, call request) (done bool, err error) {
		_, err = insist[events.Order](ctx, r, "order", replica, reference+step, call)
		if web.HasStatus(err, http.StatusConflict) || web.HasStatus(err, http.StatusPreconditionFailed) {
			return false, nil
		}
		return err == nil, err
	}

	loop.Sleep(ctx, time.Duration(random.Int64N(int64(lookEvery))))
	switch random.IntN(25) {
	case 0, 1:
		_, err = try("-early", request{method: http.MethodPost, path: path + "/cancel"})
	case 2:
		_, err = try("-items", request{method: http.MethodPatch, path: path, body: `{"items":` + items(random) + "}"})
	case 3:
		_, err = try("-address", request{method: http.MethodPatch, path: path, body: `{"shipping_address":"1 Mill Lane"}`})
	case 4:
		var paid bool
		if paid, err = try("-pay", request{method: http.MethodPost, path: path + "/pay", ifMatch: "1"}); paid {
			r.books.PaidElsewhere(order.ID)
		}
	}
	if err != nil || !r.awaitCheckout(storm, *replica, order.ID) {
		return err
	}
	switch random.IntN(10) {
	case 0:
		_, err = try("-late", request{method: http.MethodPost, path: path + "/cancel"})
	case 1, 2:
		_, err = try("-ship", request{method: http.MethodPost, path: path + "/ship"})
	}
	return err
}

func (r *run) awaitCheckout(ctx context.Context, replica int, orderID string) (ended bool) {
	for ; loop.Sleep(ctx, lookEvery); replica++ {
		attempt, cancel := context.WithTimeout(ctx, requestTimeout)
		api := web.Client{BaseURL: r.system.Replica("checkout", replica%replicas).URL}
		checkout, err := web.Get[struct{ State string }](attempt, api, "/checkouts/"+orderID)
		cancel()
		if err == nil && checkout.State != "running" {
			return true
		}
	}
	return false
}

// provider is the checkout example's stand-in for a card processor.
const provider = "provider"
