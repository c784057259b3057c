package tests

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/events"
)

// tablesHolding searches every row of every table of every database, as text and as the hex that a dump has for bytes.
func tablesHolding(s *testkit.System, values ...string) (found []string) {
	for _, service := range []string{"order", "summary", "notification", "ops", "ledger"} {
		rows, _ := s.DB(service).Query(s.T.Context(), "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")
		tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
		require.NoError(s.T, err)
		for _, table := range tables {
			dump := s.Text(service, fmt.Sprintf("SELECT coalesce(string_agg(t::text, ''), '') FROM %s t", table))
			for _, value := range values {
				if strings.Contains(dump, value) || strings.Contains(dump, hex.EncodeToString([]byte(value))) {
					found = append(found, service+"."+table)
					break
				}
			}
		}
	}
	return found
}

func TestErasedCustomerIsInNoDatabaseAndDoesNotComeBack(t *testing.T) {
	s := withLedger(t, withoutHeal, "RETRY_DELAYS=none", "SMTP_URL=smtp://127.0.0.1:1")
	watchAlso := "OPS_MORE_SERVICES=summary=" + s.Service("summary").AdminURL + ",notification=" + s.Service("notification").AdminURL
	s.Prepare("ops", 0, watchAlso).Stop()
	s.Up("summary", "notification", "ops")
	api := s.Service("order").URL + "/orders"
	personal := []string{"ada@example.com", "Lovelace", "Mill Lane"}
	bystander := strings.NewReplacer("ada@example.com", "ada@example.org", "Lovelace", "Byron", "Mill Lane", "High Street").Replace(ordertest.Body)
	ordertest.Do(t, "POST", api, bystander, "Idempotency-Key: other")
	s.AwaitInt(1, "summary", "SELECT count(*) FROM history")

	// One order is parked, has an email waiting and an event held. Another is still on its way to notification.
	s.Exec("summary", breakIt)
	first := testkit.Decode[events.Order](t, 201, ordertest.Do(t, "POST", api, ordertest.Body, "Idempotency-Key: first"))
	s.AwaitInt(2, "notification", "SELECT count(*) FROM messaging_jobs")
	s.AwaitInt(1, "ops", parked)
	s.Exec("summary", fixIt)
	loseNext(s, first.ID)
	change(s, first.ID, "cancel")
	s.AwaitInt(1, "ledger", "SELECT count(*) FROM messaging_held")
	s.Service("notification").Stop()
	second := ordertest.Place(s, 1)
	s.AwaitDepth(1, events.NotificationQueue)
	s.Publish("dlx", "x", amqp.Publishing{MessageId: "by hand", Body: []byte("Ada Lovelace <ada@example.com>")})
	s.AwaitInt(2, "ops", parked)
	s.AwaitInt(4, "summary", "SELECT count(*) FROM history")
	stats := ordertest.Do(t, "GET", s.Service("summary").URL+"/stats", "").Body

	holding := []string{"order.messaging_outbox", "order.messaging_request_keys", "order.orders", "notification.messaging_jobs", "ops.dead_letters", "ledger.messaging_held"}
	assert.Regexp(t, `order +outbox rows +4`, ctlFails(s, "erase", "--email", "ada@example.com", "--dry-run"))
	assert.Contains(t, ctlFails(s, "erase", "--email", "ada@example.com"), "Give a reason")
	require.Equal(t, holding, tablesHolding(s, personal...))

	erase := []string{"erase", "--email", " Ada@Example.com", "--reason", "ada@example.com asked"}
	assert.Regexp(t, "(?s)notification cannot be reached.*run it again", ctlFails(s, erase...))
	assert.Equal(t, []string{"notification.messaging_jobs"}, tablesHolding(s, personal...))
	s.Up("notification")
	assert.ElementsMatch(t, []string{first.ID, second.ID}, ctlJSON[opsapi.Erased](s, erase...).AggregateIDs)
	s.AwaitInt(3, "notification", "SELECT count(*) FROM messaging_jobs")
	assert.Empty(t, tablesHolding(s, personal...))

	// Copies from before the erasure turn up late, at a subscriber and in dlq.
	s.Exec("notification", "DELETE FROM notifications WHERE order_id = $1", second.ID)
	s.Publish("", events.NotificationQueue, testkit.Message("late", events.OrderCreated{Order: second}))
	lateLetter := testkit.Message("late letter", events.OrderCreated{Order: first})
	lateLetter.Headers = amqp.Table{"ce-subject": first.ID}
	s.Publish("dlx", "x", lateLetter)
	s.AwaitInt(4, "notification", "SELECT count(*) FROM messaging_jobs")
	s.AwaitInt(3, "ops", parked)
	ctl(s, "dlq", "replay", "--queue", events.SummaryQueue)
	ctl(s, "resend", "--queue", ledgerQueue, "--all")
	s.AwaitInt(5, "summary", "SELECT count(*) FROM history")
	s.AwaitInt(0, "ledger", "SELECT count(*) FROM messaging_held")
	repeat := testkit.Decode[events.Order](t, 201, ordertest.Do(t, "POST", api, ordertest.Body, "Idempotency-Key: first"))
	assert.Equal(t, []string{first.ID, "[erased]"}, []string{repeat.ID, repeat.Customer.Email})
	assert.Equal(t, 409, ordertest.Do(t, "PATCH", api+"/"+first.ID, `{"shipping_address":"12 Mill Lane"}`).Status)
	assert.Empty(t, tablesHolding(s, personal...))
	assert.Equal(t, stats, ordertest.Do(t, "GET", s.Service("summary").URL+"/stats", "").Body)
	assert.Len(t, tablesHolding(s, "Byron"), 4)
	assert.Regexp(t, `admin +erase .*\[erased\] asked`, ctl(s, "audit"))

	// With the mail server back, only the bystander is written to.
	mail := testkit.NewMailServer(t, func(int) int { return 0 })
	s.Prepare("notification", 0, "SMTP_URL="+mail.URL).Stop()
	s.Up("notification")
	s.AwaitInt(4, "notification", "SELECT count(*) FROM messaging_jobs WHERE state = 'done'")
	assert.Equal(t, 1, s.Int("notification", "SELECT count(*) FROM notifications WHERE status = 'sent'"))
	assert.Contains(t, ordertest.Do(t, "GET", s.Service("notification").URL+"/notifications?order_id="+first.ID, "").Body, `"failed"`)
}

func TestErasingLettersWaitsForTheOwnerAndSparesOtherCustomers(t *testing.T) {
	s := newSystem(t, withoutHeal)
	watchOnly(s, "order")
	s.Up("order", "ops")
	const withReference = `{"reference":"for ada@example.com","customer":{"email":"ada@example.com"},"currency":"GBP",
		"items":[{"sku":"A","quantity":1,"unit_amount":1}]}`
	require.Equal(t, 201, ordertest.Do(t, "POST", s.Service("order").URL+"/orders", withReference).Status)
	s.Publish("dlx", "x", amqp.Publishing{
		MessageId: "hers", Body: []byte(`{"customer":{"email":"ada@example.com","name":"Lovelace"}}`),
		Headers: amqp.Table{"x-failed-queue": events.SummaryQueue, "x-failed-reason": "failed", "x-failed-error": "no mailbox ada@example.com"},
	}, amqp.Publishing{
		MessageId: "a gift", Body: []byte(`{"customer":{"name":"Byron"},"note":"for ada@example.com"}`),
		Headers: amqp.Table{"ce-subject": "another order"},
	})
	s.AwaitInt(2, "ops", parked)

	erase := []string{"erase", "--email", "ada@example.com", "--reason", "asked"}
	s.Service("order").Stop()
	assert.Contains(t, ctlFails(s, erase...), "order cannot be reached")
	s.Up("order")
	ctl(s, erase...)
	assert.Empty(t, tablesHolding(s, "ada@example.com", "Lovelace"))
	assert.Equal(t, []string{"ops.dead_letters"}, tablesHolding(s, "Byron"))
}

func TestNothingThatACustomerSuppliedOutlivesErasureOrARestore(t *testing.T) {
	s := newSystem(t, append(quickHealing(), "RETRY_DELAYS=none")...)
	watchOnly(s, "order", "summary", "notification")
	upAll(s)
	s.Exec("summary", breakIt)
	body := strings.NewReplacer("PO-1001", "Lovelace, flat 3", "Tea light holder", "A gift from Ada Lovelace").Replace(ordertest.Body)
	place := func() events.Order {
		return testkit.Decode[events.Order](t, 201, ordertest.Do(t, "POST", s.Service("order").URL+"/orders", body,
			"Idempotency-Key: cart-ada@example.com-1", "X-Correlation-Id: web-ada@example.com", "Traceparent: 00-"+strings.Repeat("1", 32)+"-1111111111111111-01",
			"Tracestate: shop=Lovelace"))
	}
	order := place()
	s.AwaitInt(1, "ops", parked)
	s.AwaitInt(1, "notification", "SELECT count(*) FROM notifications WHERE status = 'sent'")
	s.Backup("notification")
	personal := []string{"ada@example.com", "Lovelace", "Mill Lane"}

	ctl(s, "erase", "--email", "ada@example.com", "--reason", "asked")
	assert.Empty(t, tablesHolding(s, personal...))
	assert.Equal(t, order.ID, place().ID, "the key still works")
	assert.Empty(t, tablesHolding(s, personal...))
	assert.Contains(t, ctl(s, "trace", order.ID), "order.created")

	s.AwaitInt(1, "notification", "SELECT (bookmark > $1 + 1)::int FROM messaging_healing", s.Int("notification", "SELECT bookmark FROM messaging_healing"))
	s.Restore("notification")
	s.AwaitInt(1, "notification", "SELECT count(*) FROM messaging_erased")
	testkit.Await(t, "what is left", "[]", func() string { return fmt.Sprint(tablesHolding(s, personal...)) })
}
