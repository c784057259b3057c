package tests

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
)

// fakeProvider puts the test's own answers in place of the provider's.
func (s *shop) fakeProvider(answer func(r *http.Request) (status int, body string)) {
	fake := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, body := answer(r)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	s.T.Cleanup(fake.Close)
	s.Prepare("payment", 0, "PROVIDER_URL="+fake.URL).Stop()
	s.Up("payment")
}

// hurry ends payment's waits between attempts until the condition holds.
func (s *shop) hurry(service, condition string, args ...any) {
	s.T.Helper()
	testkit.Await(s.T, condition, 1, func() int {
		s.Exec("payment", "UPDATE messaging_jobs SET due_at = now() WHERE state = 'waiting'")
		return s.Int(service, condition, args...)
	})
}

func (s *shop) status(id string) string {
	return s.Text("order", "SELECT status FROM orders WHERE id = $1", id)
}

const hasEnded = "SELECT count(*) FROM messaging_workflows WHERE id = $1 AND (state IN ('completed', 'failed') OR review <> '')"

func TestOrderIsPaidOnlyOnceItsChargeHasSucceeded(t *testing.T) {
	s := openShop(t)
	var status atomic.Value
	var asked atomic.Int32
	s.fakeProvider(func(r *http.Request) (int, string) {
		if r.Method == http.MethodPost {
			return 201, `{"id": "1", "status": "pending"}`
		}
		asked.Add(1)
		return 200, fmt.Sprintf(`{"id": "1", "status": %q}`, status.Load())
	})
	waitThenEnd := func(id, orderMeanwhile, last string) {
		status.Store("requires_action")
		before := asked.Load()
		testkit.Await(t, "a question", true, func() bool { return asked.Load() > before })
		assert.Equal(t, []any{orderMeanwhile, 0}, []any{s.status(id), s.Int("checkout", hasEnded, id)})
		status.Store(last)
	}
	status.Store("requires_action")
	paid := s.place()
	waitThenEnd(paid, "created", "succeeded")
	s.await(paid, "completed")

	status.Store("requires_action")
	unpaid := s.place()
	waitThenEnd(unpaid, "created", "failed")
	s.await(unpaid, "failed declined")

	status.Store("requires_action")
	change(s.System, paid, "cancel")
	waitThenEnd(paid, "cancelled", "failed")
	s.await(paid, "review cancelled")
}

func TestChargeThatTheProviderWillNeverTakeFailsWithItsCause(t *testing.T) {
	s := openShop(t)
	var code atomic.Int32
	s.fakeProvider(func(r *http.Request) (int, string) {
		if r.Method == http.MethodGet {
			return 404, ""
		}
		return int(code.Load()), `{"detail": "amount too small"}`
	})
	for status, cause := range map[int32]string{400: "amount too small", 422: "amount too small", 500: "has moved no money"} {
		code.Store(status)
		id := s.place()
		s.hurry("checkout", hasEnded, id)
		s.await(id, "failed declined")
		assert.Contains(t, testkit.Do(t, "GET", s.Service("checkout").URL+"/checkouts/"+id, "").Body, cause)
	}
}

func TestStandInProviderKeepsItsBooksThroughEveryAnswer(t *testing.T) {
	s := openShop(t)
	s.faults(`{"pending":1}`)
	id := s.place()
	s.await(id, "completed")
	change(s.System, id, "cancel")
	s.await(id, "failed cancelled")
	for _, fault := range []string{`{"pending":1,"decline":1}`, `{"reject":1}`, `{"store_failure":1}`} {
		s.faults(fault)
		s.hurry("checkout", hasEnded, s.place())
	}
	s.audit(1, 1)
}

func TestStockIsOneHoweverItsSKUIsSpelt(t *testing.T) {
	s := openShop(t)
	require.Equal(t, 200, testkit.Do(t, "PUT", s.Service("inventory").URL+"/stock/Caf%C3%A9-1%20", `{"on_hand":5}`).Status)
	order := func(want string, units int64, skus ...string) {
		var items []events.Item
		for _, sku := range skus {
			items = append(items, events.Item{SKU: sku, Quantity: units, UnitAmount: 1})
		}
		s.await(s.placeItems(items), want)
	}
	order("failed out_of_stock", 10, "café-1")
	order("failed out_of_stock", 3, "CAFÉ-1 ", " café-1")
	order("failed out_of_stock", 1, "never stocked")
	order("completed", 2, "CAFÉ-1 ", " café-1")
	assert.Contains(t, testkit.Do(t, "GET", s.Service("inventory").URL+"/stock/caf%C3%A9-1", "").Body, `"on_hand":5,"reserved":4`)
}

func TestCheckoutEndsThoughItsCustomerGuessesAtItsKeys(t *testing.T) {
	s := openShop(t)
	arrived, release := s.holdCharges()
	id := s.place()
	<-arrived
	for _, key := range []string{"checkout-pay-", "checkout-cancel-"} {
		change := ordertest.Do(t, "PATCH", s.Service("order").URL+"/orders/"+id, `{"shipping_address":"`+key+`"}`, "Idempotency-Key: "+key+id)
		require.Equal(t, 200, change.Status)
	}
	release()
	s.await(id, "completed")
	s.audit(1, 0)
}

// watchedShop has an ops that notices restores.
func watchedShop(t *testing.T) *shop {
	s := openShop(t, quickHealing()...)
	watchOnly(s.System, "order", "checkout", "inventory", "payment")
	s.Up("ops")
	return s
}

// restore puts a service's backup back once ops would notice, and waits until it has.
func (s *shop) restore(service string) {
	bookmark := s.Int(service, "SELECT bookmark FROM messaging_healing")
	s.AwaitInt(1, service, "SELECT (bookmark > $1 + 1)::int FROM messaging_healing", bookmark)
	s.Restore(service)
	s.AwaitInt(1, "ops", "SELECT count(*) FROM restores WHERE service = $1", service)
}

func (s *shop) refill(service string) {
	_ = orderctl(s.System, "restores", "refill", service).Run() // it fails if its one pass cannot finish; later ones do
	s.AwaitInt(1, "ops", "SELECT count(*) FROM audit WHERE action = 'refill'")
}

func TestRestoredCheckoutUndoesNothingThatItHadCompleted(t *testing.T) {
	s := watchedShop(t)
	arrived, release := s.holdCharges()
	ids := []string{s.place()} // which the backup has in mid-charge
	<-arrived
	s.Backup("checkout")
	release()
	for range 8 {
		ids = append(ids, s.place())
	}
	s.audit(9, 0)
	s.restore("checkout")
	s.Exec("checkout", "UPDATE messaging_jobs SET due_at = now() WHERE kind = 'workflow-timer'") // its time has run out since
	s.await(ids[0], "completed")
	s.refill("checkout")
	for _, id := range ids {
		s.await(id, "completed")
	}
	s.audit(9, 0)
}

func TestStockThatARestoredInventorySoldTwiceIsInReview(t *testing.T) {
	s := watchedShop(t)
	s.stock("last", 5)
	s.Backup("inventory")
	all := []events.Item{{SKU: "last", Quantity: 5, UnitAmount: 1}}
	first := s.placeItems(all)
	s.await(first, "completed")
	s.restore("inventory")
	s.await(s.placeItems(all), "completed")
	s.refill("inventory")
	s.await(first, "review")
	assert.Contains(t, testkit.Do(t, "GET", s.Service("checkout").URL+"/checkouts?state=review", "").Body, "too little")
	change(s.System, first, "cancel")
	s.await(first, "failed cancelled")
}

func TestCancellationUnderAVersionThatARestoreFreedIsFollowed(t *testing.T) {
	s := openShop(t)
	s.Up("summary")
	id := s.place()
	s.await(id, "completed")
	s.Backup("order")
	for _, address := range []string{"York", "Hull"} {
		testkit.Await(t, "the change", 200, func() int {
			return testkit.Do(t, "PATCH", s.Service("order").URL+"/orders/"+id, `{"shipping_address":"`+address+`"}`).Status
		})
	}
	s.AwaitInt(4, "summary", "SELECT version FROM summaries")
	s.AwaitInt(4, "checkout", "SELECT handled FROM messaging_sequences")
	s.Service("order").Stop()
	s.Restore("order")
	s.Up("order")
	change(s.System, id, "cancel")
	s.await(id, "failed cancelled")
	s.AwaitInt(3, "summary", "SELECT version FROM summaries WHERE status = 'cancelled'")
	s.audit(1, 1)
}
