package main_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/web"
)

func TestCallersNeitherUseUpNorReadEachOthersKeys(t *testing.T) {
	t.Parallel()
	s := testkit.NewSystem(t, "API_TOKEN=main", "API_CALLERS=shop:old, shop:new,till:other")
	s.Up("order")
	place := func(token string) string {
		answer := ordertest.Do(t, "POST", s.Service("order").URL+"/orders", ordertest.Body, "Idempotency-Key: k", "Authorization: Bearer "+token)
		return testkit.Decode[events.Order](t, http.StatusCreated, answer).ID
	}
	assert.Equal(t, place("old"), place("new"), "a caller keeps its keys when its token is rotated")
	assert.NotEqual(t, place("main"), place("other"))
	assert.Equal(t, 3, s.Int("order", "SELECT count(*) FROM orders"))
}

func TestMain(m *testing.M) { testkit.Main(m) }

const (
	countOrders = "SELECT count(*) FROM orders"
	countEvents = "SELECT count(*) FROM messaging_outbox"
)

type client struct{ *testkit.System }

func start(t *testing.T, env ...string) client {
	t.Parallel()
	s := testkit.NewSystem(t, env...)
	s.Up("order")
	return client{s}
}

func (c client) do(method, path, body string, headers ...string) testkit.Response {
	return ordertest.Do(c.T, method, c.Service("order").URL+path, body, headers...)
}

func (c client) post(path, body string, headers ...string) testkit.Response {
	return c.do(http.MethodPost, path, body, headers...)
}

func TestEventBodyIsTheOrderAsTheAPIReturnsIt(t *testing.T) {
	c := start(t)
	created := c.post("/orders", ordertest.Body, "X-Correlation-Id: request-1")
	order := testkit.Decode[events.Order](t, 201, created)
	assert.Equal(t, int64(1530), order.TotalAmount)
	assert.Equal(t, `"1"`, created.Header.Get("ETag"))
	assert.Equal(t, created.Body, c.do("GET", created.Header.Get("Location"), "").Body)
	paid := c.post("/orders/"+order.ID+"/pay", "")
	assert.Equal(t, paid.Body, c.do("GET", "/orders/"+order.ID, "").Body)

	messages := c.Take(2, events.SummaryQueue)
	assert.Equal(t, []string{created.Body, paid.Body}, []string{string(messages[0].Body), string(messages[1].Body)})
	assert.Equal(t, []string{"order.created", "order.updated"}, []string{messages[0].RoutingKey, messages[1].Type})
	assert.Equal(t, "request-1", messages[0].CorrelationId)
	assert.Equal(t, paid.Header.Get("X-Correlation-Id"), messages[1].CorrelationId)
	assert.Equal(t, order.ID, messages[0].Headers["ce-subject"])
	assert.Equal(t, 1, c.Depth(events.NotificationQueue))
}

func TestEachRealChangeWritesOneEvent(t *testing.T) {
	c := start(t)
	path := "/orders/" + ordertest.Place(c.System, 1).ID
	const items = `{"items":[{"sku":"A","quantity":2,"unit_amount":5}]}`
	for _, step := range []struct {
		method, suffix, body string
		status, events       int
	}{
		{"POST", "/ship", "", 409, 1}, {"PATCH", "", items, 200, 2}, {"PATCH", "", items, 200, 2},
		{"PATCH", "", `{"currency":"EUR"}`, 422, 2}, {"POST", "/pay", "{}", 200, 3}, {"POST", "/pay", "", 200, 3},
		{"PATCH", "", items, 409, 3}, {"PATCH", "", `{"shipping_address":"York"}`, 200, 4}, {"POST", "/ship", "", 200, 5},
		{"PATCH", "", `{"shipping_address":"Hull"}`, 409, 5}, {"POST", "/cancel", "", 409, 5}, {"POST", "/deliver", "", 200, 6},
	} {
		require.Equal(t, step.status, c.do(step.method, path+step.suffix, step.body).Status, step)
		require.Equal(t, step.events, c.Int("order", countEvents), step)
		require.Equal(t, step.events, c.Int("order", "SELECT version FROM orders"), step)
	}
	assert.Equal(t, 10, c.Int("order", "SELECT total_amount FROM orders"))

	refusal := c.post("/orders/"+ordertest.Place(c.System, 1).ID+"/deliver", "")
	assert.Equal(t, 409, refusal.Status)
	assert.Contains(t, refusal.Body, `"allowed_moves":["pay","cancel"],"current_status":"created"`)
	assert.Equal(t, 404, c.post("/orders/nope/pay", "").Status)
	assert.Equal(t, []string{"GET", "PATCH", "HEAD"}, c.do("DELETE", path, "").Header.Values("Allow"))
}

func TestSimultaneousChangesGetAVersionEach(t *testing.T) {
	c := start(t)
	path := "/orders/" + ordertest.Place(c.System, 1).ID
	var all sync.WaitGroup
	for i := range 20 {
		all.Go(func() { assert.Equal(t, 200, c.do("PATCH", path, fmt.Sprintf(`{"shipping_address":"%d"}`, i)).Status) })
	}
	all.Wait()
	assert.Equal(t, 21, c.Int("order", "SELECT count(DISTINCT convert_from(body, 'UTF8')::json->>'version') FROM messaging_outbox"))
}

func TestOrderAndEventCommitTogetherOrNotAtAll(t *testing.T) {
	c := start(t)
	for _, table := range []string{"orders", "messaging_outbox", "messaging_request_keys"} {
		c.Exec("order", "ALTER TABLE "+table+" ADD CONSTRAINT broken CHECK (false)")
		assert.Equal(t, 500, c.post("/orders", ordertest.Body, "Idempotency-Key: k").Status)
		c.Exec("order", "ALTER TABLE "+table+" DROP CONSTRAINT broken")
		assert.Zero(t, c.Int("order", countOrders)+c.Int("order", countEvents), table)
	}
	assert.NotContains(t, c.Service("order").Log(), "ada@example.com")
}

func TestIdempotencyKeyGivesTheFirstAnswer(t *testing.T) {
	c := start(t)
	assert.Equal(t, 422, c.post("/orders", "{}", "Idempotency-Key: k").Status)
	answers := make([]testkit.Response, 50)
	var all sync.WaitGroup
	for i := range answers {
		all.Go(func() { answers[i] = c.post("/orders", ordertest.Body, "Idempotency-Key: k") })
	}
	all.Wait()
	for _, answer := range answers {
		require.Equal(t, 201, answer.Status, answer.Body)
		require.Equal(t, answers[0].Body, answer.Body)
	}
	assert.Equal(t, []int{1, 1}, []int{c.Int("order", countOrders), c.Int("order", countEvents)})

	path := answers[0].Header.Get("Location")
	assert.Equal(t, 409, c.post(path+"/ship", "", "Idempotency-Key: pay").Status)
	paid := c.post(path+"/pay", "", "Idempotency-Key: pay", `If-Match: "1"`)
	require.Equal(t, 200, paid.Status)
	assert.Equal(t, 412, c.post(path+"/ship", "", `If-Match: "1"`).Status)
	assert.Equal(t, 200, c.post(path+"/ship", "", `If-Match: "1", "2"`).Status)
	assert.Equal(t, paid.Body, c.post(path+"/pay", "", "Idempotency-Key: pay", `If-Match: "1"`).Body)
	assert.Equal(t, answers[0].Body, c.post("/orders", " "+ordertest.Body, `Idempotency-Key: "k"`).Body)

	assert.Equal(t, 422, c.post(path+"/deliver", "", "Idempotency-Key: pay").Status)
	assert.Equal(t, 422, c.post("/orders", strings.Replace(ordertest.Body, "255", "256", 1), "Idempotency-Key: k").Status)
	assert.Equal(t, 3, c.Int("order", countEvents))
	assert.Equal(t, 51.0, testkit.Metric(t, c.Service("order"), "order_idempotent_replays_total"))
	assert.Equal(t, 2.0, testkit.Metric(t, c.Service("order"), "order_idempotency_conflicts_total"))
}

func TestIdempotencyKeysExpire(t *testing.T) {
	c := start(t)
	c.post("/orders", ordertest.Body, "Idempotency-Key: old")
	c.post("/orders", ordertest.Body, "Idempotency-Key: young")
	c.Exec("order", "UPDATE messaging_request_keys SET ages_from = now() - CASE key WHEN erased_key('old') THEN interval '25 hours' ELSE '23 hours' END")
	c.Service("order").Stop()
	c.Up("order")
	c.AwaitInt(1, "order", "SELECT count(*) FROM messaging_request_keys")
	assert.Equal(t, c.Text("order", "SELECT erased_key('young')"), c.Text("order", "SELECT key FROM messaging_request_keys"))
}

func TestBodiesAsPeopleSendThemMeanTheSame(t *testing.T) {
	c := start(t)
	clean := strings.Replace(ordertest.Body, "Ada Lovelace", "Zoë 李 🎉", 1)
	first := c.post("/orders", clean, "Idempotency-Key: same")
	require.Contains(t, first.Body, "Zoë 李 🎉")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean + "\r\n")
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, body := range []string{
		"\uFEFF" + clean, little, big, strings.Replace(clean, "GBP", "gbp", 1),
		strings.Replace(clean, "ada@example.com", " ada@example.com ", 1), strings.Replace(clean, `:6,`, `:6.0,`, 1),
	} {
		assert.Equal(t, first.Body, c.post("/orders", body, "Idempotency-Key: same", "Content-Type: application/x-www-form-urlencoded").Body)
	}
}

func TestBadBodiesAreRefusedWithTheirCause(t *testing.T) {
	c := start(t)
	with := func(from, to string) string { return strings.Replace(ordertest.Body, from, to, 1) }
	lines := func(n int) string {
		return with(`"items":[`, `"items":[`+strings.Repeat(`{"sku":"A B","quantity":1,"unit_amount":0},`, n-1))
	}
	for _, bad := range []struct {
		body   string
		status int
		cause  string
	}{
		{"", 400, "empty"}, {"{", 400, "EOF"}, {ordertest.Body + "{}", 400, "follows"}, {"null", 422, "object"}, {"[]", 422, "object"},
		{with("Ada L", "\xe9"), 400, "UTF-8"}, {with("Ada L", `\ud800`), 400, "surrogate"}, {with("Ada L", `\u0000`), 422, "/customer/name must not hold NUL"},
		{with(`"currency"`, `"currency":"EUR","currency"`), 400, "duplicate"}, {with("reference", "ref"), 422, "/ref is an unknown field"},
		{with("255", "2.55"), 422, "minor units"}, {with("255", `"255"`), 422, "without quotes"}, {with("255", "null"), 422, "unit_amount is required"},
		{with("255", "1501199875790166"), 422, "9007199254740991"}, {with("255", "99999999999999999999"), 422, "at most"},
		{with("ada@example.com", `a@example.com\r\nBcc: b@example.com`), 422, "/customer/email"},
		{lines(5001), 422, "more than 5000"}, {with("Leeds", strings.Repeat("x", 1<<20)), 413, "1 MiB"},
	} {
		answer := c.post("/orders", bad.body)
		assert.Equal(t, "application/problem+json", answer.Header.Get("Content-Type"))
		assert.Contains(t, testkit.Decode[web.Problem](t, bad.status, answer).Detail, bad.cause)
	}
	assert.Zero(t, c.Int("order", countOrders))
	assert.Equal(t, 201, c.post("/orders", lines(5000)).Status)

	var pointers []string
	for _, fault := range testkit.Decode[web.Problem](t, 422, c.post("/orders", `{"currency":"XYZ","a/b":1,"items":[{"quantity":0},null,3]}`)).Errors {
		pointers = append(pointers, fault.Pointer)
	}
	assert.ElementsMatch(t, []string{"/currency", "/a~1b", "/items/0/quantity", "/items/0/sku", "/items/0/unit_amount", "/items/1", "/items/2", "/customer/email"}, pointers)
}

func TestListPagesNewestFirst(t *testing.T) {
	c := start(t)
	var want, got []string
	for range 6 {
		want = append([]string{ordertest.Place(c.System, 1).ID}, want...)
	}
	for cursor := new(""); cursor != nil; {
		page := testkit.Decode[web.Page[events.Order]](t, 200, c.do("GET", "/orders?limit=3&cursor="+*cursor, ""))
		require.Len(t, page.Items, 3)
		for _, order := range page.Items {
			got = append(got, order.ID)
		}
		cursor = page.NextCursor
	}
	assert.Equal(t, want, got)
	c.post("/orders/"+want[2]+"/pay", "")
	assert.Len(t, testkit.Decode[web.Page[json.RawMessage]](t, 200, c.do("GET", "/orders?status=paid", "")).Items, 1)
	for _, query := range []string{"limit=0", "limit=201", "cursor=x", "status=lost"} {
		assert.Equal(t, 400, c.do("GET", "/orders?"+query, "").Status, query)
	}
}

func TestTokensGuardBothPorts(t *testing.T) {
	c := start(t, "API_TOKEN=secret")
	assert.Equal(t, 401, c.post("/orders", ordertest.Body).Status)
	assert.Equal(t, 401, c.post("/orders", ordertest.Body, "Authorization: Bearer wrong").Status)
	assert.Equal(t, 201, c.post("/orders", ordertest.Body, "Authorization: Bearer secret").Status)
	status := c.Service("order").AdminURL + "/messaging/status"
	assert.Equal(t, 401, ordertest.Do(t, "GET", status, "", "Authorization: Bearer secret").Status)

	c.Prepare("order", 0, "ADMIN_TOKEN=").Stop()
	c.Up("order")
	assert.Equal(t, 404, ordertest.Do(t, "GET", status, "", "Authorization: Bearer ").Status)
}
