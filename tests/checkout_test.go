package tests

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/chaos"
	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/examples/checkout/messages"
	"example.com/orderflow/pkg/events"
)

// shop is the order service with the checkout example, and a books that audits them.
type shop struct {
	*testkit.System
	books *chaos.Books
	// gate stands between payment and the provider.
	gate     sync.Mutex
	requests func(*http.Request)
}

func withExample(name string) []stack.Entry {
	return slices.Concat(stack.CaseStudy().Services, stack.CaseStudy().Examples[name])
}

func openShop(t *testing.T, env ...string) *shop {
	s := &shop{System: newSystem(t, append(env, quorum)...), books: chaos.NewBooks()}
	s.Programs = withExample("checkout")
	provider, _ := url.Parse(s.Service("provider").URL)
	forward := httputil.NewSingleHostReverseProxy(provider)
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	link := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.gate.Lock()
		onRequest := s.requests
		s.gate.Unlock()
		if onRequest != nil {
			onRequest(r)
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(link.Close)
	s.Prepare("payment", 0, "PROVIDER_URL="+link.URL)
	s.Up("order", "checkout", "inventory", "payment", "provider")
	s.stock("85123A", 1000)
	return s
}

func (s *shop) onRequest(f func(*http.Request)) {
	s.gate.Lock()
	defer s.gate.Unlock()
	s.requests = f
}

// holdCharges keeps charges from the provider until release is called. arrived is closed at the first.
func (s *shop) holdCharges() (arrived chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	arrive, release := sync.OnceFunc(func() { close(arrived) }), sync.OnceFunc(func() { close(released) })
	s.T.Cleanup(release)
	s.onRequest(func(*http.Request) { arrive(); <-released })
	return arrived, release
}

func (s *shop) stock(sku string, count int64) {
	require.NoError(s.T, s.books.Stock(s.T.Context(), s.System.System, sku, count))
}

func (s *shop) faults(switches string) {
	require.Equal(s.T, 200, testkit.Do(s.T, "PUT", s.Service("provider").URL+"/faults", switches).Status)
}

func (s *shop) place() string { return ordertest.Place(s.System, 1).ID }

func (s *shop) placeItems(items []events.Item) string {
	lines, _ := json.Marshal(items)
	body := fmt.Sprintf(`{"customer":{"email":"a@example.com"},"currency":"GBP","items":%s}`, lines)
	return testkit.Decode[events.Order](s.T, 201, testkit.Do(s.T, "POST", s.Service("order").URL+"/orders", body)).ID
}

// await waits for a checkout's state and reason, such as "failed declined".
func (s *shop) await(id, want string) {
	s.T.Helper()
	testkit.Await(s.T, "checkout "+id, want, func() string {
		var c struct{ State, Reason string }
		_ = json.Unmarshal([]byte(testkit.Do(s.T, "GET", s.Service("checkout").URL+"/checkouts/"+id, "").Body), &c)
		return strings.TrimSpace(c.State + " " + c.Reason)
	})
}

func (s *shop) takings() chaos.Takings {
	takings, _, err := s.books.Check(s.T.Context(), s.System.System)
	require.NoError(s.T, err)
	return takings
}

// audit waits until money, stock and orders agree, and then holds the provider to its numbers.
func (s *shop) audit(charges, refunds int) {
	s.T.Helper()
	testkit.Await(s.T, "the books's problems", "[]", func() string { return fmt.Sprint(s.takings().Problems) })
	found := s.takings()
	assert.Equal(s.T, []int{charges, refunds}, []int{found.Charges, found.Refunds})
}

func TestCheckoutTakesRealOrdersToTheirEnds(t *testing.T) {
	s := openShop(t)
	s.Up("ops")
	s.stock("SET/2 A", 5000)
	for i := range 20 {
		s.stock(fmt.Sprint("SKU ", i), 100)
	}
	var long []events.Item
	for i := range 1000 {
		long = append(long, events.Item{SKU: []string{"SET/2 A", fmt.Sprint("SKU ", i%20)}[i%2], Quantity: 2, UnitAmount: 5})
	}
	shipped, cancelledLater, free := s.placeItems(long), s.place(), s.placeItems([]events.Item{{SKU: "85123A", Quantity: 1}})
	for _, id := range []string{shipped, cancelledLater, free} {
		s.await(id, "completed")
	}
	change(s.System, shipped, "ship", "deliver")
	change(s.System, cancelledLater, "cancel")
	s.await(cancelledLater, "failed cancelled")
	s.await(s.placeItems([]events.Item{{SKU: "85123A", Quantity: 600}, {SKU: "85123A", Quantity: 600}}), "failed out_of_stock")
	s.faults(`{"decline":1}`)
	s.await(s.place(), "failed declined")
	s.audit(2, 1)

	assert.NotContains(t, ctl(s.System, "status"), "No running service claims")
	assert.Equal(t, 1, s.Int("order", "SELECT count(DISTINCT correlation_id) FROM messaging_outbox WHERE aggregate_id = $1", free), "the payment carries on its chain")
	assert.Equal(t, 404, testkit.Do(t, "GET", s.Service("payment").URL+"/payments/"+free, "").Status)
	assert.Equal(t, 409, testkit.Do(t, "PUT", s.Service("inventory").URL+"/stock/85123A", `{"on_hand":0}`).Status)
	testkit.Await(t, "the versions", true, func() bool {
		return strings.Contains(testkit.Do(t, "GET", s.Service("checkout").URL+"/checkouts/"+shipped, "").Body, `"order_versions":[1,2,3,4]`)
	})
	assert.Regexp(t, `(?ms)^order.created.*^inventory.reserve.*^stock.reserved.*^payment.charge.*^job charge.*^charge.taken.*^job pay-order`+
		`.*^order.updated.*^payment.refund.*^job refund.*^charge.undone`, ctl(s.System, "trace", cancelledLater))
}

func TestLostAnswerMakesOneCharge(t *testing.T) {
	s := openShop(t, "PROVIDER_TIMEOUT=2s")
	for _, fault := range []string{"lose_answer", "fail_after", "fall_silent", "dawdle"} {
		s.faults(`{"` + fault + `":1}`)
		s.await(s.place(), "completed")
	}
	s.audit(4, 0)
}

func TestChargeThatLandsAfterTheOrderHasMovedOnIsRefundedOnce(t *testing.T) {
	t.Parallel()
	for reason, meddle := range map[string]func(s *shop, id string){
		"timed_out": func(*shop, string) {},
		"cancelled": func(s *shop, id string) { change(s.System, id, "cancel") },
		"changed": func(s *shop, id string) {
			testkit.Do(s.T, "PATCH", s.Service("order").URL+"/orders/"+id, `{"items":[{"sku":"85123A","quantity":1,"unit_amount":1}]}`)
		},
		"paid_elsewhere": func(s *shop, id string) {
			change(s.System, id, "pay")
			s.books.PaidElsewhere(id)
		},
	} {
		t.Run(reason, func(t *testing.T) {
			s := openShop(t, "PROVIDER_TIMEOUT=2m")
			arrived, release := s.holdCharges()
			id := s.place()
			<-arrived
			if meddle(s, id); reason == "timed_out" {
				s.Exec("checkout", "UPDATE messaging_jobs SET due_at = now() WHERE kind = 'workflow-timer' AND due_at > now() + '14 min'")
			}
			s.AwaitInt(1, "payment", "SELECT count(*) FROM payments WHERE refund_wanted")
			s.await(id, "running "+reason)
			release()
			s.await(id, "failed "+reason)
			s.audit(1, 1)
		})
	}
}

func TestOrderThatChangesUnseenIsNeverPaidForAnotherAmount(t *testing.T) {
	s := openShop(t)
	var ids []string
	for range 2 {
		arrived, release := s.holdCharges()
		ids = append(ids, s.place())
		<-arrived
		// The checkout hears of no change, so only the Order API can stop it.
		s.Exec("order", "UPDATE orders SET version = 5, shipping_address = 'York', total_amount = total_amount + $2 WHERE id = $1", ids[len(ids)-1], len(ids)-1)
		release()
	}
	s.await(ids[0], "completed")
	s.await(ids[1], "failed changed")
	s.audit(2, 1)
}

func TestUndoingThatOvertakesItsStepLeavesNothingBehind(t *testing.T) {
	s := openShop(t)
	about := messages.About{OrderID: "o"}
	inventory, payment := messages.ToInventory{About: about}, messages.ToPayment{About: about}
	s.Publish("", messages.InventoryQueue, testkit.Message("1", messages.Release{ToInventory: inventory}),
		testkit.Message("2", messages.Reserve{ToInventory: inventory, Units: map[string]int64{"85123A": 1}}))
	s.Publish("", messages.PaymentQueue, testkit.Message("1", messages.Refund{ToPayment: payment}),
		testkit.Message("2", messages.Charge{ToPayment: payment, Amount: 1, Currency: "GBP"}))
	for _, service := range []string{"inventory", "payment"} {
		s.AwaitInt(2, service, "SELECT count(*) FROM messaging_inbox WHERE status = 'processed'")
	}
	assert.Zero(t, s.Int("payment", "SELECT count(*) FROM messaging_jobs"))
	s.audit(0, 0)
}

func TestRestoredPaymentServiceNeverGuessesAboutAChargeItForgot(t *testing.T) {
	s := openShop(t)
	s.Backup("payment")
	id := s.place()
	s.await(id, "completed")
	s.Service("payment").Stop()
	s.Restore("payment")
	s.Up("payment")
	change(s.System, id, "cancel")
	s.await(id, "review cancelled")

	// Each is a command sent again, as a refill does. The provider may have forgotten the key of the older.
	again := func(orderID string, age time.Duration) {
		to := messages.ToPayment{About: messages.About{OrderID: orderID}}
		command := testkit.Message(orderID, messages.Charge{ToPayment: to, Amount: 1530, Currency: "GBP"})
		command.Timestamp = time.Now().Add(-age)
		s.Publish("", messages.PaymentQueue, command)
	}
	again(id, time.Minute)
	s.await(id, "failed cancelled")
	s.audit(1, 1)
	again("old", 25*time.Hour)
	s.AwaitInt(1, "payment", "SELECT count(*) FROM payments WHERE problem LIKE '%could charge twice'")
}

func TestLastFiftyGoToFiftyOfTwoHundredOrders(t *testing.T) {
	s := openShop(t)
	require.NoError(t, s.Prepare("inventory", 1).Start(t.Context()))
	items := []events.Item{{SKU: "last", Quantity: 1, UnitAmount: 1}}
	s.stock("last", 50)
	for _, sku := range []string{"a", "m", "z"} {
		s.stock(sku, 1000)
		items = append(items, events.Item{SKU: sku, Quantity: 1})
	}
	random := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		s.placeItems(items)
	}
	s.AwaitInt(200, "checkout", "SELECT count(*) FROM messaging_workflows WHERE state IN ('completed', 'failed')")
	s.audit(50, 0)
	assert.Equal(t, map[string]int{"completed": 50, "out_of_stock": 150}, s.takings().Endings)
	assert.Zero(t, testkit.Metric(t, s.Service("inventory"), "messaging_transaction_retries_total"))
}

func TestMoneyInDoubtGoesToReviewUntilItIsSettled(t *testing.T) {
	s := openShop(t)
	s.Up("ops")
	settle := func(id string) int {
		return testkit.Do(t, "POST", s.Service("checkout").URL+"/checkouts/"+id+"/settle", "").Status
	}

	// The provider takes the money, and then is down for longer than the job's time limit.
	s.onRequest(func(r *http.Request) {
		if r.Method == http.MethodGet {
			panic(http.ErrAbortHandler)
		}
	})
	s.faults(`{"lose_answer":1}`)
	unknown := s.place()
	s.AwaitInt(1, "payment", "SELECT count(*) FROM messaging_jobs WHERE unknown")
	assert.Equal(t, 409, settle(unknown))
	s.Exec("payment", "UPDATE messaging_jobs SET first_due_at = now() - interval '13 hours'")
	s.await(unknown, "review timed_out")
	assert.Contains(t, testkit.Do(t, "GET", s.Service("checkout").URL+"/checkouts?state=review", "").Body, unknown)
	assert.Regexp(t, "charge +payment +"+unknown+" .*may have had its effect", ctl(s.System, "stuck", "--service", "payment"))

	// Once it is back, asking it settles the matter.
	s.onRequest(nil)
	s.faults(`{}`)
	ctl(s.System, "stuck", "retry", "--service", "payment")
	s.await(unknown, "failed timed_out")
	s.audit(1, 1)

	// A refused refund is for a person alone.
	refused := s.place()
	s.await(refused, "completed")
	s.faults(`{"refuse_refunds":1}`)
	change(s.System, refused, "cancel")
	s.await(refused, "review cancelled")
	assert.Equal(t, 200, settle(refused))
	s.await(refused, "failed cancelled")
	assert.Equal(t, 1, s.takings().WronglyKept)
}

func TestTillCatchesADoubleChargeWhenTheKeyIsNotPassedOn(t *testing.T) {
	s := openShop(t)
	s.onRequest(func(r *http.Request) { r.Header.Del("Idempotency-Key") })
	s.faults(`{"lose_answer":1}`)
	id := s.place()
	testkit.Await(t, "the first charge", true, func() bool { return s.takings().Charges > 0 })
	s.faults(`{}`)
	s.await(id, "completed")
	assert.Equal(t, 1, s.takings().Doubled)
}
