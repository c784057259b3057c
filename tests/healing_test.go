package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"
	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/events"
)

const unpublished = "SELECT count(*) FROM messaging_outbox WHERE published_at IS NULL"

func quickHealing() []string { return []string{"RECONCILE_INTERVAL=500ms", "RECONCILE_GRACE=1s"} }

func purge(s *testkit.System, queue string) {
	require.NoError(s.T, s.OnChannel(func(ch *amqp.Channel) error { _, err := ch.QueuePurge(queue, false); return err }))
}

// reconcile takes the report of a pass that did not finish too, since not every test starts every service.
func reconcile(s *testkit.System, args ...string) (report opsapi.Reconciled) {
	s.T.Helper()
	output, err := orderctl(s, append([]string{"reconcile", "--grace", "0s", "--json"}, args...)...).Output()
	require.NoError(s.T, json.Unmarshal(output, &report), err)
	require.Equal(s.T, report.Failed, err != nil)
	return report
}

func TestOverflowedOrdersComeBackWithNoOperator(t *testing.T) {
	s := newSystem(t)
	s.Up("order", "ops")
	require.NoError(t, s.Prepare("ops", 1, s.Service("ops").Env[len(s.Service("ops").Env)-1]).Start(t.Context()))
	ordertest.Place(s, 800)
	s.AwaitInt(1000, "ops", parked+" AND reason = 'overflowed'")
	s.Up("summary", "notification")
	converge(s, 800)
	s.AwaitInt(0, "ops", parked)
	assert.Equal(t, 1, s.Int("ops", "SELECT max(arrivals) FROM dead_letters"), "returns are paced, so none overflows again")
	assert.Equal(t, 1000, s.Int("ops", "SELECT sum(cardinality(message_ids)) FROM audit WHERE actor = 'automatic' AND action = 'return'"), "two replicas return each once")
	assert.Equal(t, 800, s.Int("notification", "SELECT count(*) FROM messaging_job_attempts"))
}

func TestExpiredOrdersComeBackWithNoOperator(t *testing.T) {
	s := newSystem(t, "QUEUE_TTL=1s")
	s.Up("order", "ops")
	ordertest.Place(s, 5)
	s.AwaitInt(10, "ops", parked+" AND reason = 'expired'")
	s.Up("summary", "notification")
	converge(s, 5)
	testkit.Await(t, "returns", true, func() bool { return testkit.Metric(t, s.Service("ops"), "ops_automatic_returns_total") >= 10 })
}

func TestRemovedBindingIsRestoredAndItsGapMended(t *testing.T) {
	s := newSystem(t, quickHealing()...)
	upAll(s)
	ordertest.Place(s, 1)
	converge(s, 1)
	require.NoError(t, s.OnChannel(func(ch *amqp.Channel) error {
		return ch.QueueUnbind(events.NotificationQueue, "order.created", events.OrderExchange, nil)
	}))
	ordertest.Place(s, 10)
	converge(s, 11)
	assert.Equal(t, 10.0, testkit.Metric(t, s.Service("ops"), "ops_gaps_found_total"))
	assert.Zero(t, s.Int("summary", "SELECT sum(duplicates) FROM messaging_inbox"), "only the queue with the gap is sent to")
	s.AwaitInt(0, "ops", "SELECT count(*) FROM open_events WHERE "+ownQueues)
	testkit.Await(t, "the binding", true, func() bool {
		bindings := ordertest.Do(t, "GET", s.Endpoints.Management+"/api/queues/"+s.VHost+"/"+events.NotificationQueue+"/bindings", "")
		return strings.Contains(bindings.Body, "order.created")
	})
}

func TestBacklogRetryAndDiscardAreNotGapsButLostOnesAre(t *testing.T) {
	s := newSystem(t, withoutHeal, "RETRY_DELAYS=1h")
	upAll(s)
	s.Exec("summary", "ALTER TABLE history ADD CONSTRAINT broken CHECK (version / 0 = 1)")
	ordertest.Place(s, 1)
	s.AwaitInt(1, "ops", parked)
	ctl(s, "dlq", "discard", "--all", "--reason", "test")
	ordertest.Place(s, 1)
	s.AwaitInt(1, "ops", parked)
	s.Exec("summary", fixIt+"; "+breakIt)
	ordertest.Place(s, 1)
	s.AwaitDepth(1, events.SummaryQueue+".retry.1h0m0s")
	s.Exec("summary", fixIt)

	// The consumer holds this one while it waits for the lock, so the broker shows an empty queue.
	lock, err := s.DB("summary").Begin(t.Context())
	require.NoError(t, err)
	_, err = lock.Exec(t.Context(), "LOCK history")
	require.NoError(t, err)
	ordertest.Place(s, 1)
	s.AwaitInt(0, "order", unpublished)
	report := reconcile(s)
	require.NoError(t, lock.Rollback(t.Context()))
	assert.Equal(t, []int{4, 0}, []int{report.Checked, report.Gaps})
	s.AwaitInt(1, "summary", "SELECT count(*) FROM history")
	s.AwaitInt(0, "summary", "SELECT count(*) FROM messaging_subscriptions WHERE behind_at > now() - interval '3 seconds'")
	report = reconcile(s)
	assert.Equal(t, []int{0, 0}, []int{report.Checked, report.Gaps}, "nothing is read twice")

	// Now lose the retry, and the copy that a replay sends.
	purge(s, events.SummaryQueue+".retry.1h0m0s")
	s.Exec("summary", "UPDATE messaging_inbox SET retry_at = now() - interval '1 minute' WHERE status = 'retrying'")
	s.Service("summary").Stop()
	ctl(s, "dlq", "replay", "--all")
	purge(s, events.SummaryQueue)
	s.Up("summary")
	report = reconcile(s, "--dry-run")
	assert.Equal(t, []int{2, 0}, []int{report.Gaps, report.Resent})
	assert.Equal(t, 2, reconcile(s).Resent)
	s.AwaitInt(3, "summary", "SELECT count(*) FROM history")
}

func TestDeadLetterLostBeforeItWasParkedIsAGap(t *testing.T) {
	s := newSystem(t, append(quickHealing(), "RETRY_DELAYS=0s")...)
	s.Up("order", "summary", "notification")
	s.Exec("summary", breakIt)
	ordertest.Place(s, 1)
	s.Take(1, "dlq")
	s.Exec("summary", fixIt)
	s.Up("ops")
	converge(s, 1)
}

func TestUnroutableLettersAreFollowedToTheQueuesThatTakeThem(t *testing.T) {
	s := newSystem(t, withoutHeal)
	s.Up("summary", "ops")
	s.Service("summary").Stop()
	s.Prepare("order", 0, "AMQP_URL=amqp://127.0.0.1:1") // so that it binds nothing
	s.Up("order")
	s.Service("order").Stop()
	require.NoError(t, s.OnChannel(func(ch *amqp.Channel) error {
		return ch.QueueUnbind(events.SummaryQueue, "order.#", events.OrderExchange, nil)
	}))
	unroutable := func(inOutbox bool) (id string) {
		id = uuid.NewString()
		message := testkit.Message(id, events.OrderUpdated{Order: ordertest.Order(id, 1, events.Created)})
		require.NoError(t, s.OnChannel(func(ch *amqp.Channel) error {
			return ch.Publish(events.OrderExchange, "order.updated", false, false, message)
		}))
		if inOutbox {
			s.Exec("order", `INSERT INTO messaging_outbox (message_id, exchange, type, aggregate_id, correlation_id, body, published_at, published_seq)
				SELECT $1::text::uuid, 'order', 'order.updated', $1, $1, $2, now(), count(*) + 1 FROM messaging_outbox`, id, message.Body)
		}
		s.AwaitInt(1, "ops", parked+" AND message_id = $1", id)
		return id
	}
	healed, discarded, lost := unroutable(true), unroutable(true), unroutable(false)
	s.Prepare("order", 0, "AMQP_URL="+s.AMQPURL())
	s.Up("order", "summary")
	// Forget any subscriber that has been added since, which this test does not start.
	s.AwaitDepth(0, events.NotificationQueue)
	s.Exec("order", "DELETE FROM messaging_subscriptions WHERE queue <> $1", events.SummaryQueue)

	ctl(s, "dlq", "discard", discarded, "--reason", "test")
	assert.Equal(t, 1, reconcile(s).Resent)
	s.AwaitInt(1, "summary", "SELECT count(*) FROM history")
	assert.Contains(t, ctl(s, "dlq", "replay", healed, "--dry-run"), "1 already handled")
	reconcile(s)
	assert.Zero(t, s.Int("ops", parked+" AND message_id = $1", healed), "its work is done")

	// No outbox has the third, so when its replay is lost the next copy must come from the parking lot.
	s.Service("summary").Stop()
	ctl(s, "dlq", "replay", lost)
	purge(s, events.SummaryQueue)
	s.Up("summary")
	assert.Equal(t, 1, reconcile(s).Resent)
	s.AwaitInt(1, "summary", "SELECT count(*) FROM history WHERE message_id = $1", lost)
}

func TestSubscriberThatOnlyOpsRemembersIsReconciled(t *testing.T) {
	s := newSystem(t, withoutHeal)
	s.Up("order", "summary", "ops")
	ctl(s, "status")
	s.Service("summary").Stop()
	ordertest.Place(s, 3)
	s.AwaitInt(0, "order", unpublished)
	// Make it as if order had been built before summary subscribed.
	s.Exec("order", "DELETE FROM messaging_subscriptions WHERE queue = $1", events.SummaryQueue)
	purge(s, events.SummaryQueue)
	assert.Equal(t, 3, reconcile(s).Checked)
	s.Up("summary")
	assert.Equal(t, 3, reconcile(s).Resent)
	s.AwaitInt(3, "summary", "SELECT count(*) FROM history")
}

func TestNewSubscriberGetsOlderEventsOnlyWhenAsked(t *testing.T) {
	s := newSystem(t, withoutHeal)
	s.Up("order", "ops")
	ordertest.Place(s, 400)
	s.AwaitInt(200, "ops", parked)
	// Make it as if summary had not existed yet.
	purge(s, events.SummaryQueue)
	s.Service("ops").Stop()
	s.Exec("ops", "TRUNCATE dead_letters, queues")
	s.Exec("order", "UPDATE messaging_subscriptions SET since = now()")
	s.Up("summary", "ops")
	assert.Zero(t, reconcile(s).Gaps)

	assert.Contains(t, ctl(s, "resend", "--queue", events.SummaryQueue, "--to", "1h"), "0 sent")
	assert.Contains(t, ctl(s, "resend", "--queue", events.SummaryQueue, "--all", "--dry-run"), "400 would be sent")
	assert.Zero(t, s.Int("summary", "SELECT count(*) FROM messaging_inbox"))
	assert.Contains(t, ctl(s, "resend", "--queue", events.SummaryQueue, "--from", "1h"), "400 sent")
	s.AwaitInt(400, "summary", "SELECT count(*) FROM history")
	assert.Equal(t, 300, s.Depth(events.NotificationQueue))
}

func TestOldestMessageThatCanBeReplayedHasOneEffect(t *testing.T) {
	s := newSystem(t, withoutHeal)
	upAll(s)
	// Both were handled, and a copy of each is parked. The inbox keeps 30 days, and replays stop at 27.
	for id, days := range map[string]string{"young": "26 days 23 hours", "old": "31 days"} {
		message := testkit.Message(id, events.OrderUpdated{Order: ordertest.Order(id, 1, events.Created)})
		s.Publish("", events.SummaryQueue, message)
		message.Headers = amqp.Table{"x-failed-queue": events.SummaryQueue, "x-failed-reason": "failed"}
		s.Publish("dlx", "order.updated", message)
		s.AwaitInt(1, "summary", "SELECT count(*) FROM messaging_inbox WHERE message_id = $1", id)
		s.AwaitInt(1, "ops", parked+" AND message_id = $1", id)
		s.Exec("summary", "UPDATE messaging_inbox SET updated_at = now() - $2::interval WHERE message_id = $1", id, days)
		s.Exec("ops", "UPDATE dead_letters SET written_at = now() - $2::interval - interval '1 minute', parked_at = now() - interval '9 years' WHERE message_id = $1", id, days)
	}
	s.Stop()
	s.Exec("ops", "UPDATE dead_letters SET reason = 'expired' WHERE message_id = 'old'")
	s.Up("summary")
	s.AwaitInt(1, "summary", "SELECT count(*) FROM messaging_inbox")
	s.Up("ops")
	ctl(s, "status")

	s.Service("summary").Stop() // so that the replay cannot ask, and has to rely on the inbox
	assert.Regexp(t, "(?s)old .*refused +too old.*1 replayed", ctlFails(s, "dlq", "replay", "--all"))
	s.Up("summary")
	s.AwaitInt(1, "summary", "SELECT sum(duplicates) FROM messaging_inbox")
	assert.Equal(t, 2, s.Int("summary", "SELECT count(*) FROM history"))
	assert.Equal(t, 1, s.Int("ops", parked), "neither pruning nor healing touches the old one")
	assert.Contains(t, ctl(s, "trace", "old"), "it needs a forced replay")
	ctl(s, "dlq", "replay", "old", "--force")
	s.AwaitInt(3, "summary", "SELECT count(*) FROM history")
}

func TestImportIsSafeToRunAgainAndNamesRefusedLines(t *testing.T) {
	s := newSystem(t)
	s.Up("order")
	other := strings.Replace(ordertest.Body, "PO-1001", "PO-1002", 1)
	file := filepath.Join(t.TempDir(), "orders.jsonl")
	args := []string{"import", file, "--url", s.Service("order").URL}
	write := func(content string) { require.NoError(t, os.WriteFile(file, []byte(content), 0o600)) }

	write(fmt.Sprintf("%[1]s\n\n%[1]s\n%s\n%s\n{", ordertest.Body, strings.Replace(other, ":6", ":-6", 1), strings.Repeat("x", 3<<20)))
	assert.Regexp(t, `line 3: Skipped.*\nline 4: /items/0/quantity must be.*\nline 5: .*1 MiB.\nline 6: .*not valid JSON.*\n1 created, 1 already imported, 3 refused`, ctlFails(s, args...))

	s.Exec("order", "UPDATE messaging_request_keys SET ages_from = ages_from - interval '1 year'")
	s.Service("order").Stop()
	s.Up("order")
	corrected, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(other + "\r\n " + ordertest.Body + "\r\n")
	write(corrected)
	assert.Equal(t, "1 created, 1 already imported, 0 refused.\n", ctl(s, args...))
	assert.Equal(t, 2, s.Int("order", "SELECT count(*) FROM orders"))

	write("[\n" + other + "\n]")
	assert.Contains(t, ctlFails(s, args...), "one order on each line")
}

func TestImportNeitherDropsNorDoublesALineWithoutNamingIt(t *testing.T) {
	s := newSystem(t)
	s.Up("order")
	importing := func(lines ...string) string {
		cmd := orderctl(s, "import", "-", "--url", s.Service("order").URL)
		cmd.Stdin = strings.NewReader(strings.Join(lines, "\n"))
		output, _ := cmd.CombinedOutput()
		return string(output)
	}
	anonymous := strings.Replace(ordertest.Body, `"reference":"PO-1001",`, "", 1)
	assert.Contains(t, importing(anonymous, anonymous, ordertest.Body), "3 created")
	assert.Regexp(t, `^line 2: Skipped: an equal line.*\n0 created, 2 already`, importing(ordertest.Body, anonymous))
	assert.Regexp(t, `^line 1: An order with this reference has been imported`, importing(strings.Replace(ordertest.Body, ":6", ":7", 1)))
	assert.Equal(t, 3, s.Int("order", "SELECT count(*) FROM orders"))
}

func TestOverflowComesBackAfterAnOutageLongerThanAnyRetention(t *testing.T) {
	s := newSystem(t, withoutHeal, "QUEUE_MAX_LENGTH=4", "OUTBOX_RETENTION=1ms", "INBOX_RETENTION=2s")
	watchOnly(s, "order", "summary")
	s.Prepare("summary", 0, "INBOX_RETENTION=1h") // which the outage outlasts by having its times set back
	s.Up("order", "summary", "ops")
	ordertest.Place(s, 1)
	s.AwaitInt(1, "summary", "SELECT count(*) FROM history")
	reconcile(s)
	s.Service("summary").Stop()
	ordertest.Place(s, 10)
	s.AwaitInt(6, "ops", "SELECT count(*) FROM dead_letters WHERE queue = $1 AND written_at < now() - interval '2 s'", events.SummaryQueue)
	s.Service("order").Stop()
	s.Up("order")
	s.AwaitInt(0, "order", "SELECT count(*) FROM messaging_outbox")
	s.Exec("summary", "UPDATE messaging_inbox SET updated_at = updated_at - interval '1 day'")
	s.Exec("ops", "UPDATE dead_letters SET written_at = written_at - interval '1 day'")

	s.Up("summary")
	s.AwaitInt(11, "summary", "SELECT count(*) FROM history")
	assert.False(t, reconcile(s).Complete, "it never saw the events that were pruned")
}

func TestTwoOrderDatabasesShareOneExchangeAndOpsHealsBoth(t *testing.T) {
	s := newSystem(t, quickHealing()...)
	s.DB("east")
	east := s.Prepare("order", 1, "DATABASE_URL="+s.DatabaseURL("east"))
	s.Prepare("ops", 0, "OPS_SERVICES=west="+s.Service("order").AdminURL+",east="+east.AdminURL+",summary="+s.Service("summary").AdminURL)
	s.Up("order", "summary", "ops")
	require.NoError(t, east.Start(t.Context()))
	s.Service("summary").Stop()
	ordertest.Place(s, 5)
	var last events.Order
	for range 5 {
		last = testkit.Decode[events.Order](t, 201, ordertest.Do(t, "POST", east.URL+"/orders", ordertest.Body))
	}
	s.AwaitDepth(10, events.SummaryQueue)

	purge(s, events.SummaryQueue)
	s.Up("summary")

	s.AwaitInt(10, "summary", "SELECT count(*) FROM history")
	assert.Regexp(t, "(?s)east +written to the outbox.*reconcile by automatic.*summary: handled", ctl(s, "trace", last.ID))
}
