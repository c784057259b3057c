package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"example.com/orderflow/api"
	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
)

// testkit.Do checks each exchange against its document. This test covers the routes that other tests reach
// only through orderctl or ops.
func TestAPIsMatchTheirDocuments(t *testing.T) {
	mail := testkit.NewMailServer(t, func(int) int { return 550 })
	s := newSystem(t, "RETRY_DELAYS=0s", "SMTP_URL="+mail.URL)
	upAll(s)
	for _, service := range []string{"order", "summary", "notification", "ops"} {
		var documented, served []string
		for path, item := range ordertest.LoadContract(ordertest.Do(t, "GET", s.Service(service).URL+"/openapi.yaml", "").Body).Paths.Map() {
			for method := range item.Operations() {
				documented = append(documented, method+" "+path)
			}
		}
		// Every route has a series from the start.
		for _, match := range regexp.MustCompile(`http_requests_total{code="5xx",method="(\w+)",route="(.*)"}`).FindAllStringSubmatch(ordertest.Do(t, "GET", s.Service(service).AdminURL+"/metrics", "").Body, -1) {
			if match[2] != "/openapi.yaml" && (service != "ops" || strings.HasPrefix(match[2], "/api/")) {
				served = append(served, match[1]+" "+match[2])
			}
		}
		assert.ElementsMatch(t, documented, served, service)
	}

	s.Exec("summary", breakIt)
	order := ordertest.Place(s, 1)
	s.AwaitInt(1, "ops", parked)
	s.AwaitInt(1, "notification", "SELECT count(*) FROM notifications WHERE status = 'failed'")
	message, email := letters(s)[0].MessageID, s.Text("notification", "SELECT id::text FROM notifications")
	call := func(base, login string, calls ...string) {
		for _, call := range calls {
			path, body, post := strings.Cut(call, " ")
			answer := ordertest.Do(t, map[bool]string{true: "POST", false: "GET"}[post], base+path, body, login)
			assert.Contains(t, []int{200, 204}, answer.Status, "%s: %s", call, answer.Body)
		}
	}
	call(s.Service("notification").AdminURL, asOps, "/messaging/status", "/jobs/status", "/workflows/list", `/workflows/search {"ids":["a"]}`, "/jobs/stuck", `/jobs/search {"ids":["`+order.ID+`"]}`, "/messaging/held?queue=q", "/readyz", "/healthz", `/messaging/inbox/search {"message_ids":["`+message+`"]}`)
	call(s.Service("order").AdminURL, asOps, "/messaging/status", "/messaging/outbox?id="+order.ID, "/messaging/outbox/published", "/messaging/outbox/parked",
		fmt.Sprintf(`/messaging/outbox/resend {"queue":%q,"message_ids":[%q,"gone"]}`, events.NotificationQueue, message))
	call(s.Service("order").AdminURL, asOps, `/messaging/bookmark {"expected":0}`, `/messaging/bookmark {"expected":1000000}`,
		`/messaging/outbox/keep {"from":"2026-01-01T00:00:00Z"}`, `/messaging/outbox/known {"message_ids":["`+message+`"]}`,
		`/messaging/state {"queue":"q","patterns":["#"],"limit":1,"dry_run":true}`)
	call(s.Service("summary").AdminURL, asOps, "/messaging/inbox?queue="+events.SummaryQueue,
		`/messaging/inbox/discards {"queue":"q","messages":[{"message_id":"m","type":"t","aggregate_id":"a","at":"2026-01-01T00:00:00Z","by":"b"}]}`)
	call(s.Service("ops").URL, asAdmin, "/api/status", "/api/trace?id="+order.ID, "/api/dead-letters?cause=failed", "/api/dead-letters/"+message,
		"/api/dead-letters/"+message+`/reveal {"reason":"r"}`, `/api/dead-letters/replay {"all":true,"dry_run":true}`, `/api/dead-letters/discard {"cause":"failed","reason":"r"}`,
		"/api/dead-letters?state=all", "/api/reconcile {}", `/api/resend {"queue":"order-notification-queue","all":true}`, "/api/stuck", `/api/stuck/discard {"all":true,"dry_run":true}`, "/api/held", "/api/stuck/"+email+"/retry {}", "/api/audit", `/api/erase {"email":"ada@example.com","dry_run":true}`)
	call(s.Service("ops").URL, asAdmin, "/api/attention", "/api/operations", "/api/operations/"+s.Text("ops", "SELECT max(id::text) FROM operations"), "/api/schedules",
		`/api/jobs/pause {"kind":"email","reason":"r"}`, "/api/status", `/api/jobs/run-now {"ids":["`+email+`"],"dry_run":true}`, "/api/jobs?kind=email", "/api/attention")
	call(s.Service("notification").AdminURL, asOps, "/jobs/list {}", "/jobs/status", "/workflows/counts", `/messaging/audit/collect {"stored":[]}`)
	call(s.Service("order").AdminURL, asOps, "/messaging/headline?id="+order.ID, `/messaging/erasure/find {"subject":"ada@example.com"}`,
		`/messaging/erasure {"subject":"ada@example.com","aggregate_ids":[],"fields":[],"dry_run":false}`)
}

func TestPublishedMessagesMatchAsyncAPI(t *testing.T) {
	s := newSystem(t)
	s.Up("order")
	ordertest.Do(t, "POST", s.Service("order").URL+"/orders/"+ordertest.Place(s, 1).ID+"/pay", "")

	source, err := os.ReadFile("../api/events.yaml")
	require.NoError(t, err)
	var document struct {
		Channels   map[string]struct{ Address string }
		Components struct {
			Messages map[string]struct {
				Name    string
				Payload map[string]string
			}
			Schemas map[string]any
		}
	}
	require.NoError(t, yaml.Unmarshal(source, &document))
	encoded, err := json.Marshal(document.Components.Schemas["Headers"])
	require.NoError(t, err)
	headers := &openapi3.Schema{}
	require.NoError(t, json.Unmarshal(encoded, headers))
	headers.AdditionalProperties.Has = new(false)

	for i, delivery := range s.Take(2, events.SummaryQueue) {
		message := document.Components.Messages[[]string{"OrderCreated", "OrderUpdated"}[i]]
		assert.Equal(t, []string{message.Name, document.Channels[[]string{"created", "updated"}[i]].Address, "order", "application/json"},
			[]string{delivery.Type, delivery.RoutingKey, delivery.Exchange, delivery.ContentType})
		assert.NoError(t, headers.VisitJSON(map[string]any(delivery.Headers)))
		assert.Equal(t, delivery.MessageId, delivery.Headers["ce-id"])
		var body any
		require.NoError(t, json.Unmarshal(delivery.Body, &body))
		schema := strings.TrimPrefix(message.Payload["$ref"], "order.yaml#/components/schemas/")
		assert.NoError(t, ordertest.LoadContract(api.Order).Components.Schemas[schema].Value.VisitJSON(body))
	}
}
