package tests

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/proxy"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/web"
)

// fullDisk has every order fail as it does when PostgreSQL cannot extend a file.
const fullDisk = `CREATE OR REPLACE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS
		$$ BEGIN RAISE 'could not extend file: No space left on device' USING ERRCODE = 'disk_full'; END $$;
	CREATE TRIGGER full_disk BEFORE INSERT ON orders EXECUTE FUNCTION full_disk()`

func TestAllIsNotWellWhileEveryOrderFailsAndNoRequestBreaksAnother(t *testing.T) {
	s := newSystem(t)
	watchOnly(s, "order", "summary", "notification")
	upAll(s)
	awaitAllWell(s)
	ops := web.Client{BaseURL: s.Service("ops").URL, Header: web.BasicAuth("admin", "admin")}
	for i := range 60 {
		leaving, leave := context.WithTimeout(t.Context(), time.Duration(i)*300*time.Microsecond)
		_, _ = web.Get[opsapi.Status](leaving, ops, "/api/status")
		leave()
		status, err := web.Get[opsapi.Status](t.Context(), ops, "/api/status")
		require.NoError(t, err)
		require.Empty(t, status.Unreachable)
	}

	s.Exec("order", fullDisk)
	for range 3 {
		assert.Equal(t, http.StatusServiceUnavailable, testkit.Do(t, "POST", s.Service("order").URL+"/orders", ordertest.Body).Status)
	}

	failing := awaitConcern(s, "failing_requests")
	assert.Regexp(t, "order has failed 3 requests.*POST /orders.*No space left", failing.What)
	assert.Contains(t, failing.Advice, "Free space")
	s.Exec("order", "DROP TRIGGER full_disk ON orders")
	ordertest.Place(s, 20)
	awaitAllWell(s)
}

func TestAFrozenDatabaseIsNamed(t *testing.T) {
	s := newSystem(t)
	own, orders := testkit.Proxy(t, s.DatabaseURL("ops")), testkit.Proxy(t, s.DatabaseURL("order"))
	s.Prepare("order", 0, "DATABASE_URL="+orders.URL)
	watchOnly(s, "order")
	s.Prepare("ops", 0, "DATABASE_URL="+own.URL, "OPS_SERVICES=order="+s.Service("order").AdminURL)
	s.Up("order", "ops")

	require.NoError(t, orders.Swallow(proxy.ToClient))
	assert.Equal(t, "order", awaitConcern(s, "database_down").Service)
	require.NoError(t, own.Swallow(proxy.ToClient))
	assert.Contains(t, ctl(s, "attention"), "The PostgreSQL database of ops does not answer")
	assert.Contains(t, testkit.Do(t, "GET", s.Service("ops").URL, "", asAdmin, asBrowser).Body, "The database is unavailable")
	own.Down()
	orders.Down()
}

func TestAThousandDestinationsThatAreDownAreOneItemWhichPausesOnlyThem(t *testing.T) {
	s := newSystem(t)
	watchOnly(s, "notification")
	s.Up("notification", "ops")
	s.Exec("notification", `INSERT INTO messaging_job_pauses (destination, reason, since, probe_at)
		SELECT 'shop' || n, CASE WHEN n = 0 THEN 'answered 403' ELSE 'dial tcp 10.0.0.' || n % 250 || ':25: connection refused' END, now(), now() + interval '1 hour'
		FROM generate_series(0, 999) n;
		INSERT INTO messaging_jobs (id, kind, destination, state, due_at, first_due_at, aggregate_id, correlation_id, causation_id, traceparent, tracestate, headers)
		SELECT gen_random_uuid(), 'email', 'shop' || n, 'waiting', now(), now(), '', '', '', '', '', '' FROM generate_series(0, 999) n`)
	s.AwaitInt(1000, "notification", "SELECT count(*) FROM messaging_job_lanes WHERE destination LIKE 'shop%'")

	down := awaitConcern(s, "paused")
	assert.Regexp(t, `999 destinations of its email jobs.*\(shop\d+, .* and 994 more\): dial tcp`, down.What)
	assert.Equal(t, "paused paused", aboutWork(s))

	_, command, _ := strings.Cut(down.Advice, "orderctl ")
	assert.Equal(t, map[string]int{"paused": 999}, ctlJSON[opsapi.Operation](s, append(strings.Fields(command), "--reason", "gone")...).Counts)
	assert.Contains(t, ctl(s, "audit", "--search", "SHOP77"), "gone")
	assert.NotContains(t, ctl(s, "audit", "--search", "shop0"), "gone")

	assert.Regexp(t, "no email job has had this destination .the nearest: shop77,", ctlFails(s, "jobs", "pause", "email", "--destination", "shp77", "--reason", "r"))
	ctl(s, "jobs", "pause", "email", "--destination", "shp77", "--reason", "r", "--force")
}

func TestAnEmailHasOneStateEverywhereAndItsOrderFindsEveryActionOnIt(t *testing.T) {
	mail := testkit.NewMailServer(t, func(int) int { return 250 })
	s := newSystem(t, "SMTP_URL="+mail.URL)
	upAll(s)
	ctl(s, "jobs", "pause", "email", "--reason", "a bad template")
	sent := ordertest.Place(s, 1)
	s.AwaitInt(1, "notification", "SELECT count(*) FROM messaging_jobs")
	assert.Contains(t, ctl(s, "trace", sent.ID), "paused by admin: a bad template")
	assert.Contains(t, ctl(s, "jobs"), "paused by admin: a bad template")
	assert.Regexp(t, `email +notification +0 +0 +0 +1 `, ctl(s, "status"))
	ctl(s, "jobs", "resume", "email", "--reason", "mended")
	converge(s, 1)
	assert.Regexp(t, `^Created; the email was sent at 20`, ctl(s, "trace", sent.ID))

	ctl(s, "jobs", "pause", "email", "--reason", "so that they can be parked")
	refused := ordertest.Place(s, 57)
	s.AwaitInt(57, "notification", "SELECT count(*) FROM messaging_jobs WHERE state = 'queued'")
	s.Exec("notification", "UPDATE messaging_jobs SET state = 'parked' WHERE state = 'queued'")
	first := ctlJSON[opsapi.StuckList](s, "stuck", "--limit", "20")
	second := ctlJSON[opsapi.StuckList](s, "stuck", "--limit", "20", "--cursor", *first.NextCursor)
	assert.Equal(t, []int64{57, 57}, []int64{first.Total, second.Total})
	job := ctlJSON[opsapi.StuckList](s, "stuck", "--search", refused.ID).Items[0]
	assert.Equal(t, "a…@example.com", job.Label)
	assert.False(t, first.AtLeast)

	ctl(s, "stuck", "discard", second.Items[0].ID, "--reason", "a colleague was quicker")
	assert.Regexp(t, "(?s)1 discarded.*1 refused", ctlFails(s, "stuck", "discard", job.ID, second.Items[0].ID, "--reason", "no such mailbox"))
	ctl(s, "resend", "--queue", events.SummaryQueue, "--aggregate", refused.ID, "--reason", "once more")
	entries := ctlJSON[web.Page[opsapi.AuditEntry]](s, "audit", "--search", refused.ID).Items
	require.Len(t, entries, 2)
	printed := entries[1].At.UTC().Format("2006-01-02+15:04:05.000")
	assert.Contains(t, testkit.Do(t, "GET", s.Service("ops").URL+"/audit?from="+printed+"&to="+printed, "", asAdmin).Body, "no such mailbox")
}

func TestAReplaySaysBeforehandWhatItCannotDoAndAfterwardsWhatFailedAgain(t *testing.T) {
	s := newSystem(t, "RETRY_DELAYS=0s", withoutHeal, twoOperators)
	broker := testkit.Proxy(t, s.AMQPURL())
	s.Prepare("ops", 0, "AMQP_URL="+broker.URL, "OPS_SERVICES=summary="+s.Service("summary").AdminURL)
	s.Up("summary", "ops")
	ops := s.Service("ops").URL
	s.Exec("summary", breakIt)
	s.Publish("dlx", "order.updated", failedLetters(20, func(i int, id string) string {
		return fmt.Sprintf("%s answered %d after %d ms", id, []int{503, 404}[i%2], 400+i)
	})...)
	s.AwaitInt(20, "ops", parked)
	assert.Regexp(t, `(?s)^[^\n]*\n\w+ +10 .*… answered \d{3} after … ms\n\w+ +10 [^\n]*\n$`, ctl(s, "dlq", "groups"))
	assert.Contains(t, testkit.Do(t, "GET", ops+"/dead-letters?type=order.updated", "", asAdmin).Body, "answered 404 after 401 ms")

	bobs := ctlJSON[opsapi.Operation](s, "dlq", "replay", "--all", "--dry-run", "--user", "bob", "--password", "bob")
	page := testkit.Do(t, "GET", ops+"/operations/"+bobs.ID, "", asAdmin)
	assert.Regexp(t, "(?s)only they can confirm it.*answered 503", page.Body)
	assert.Empty(t, confirmPath(page))

	replay := ctlJSON[opsapi.Operation](s, "dlq", "replay", "--all")
	s.AwaitInt(20, "ops", parked+" AND arrivals = 2")
	assert.Contains(t, ctl(s, "operations", replay.ID), "20 of those have failed again")
	assert.Regexp(t, "(?s)/operations/"+replay.ID+".*20 failed again", testkit.Do(t, "GET", ops, "", asAdmin).Body)

	broker.Down()
	preview := submit(t, ops+"/dead-letters/replay", "all=yes")
	assert.Contains(t, preview.Body, "the broker cannot be reached, so nothing can be sent now")
	assert.Empty(t, confirmPath(preview))
}

func TestAReplayThatWasCutOffAfterItHadSentIsStillTheOperators(t *testing.T) {
	s := newSystem(t, withoutHeal)
	watchOnly(s, "summary")
	s.Up("summary", "ops")
	s.Publish("dlx", "order.updated", failedLetters(5, saying("no"))...)
	s.AwaitInt(5, "ops", parked)
	ops := s.Service("ops")
	blocking, err := s.DB("ops").Begin(t.Context())
	require.NoError(t, err)
	_, err = blocking.Exec(t.Context(), "LOCK audit IN SHARE MODE")
	require.NoError(t, err)
	submit(t, ops.URL+confirmPath(submit(t, ops.URL+"/dead-letters/replay", "all=yes")), "reason=mended")
	s.AwaitInt(5, "summary", "SELECT count(*) FROM history")
	ops.Kill()
	require.NoError(t, blocking.Rollback(t.Context()))
	s.Exec("ops", `UPDATE dead_letters SET state = 'replayed', resolved_at = now(), resolved_by = 'automatic' WHERE id <= 3;
		UPDATE messaging_jobs SET due_at = now() WHERE state = 'running'`) // as healing does, and as when its lease has ended

	s.Up("ops")

	assert.Contains(t, ctl(s, "operations", s.Text("ops", "SELECT id::text FROM operations")), "5 replayed")
	assert.Equal(t, 5, s.Int("ops", "SELECT sum(cardinality(letter_ids)) FROM audit WHERE actor = 'admin'"))
	assert.Equal(t, 5, s.Int("ops", "SELECT count(*) FROM dead_letters WHERE resolved_by = 'admin'"))
}

func TestSkippingAFirstEventWarnsAndItsWorkflowIsListed(t *testing.T) {
	s := openShop(t)
	watchOnly(s.System, "order", "checkout")
	s.Prepare("ops", 0, withoutHeal, "OPS_SERVICES=checkout="+s.Service("checkout").AdminURL)
	s.Up("ops")
	const id = "0198c0de-0000-7000-8000-000000000001"
	second := ordertest.Order(id, 2, events.Paid)
	second.CreatedAt = time.Now().Add(time.Minute)
	s.Publish(events.OrderExchange, "order.updated", testkit.Message("second", events.OrderUpdated{Order: second}))
	s.AwaitInt(1, "checkout", "SELECT count(*) FROM messaging_held")

	skip := []string{"held", "skip", id, "--queue", "order-checkout-queue"}
	assert.Contains(t, ctl(s.System, append(skip, "--dry-run")...), "That includes its first event")
	ctl(s.System, append(skip, "--reason", "lost")...)

	s.AwaitInt(1, "checkout", "SELECT count(*) FROM messaging_workflows")
	assert.Regexp(t, id+" +not started", ctl(s.System, "workflows"))
	s.Exec("checkout", "UPDATE messaging_workflows SET created_at = now() - interval '2 minutes'")
	assert.Contains(t, awaitConcern(s.System, "gap").What, "1 workflow is waiting for a start")
}

func TestCountThatHasStoppedSaysSo(t *testing.T) {
	s := newSystem(t, withoutHeal)
	upAll(s)
	s.Exec("notification", `INSERT INTO messaging_jobs (id, kind, destination, state, due_at, first_due_at, aggregate_id, correlation_id, causation_id, traceparent, tracestate, headers)
		SELECT gen_random_uuid(), 'email', 'email', 'parked', now(), now(), n, n, n, '', '', '' FROM generate_series(1, 1500) n`)
	assert.Contains(t, testkit.Do(t, "GET", s.Service("ops").URL+"/stuck", "", asAdmin).Body, "at least 1000 match")
	assert.NotContains(t, ctl(s, "stuck", "list"), "of 1000")
	assert.Contains(t, ctl(s, "stuck", "retry", "--all", "--dry-run"), "1500")
}
