package tests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/events"
)

const readAll = "SELECT count(*) FROM cursors WHERE seq >= $1 AND NOT rereading"

// awaitRestore waits until the one open restore has been checked.
func awaitRestore(s *testkit.System) (restore opsapi.Restore) {
	s.T.Helper()
	testkit.Await(s.T, "one checked restore", true, func() bool {
		list := ordertest.Get[opsapi.RestoreList](s.T, s.Service("ops").URL+"/api/restores", asAdmin)
		restore = append(list.Items, opsapi.Restore{})[0]
		return len(list.Items) == 1 && restore.Checked
	})
	return restore
}

func TestRestoredSubscriberIsRefilledOrAsksFirst(t *testing.T) {
	s := newSystem(t, quickHealing()...)
	watchOnly(s, "order", "summary", "notification")
	upAll(s)
	ordertest.Place(s, 5)
	converge(s, 5)
	s.Backup("summary")
	s.Backup("notification")
	last := ordertest.Place(s, 10)
	converge(s, 15)
	s.AwaitInt(1, "ops", readAll, 15)
	s.Restore("summary")
	s.Restore("notification")

	s.AwaitInt(15, "summary", "SELECT count(*) FROM history")
	restore := awaitRestore(s)
	assert.Equal(t, []any{"notification", int64(10), true}, []any{restore.Service, restore.Missing, restore.AsksFirst})
	assert.Equal(t, 2.0, testkit.Metric(t, s.Service("ops"), "ops_restores_noticed_total"))
	assert.Equal(t, 1.0, testkit.Metric(t, s.Service("ops"), `ops_restore_open{restored="notification"}`))
	assert.Equal(t, 10.0, testkit.Metric(t, s.Service("ops"), `ops_open_events{queue="order-notification-queue"}`))
	assert.False(t, reconcile(s).Complete)
	assert.Equal(t, 5, s.Int("notification", "SELECT count(*) FROM notifications"))

	ctl(s, "restores", "refill", "notification", "--reason", "a second copy will do")
	converge(s, 15)
	copies := s.Emails(last.ID)
	require.Len(t, copies, 2)
	assert.Equal(t, copies[0].MessageID, copies[1].MessageID)
	s.AwaitInt(0, "ops", "SELECT count(*) FROM restores")
}

func TestRestoreFromBeforeWhatTheOutboxKeepsWaitsForAnOperator(t *testing.T) {
	s := newSystem(t, append(quickHealing(), "OUTBOX_RETENTION=1ms")...)
	watchOnly(s, "order", "summary")
	s.Up("order", "summary", "ops")
	s.Backup("summary")
	ordertest.Place(s, 3)
	s.AwaitInt(3, "summary", "SELECT count(*) FROM history")
	s.AwaitInt(1, "ops", readAll, 3)
	s.Exec("order", "DELETE FROM messaging_outbox; UPDATE messaging_healing SET pruned_through = 3") // as pruning does
	s.Restore("summary")

	assert.True(t, awaitRestore(s).BeyondOutbox)
	assert.False(t, reconcile(s).Complete)
	assert.Contains(t, ctl(s, "restores"), "rebuild it")
	ctl(s, "restores", "dismiss", "summary")
	assert.Contains(t, ctl(s, "restores"), "No restore is open")
}

func TestRestoredPublisherIsNoticedAndWhatItForgotIsListed(t *testing.T) {
	s := newSystem(t, withoutHeal)
	watchOnly(s, "order", "summary", "notification")
	upAll(s)
	kept := ordertest.Place(s, 5)
	converge(s, 5)
	reconcile(s)
	s.Service("order").Stop()
	s.Backup("order")
	s.Up("order")
	ordertest.Do(t, "POST", s.Service("order").URL+"/orders/"+kept.ID+"/pay", "")
	lost := ordertest.Place(s, 1)
	s.AwaitInt(7, "summary", "SELECT count(*) FROM history")
	s.AwaitInt(0, "order", unpublished)
	reconcile(s)

	s.Service("summary").Stop()
	s.Service("order").Stop()
	s.Restore("order")
	s.Up("order")
	ordertest.Place(s, 20)
	s.AwaitInt(0, "order", unpublished)
	purge(s, events.SummaryQueue)
	s.Up("summary")
	s.Prepare("ops", 0, quickHealing()...).Stop()
	s.Up("ops")

	s.AwaitInt(27, "summary", "SELECT count(*) FROM history")
	assert.ElementsMatch(t, []string{kept.ID, lost.ID}, awaitRestore(s).Forgotten)
	assert.Contains(t, ctl(s, "restores"), lost.ID)
	ctl(s, "restores", "dismiss", "order")
	assert.Contains(t, ctl(s, "restores"), "No restore is open")
}

func TestGapIsFoundAfterAMoveThatLeftSequencesBehind(t *testing.T) {
	s := newSystem(t, withoutHeal)
	s.Up("order", "summary", "ops")
	ordertest.Place(s, 10)
	s.AwaitInt(10, "summary", "SELECT count(*) FROM history")
	s.AwaitInt(0, "order", unpublished)
	reconcile(s)
	s.Service("summary").Stop()
	require.NoError(t, s.LeaveSequencesBehind(t.Context(), "order"))
	ordertest.Place(s, 3)
	s.AwaitInt(0, "order", unpublished)
	purge(s, events.SummaryQueue)
	s.Up("summary")
	assert.Equal(t, 3, reconcile(s).Resent)
}

func TestOutboxKeepsWhatIsMissingAndPruningPastOpsIsNoticed(t *testing.T) {
	s := newSystem(t, quickHealing()...)
	s.Up("order", "ops")
	ordertest.Place(s, 2)
	s.AwaitInt(1, "order", "SELECT count(*) FROM messaging_healing WHERE keep_from IS NOT NULL")
	s.AwaitInt(1, "ops", readAll, 2)
	s.Service("ops").Stop()
	ordertest.Place(s, 3)
	s.AwaitInt(0, "order", unpublished)
	pruneAfter := func(outbox, inbox string) {
		s.Prepare("order", 0, "OUTBOX_RETENTION="+outbox, "INBOX_RETENTION="+inbox).Stop()
		s.Up("order")
	}

	// This row shows when pruning has run.
	s.Exec("order", `INSERT INTO messaging_outbox (message_id, exchange, type, aggregate_id, correlation_id, body, published_at, published_seq)
		VALUES (gen_random_uuid(), 'order', 'old', 'old', 'old', '', now() - interval '1 minute', 0)`)
	pruneAfter("1ms", "720h")
	s.AwaitInt(0, "order", "SELECT count(*) FROM messaging_outbox WHERE type = 'old'")
	assert.Equal(t, 5, s.Int("order", "SELECT count(*) FROM messaging_outbox"))

	pruneAfter("1ms", "2ms")
	s.AwaitInt(0, "order", "SELECT count(*) FROM messaging_outbox")
	s.Up("ops")
	s.AwaitInt(1, "ops", "SELECT count(*) FROM audit WHERE action = 'abandon' AND message_ids = '{order events 3 to 5}'")
}

func TestSubscriberIsRebuiltFromStateAfterTheEventsArePruned(t *testing.T) {
	s := newSystem(t, withoutHeal, "OUTBOX_RETENTION=forever")
	upAll(s)
	paid := ordertest.Place(s, 160)
	ordertest.Do(t, "POST", s.Service("order").URL+"/orders/"+paid.ID+"/pay", "")
	s.AwaitInt(161, "summary", "SELECT count(*) FROM history")
	s.AwaitInt(0, "order", unpublished)
	s.Exec("order", "DELETE FROM messaging_outbox WHERE position <= 100")
	s.Exec("summary", "TRUNCATE summaries, history, totals, messaging_inbox")

	assert.Contains(t, ctl(s, "resend", "--queue", events.SummaryQueue, "--all"), "61 sent")
	for range 2 {
		assert.Contains(t, ctl(s, "resend", "--queue", events.SummaryQueue, "--state"), "160 sent")
	}
	assert.Contains(t, ctl(s, "resend", "--queue", events.SummaryQueue, "--state", "--order", strings.ToUpper(paid.ID)), "1 sent")
	s.AwaitInt(61+160+160+1, "summary", "SELECT sum(1 + duplicates) FROM messaging_inbox")
	assert.Equal(t, []int{160, 161}, []int{s.Int("summary", "SELECT count(*) FROM summaries"), s.Int("summary", "SELECT count(*) FROM history")})
	assert.Contains(t, ctlFails(s, "resend", "--queue", events.NotificationQueue, "--state"), "safe to refill")
}

func TestResendByTimeIsFilteredAtTheSource(t *testing.T) {
	s := newSystem(t, withoutHeal)
	s.Up("order", "ops")
	s.Exec("order", `INSERT INTO messaging_outbox (message_id, exchange, type, aggregate_id, correlation_id, body, created_at, published_at, published_seq)
		SELECT gen_random_uuid(), 'order', 'order.updated', n, n, '', at, at, n
		FROM (SELECT n, now() - (5000 - n) * interval '1 minute' AS at FROM generate_series(1, 4990) n) old`)
	order := ordertest.Place(s, 1)
	s.AwaitInt(0, "order", unpublished)
	path := "/messaging/outbox/published?from=" + order.CreatedAt.Add(-30e9).Format("2006-01-02T15:04:05Z")
	assert.Len(t, ordertest.Get[[]struct{}](t, s.Service("order").AdminURL+path, asOps), 1)
	assert.Contains(t, ctl(s, "resend", "--queue", events.SummaryQueue, "--from", "20m55s", "--dry-run"), "12 would be sent")
}
