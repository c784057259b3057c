package tests

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/web"
)

const (
	// ownQueues leaves out the queues of services that have been added since, which these tests do not start.
	ownQueues   = "queue IN ('', '" + events.SummaryQueue + "', '" + events.NotificationQueue + "')"
	parked      = "SELECT count(*) FROM dead_letters WHERE state = 'parked' AND " + ownQueues
	breakIt     = "ALTER TABLE history ADD CONSTRAINT broken CHECK (false) NOT VALID"
	fixIt       = "ALTER TABLE history DROP CONSTRAINT broken"
	asAdmin     = "Authorization: Basic YWRtaW46YWRtaW4="
	asOps       = "Authorization: Bearer " + stack.AdminToken
	quorum      = "TOPOLOGY=quorum"
	withoutHeal = "RECONCILE_INTERVAL=0"
)

func upAll(s *testkit.System) { s.Up("order", "summary", "notification", "ops") }

// watchOnly keeps ops from waiting for word from services that have been added since.
func watchOnly(s *testkit.System, services ...string) {
	var watched []string
	for _, name := range services {
		watched = append(watched, name+"="+s.Service(name).AdminURL)
	}
	s.Prepare("ops", 0, "OPS_SERVICES="+strings.Join(watched, ","))
}

func orderctl(s *testkit.System, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.T.Context(), testkit.Binary(s.T, "orderctl"), args...)
	cmd.Env = []string{"OPS_URL=" + s.Service("ops").URL, "OPS_USER=" + stack.OpsUser, "OPS_PASSWORD=" + stack.OpsPassword, testkit.RaceSetting}
	return cmd
}

// ctl runs orderctl, which must succeed.
func ctl(s *testkit.System, args ...string) string {
	s.T.Helper()
	output, err := orderctl(s, args...).CombinedOutput()
	require.NoError(s.T, err, string(output))
	return string(output)
}

// ctlFails runs orderctl, which must fail.
func ctlFails(s *testkit.System, args ...string) string {
	s.T.Helper()
	output, err := orderctl(s, args...).CombinedOutput()
	require.Error(s.T, err, string(output))
	return string(output)
}

func ctlJSON[T any](s *testkit.System, args ...string) (result T) {
	s.T.Helper()
	require.NoError(s.T, json.Unmarshal([]byte(ctl(s, append(args, "--json")...)), &result))
	return result
}

func letters(s *testkit.System) []opsapi.Letter {
	return ctlJSON[web.Page[opsapi.Letter]](s, "dlq", "list").Items
}

func TestFailedMessageIsListedAndReplayedWithOneEffect(t *testing.T) {
	s := newSystem(t, "RETRY_DELAYS=0s")
	upAll(s)
	s.Exec("summary", breakIt)
	order := ordertest.Place(s, 1)
	s.AwaitInt(1, "ops", parked)
	letter := letters(s)[0]
	id := fmt.Sprint(letter.ID)
	assert.Equal(t, []any{events.SummaryQueue, "failed", int32(2), order.ID}, []any{letter.Queue, letter.Reason, letter.Attempts, letter.AggregateID})
	assert.Contains(t, letter.Error, `check constraint "broken"`)
	assert.Contains(t, ctl(s, "status"), "1 failed")

	// Replayed before the fix, it comes back to the same row.
	ctl(s, "dlq", "replay", "--all")
	s.AwaitInt(1, "ops", parked+" AND arrivals = 2")
	s.Exec("summary", fixIt)

	const everything = "SELECT (SELECT json_agg(d) FROM dead_letters d)::text || (SELECT count(*) FROM audit)"
	before := s.Text("ops", everything)
	assert.Contains(t, ctl(s, "dlq", "replay", "--error", "broken", "--dry-run"), "1 replayed")
	assert.Contains(t, ctl(s, "dlq", "discard", id, "--dry-run"), "1 discarded")
	assert.Equal(t, before, s.Text("ops", everything))
	assert.Zero(t, s.Int("summary", "SELECT count(*) FROM history"))

	s.Service("summary").Stop()
	ctl(s, "dlq", "replay", id, "--reason", "constraint dropped")
	assert.Contains(t, ctl(s, "dlq", "replay", letter.MessageID), "though it was replayed by admin: constraint dropped")
	s.Up("summary")
	s.AwaitInt(1, "summary", "SELECT sum(duplicates) FROM messaging_inbox")
	converge(s, 1)
	assert.Equal(t, letter.MessageID, s.Text("summary", "SELECT message_id FROM history"))
	assert.Contains(t, s.Service("summary").Log(), `"correlation_id":"`+letter.CorrelationID)
	assert.Zero(t, s.Int("notification", "SELECT sum(duplicates) FROM messaging_inbox"), "a replay goes to the failed queue only")
	assert.Contains(t, ctl(s, "dlq", "replay", id, "--dry-run"), "1 already handled")
	assert.Regexp(t, `admin +replay +order-summary-queue +`+letter.MessageID+` +constraint dropped`, ctl(s, "audit"))
	assert.Empty(t, letters(s))
	assert.Contains(t, ctlFails(s, "dlq", "replay"), "either by their ids, or by filters")
}

func TestTraceGivesTheRightVerdict(t *testing.T) {
	s := newSystem(t, withoutHeal)
	broker := testkit.Proxy(t, s.AMQPURL())
	broker.Down()
	s.Prepare("order", 0, "AMQP_URL="+broker.URL)
	s.Prepare("summary", 0, "RETRY_DELAYS=1h")
	upAll(s)
	await := func(id, state, line string) {
		t.Helper()
		testkit.Await(t, "the verdict", state, func() string {
			verdicts := ordertest.Get[opsapi.Trace](t, s.Service("ops").URL+"/api/trace?id="+id, asAdmin).Messages[0].Verdicts
			return verdicts[max(0, slices.IndexFunc(verdicts, func(v opsapi.Verdict) bool { return v.Subscriber == "summary" }))].State
		})
		assert.Contains(t, ctl(s, "trace", id), line)
	}

	created := ordertest.Do(t, "POST", s.Service("order").URL+"/orders", ordertest.Body, "X-Correlation-Id: request-1")
	order := testkit.Decode[events.Order](t, 201, created)
	await(order.ID, "never_published", "summary: never published: pending in the outbox (cause: connect to the broker")
	s.Service("summary").Stop()
	require.NoError(t, broker.Cut())
	s.AwaitDepth(1, events.SummaryQueue)
	s.AwaitInt(0, "order", unpublished)
	await("request-1", "unknown", "summary cannot be reached; its queue has no consumer, and holds 1 message")
	s.Up("summary")
	await(order.ID, "handled", "summary: handled\n")
	assert.Contains(t, ctl(s, "resend", "--queue", events.SummaryQueue, "--order", order.ID), "1 sent")
	await(s.Text("summary", "SELECT message_id FROM history"), "duplicate_ignored", "summary: handled once; 1 duplicate ignored")
	s.Exec("order", "UPDATE messaging_outbox SET published_at = now() - interval '31 days'")
	s.Exec("summary", "DELETE FROM messaging_inbox") // as pruning does
	await(order.ID, "unknown", "summary: unknown: it is older than summary remembers")

	s.Exec("summary", breakIt)
	await(ordertest.Place(s, 1).ID, "retrying", "summary: retrying: attempt 1 failed")
	s.Exec("summary", "ALTER TABLE history DROP CONSTRAINT broken, ADD CONSTRAINT broken CHECK (version / 0 = 1) NOT VALID")
	poisoned := ordertest.Place(s, 1).ID
	s.AwaitInt(1, "ops", parked)
	await(poisoned, "dead_lettered", "waiting for an operator: guard: ERROR: division by zero")
	ctl(s, "dlq", "discard", "--cause", "failed", "--reason", "test")
	await(poisoned, "discarded", "summary: discarded by admin")

	require.NoError(t, s.OnChannel(func(ch *amqp.Channel) error {
		return ch.Publish(events.OrderExchange, "nobody.listens", false, false, amqp.Publishing{MessageId: "stray"})
	}))
	s.AwaitInt(1, "ops", parked)
	await("stray", "unroutable", "unroutable: no queue was bound to it")
	assert.Contains(t, ctlFails(s, "trace", "nothing"), "No outbox, inbox or dead letter knows")
}

func TestNothingInTheDeadLetterQueueStopsOps(t *testing.T) {
	s := newSystem(t, "QUEUE_MAX_LENGTH=1")
	s.Up("order", "ops")
	ordertest.Place(s, 1)
	s.AwaitDepth(1, events.SummaryQueue)
	hostile := "\x00\xff\x1b[2J\u009b\u202e<script>"
	s.Publish("dlx", hostile,
		amqp.Publishing{},
		amqp.Publishing{MessageId: hostile, CorrelationId: hostile, Body: []byte(hostile), Timestamp: time.Unix(1<<62, 0), Headers: amqp.Table{"x-death": hostile}},
		amqp.Publishing{MessageId: "odd", Body: []byte(strings.Repeat("[", 5000) + strings.Repeat("]", 5000)), Headers: amqp.Table{
			"x-death": []any{amqp.Table{"queue": hostile, "reason": int32(7)}}, "x-failed-attempts": int64(1) << 60, "ce-subject": []byte(hostile),
		}},
	)
	// These headers fit a frame until the message overflows and the broker adds x-death.
	s.Publish("", events.SummaryQueue, amqp.Publishing{MessageId: "wide", Headers: amqp.Table{"padding": strings.Repeat("x", 131_000)}}, amqp.Publishing{})
	s.AwaitInt(5, "ops", "SELECT count(*) FROM dead_letters")

	output := ctl(s, "dlq", "list") + ctl(s, "dlq", "list", "--json") + ctl(s, "trace", "odd")
	for _, letter := range letters(s) {
		id := fmt.Sprint(letter.ID)
		output += ctl(s, "dlq", "show", id) + ctl(s, "dlq", "show", id, "--reveal", "--reason", "test")
		if strings.Contains(letter.MessageID, "script") {
			assert.Equal(t, hostile, string(ctlJSON[opsapi.LetterDetail](s, "dlq", "show", id, "--reveal", "--reason", "test").Raw))
			assert.Contains(t, ctlFails(s, "dlq", "replay", id), "nowhere to go back to")
		}
	}
	assert.False(t, strings.ContainsAny(output, "\x00\x1b\u009b\u202e"))
}

func TestPersonalDataIsMaskedUntilRevealed(t *testing.T) {
	s := newSystem(t, "QUEUE_TTL=1ms")
	s.Up("order", "ops")
	ordertest.Place(s, 1)
	s.AwaitInt(2, "ops", parked+" AND reason = 'expired'")
	id := fmt.Sprint(letters(s)[0].ID)
	masked := ctl(s, "dlq", "show", id)
	assert.Contains(t, masked, `"total_amount": 1530`)
	assert.NotRegexp(t, "ada@|Lovelace|Mill Lane", masked)
	assert.Contains(t, ctl(s, "dlq", "show", id, "--reveal", "--reason", "ticket 7"), "ada@example.com")
	assert.Regexp(t, "admin +reveal .* ticket 7", ctl(s, "audit"))
}

func TestOpsNeedsALoginAndRefusesOtherSites(t *testing.T) {
	s := newSystem(t)
	s.Up("ops")
	url := s.Service("ops").URL
	for _, path := range []string{"/", "/api/status", "/api/tail", "/dead-letters"} {
		assert.Equal(t, 401, ordertest.Do(t, "GET", url+path, "").Status)
		assert.Equal(t, 401, ordertest.Do(t, "GET", url+path, "", "Authorization: Basic Og==").Status, "an empty name and password")
	}
	for _, path := range []string{"/api/dead-letters/discard", "/dead-letters/discard?all=1"} {
		assert.Equal(t, 403, ordertest.Do(t, "POST", url+path, `{"all":true}`, asAdmin, "Sec-Fetch-Site: cross-site").Status)
		assert.Equal(t, 403, ordertest.Do(t, "POST", url+path, `{"all":true}`, asAdmin, "Origin: http://elsewhere.example").Status)
		assert.Equal(t, 200, ordertest.Do(t, "POST", url+path, `{"all":true,"dry_run":true}`, asAdmin).Status)
	}
	assert.Contains(t, ctlFails(s, "status", "--password", "wrong"), "OPS_PASSWORD")
	assert.Contains(t, ctl(s, "status"), "summary cannot be reached")
}

func TestParkedRowsAndFailedEmailsCanBeRetried(t *testing.T) {
	mail := testkit.NewMailServer(t, func(try int) int { return map[int]int{1: 550}[try] })
	s := newSystem(t, "SMTP_URL="+mail.URL)
	watchOnly(s, "order", "notification")
	upAll(s)
	ordertest.Place(s, 1)
	s.Exec("order", "INSERT INTO messaging_outbox (message_id, exchange, type, aggregate_id, correlation_id, body) "+
		"VALUES (gen_random_uuid(), 'order', 'order.updated', 'o', repeat('c', 300), '')")
	testkit.Await(t, "stuck work", 2, func() int {
		return len(ordertest.Get[opsapi.StuckList](t, s.Service("ops").URL+"/api/stuck", asAdmin).Items)
	})
	s.Exec("order", "UPDATE messaging_outbox SET correlation_id = 'c'")
	for _, stuck := range ctlJSON[opsapi.StuckList](s, "stuck").Items {
		ctl(s, "stuck", "retry", stuck.ID)
	}
	s.AwaitInt(2, "order", "SELECT count(*) FROM messaging_outbox WHERE published_at IS NOT NULL")
	s.AwaitInt(1, "notification", "SELECT count(*) FROM notifications WHERE status = 'sent'")
	assert.Equal(t, 2, s.Int("ops", "SELECT count(*) FROM audit WHERE action = 'retry' AND actor = 'admin'"))
	assert.Contains(t, ctlFails(s, "stuck", "retry", "nothing"), "No parked outbox row")
}

func TestTailShowsEventsAndTakesNone(t *testing.T) {
	s := newSystem(t)
	s.Up("order", "ops")
	ordertest.Place(s, 1)
	s.AwaitDepth(1, events.SummaryQueue)
	tail := orderctl(s, "tail", "--json")
	stdout, _ := tail.StdoutPipe()
	stderr, _ := tail.StderrPipe()
	require.NoError(t, tail.Start())
	defer func() { _ = tail.Process.Kill(); _ = tail.Wait() }()
	_, err := stderr.Read(make([]byte, 1)) // it says when it is watching
	require.NoError(t, err)

	order := ordertest.Place(s, 1)
	var event opsapi.Event
	require.NoError(t, json.NewDecoder(stdout).Decode(&event))
	assert.Equal(t, []string{"order.created", order.ID}, []string{event.Type, event.AggregateID})
	s.AwaitDepth(2, events.SummaryQueue)
}
