package tests

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
)

func concerns(s *testkit.System) []opsapi.Concern {
	return ordertest.Get[opsapi.Attention](s.T, s.Service("ops").URL+"/api/attention", asAdmin).Items
}

// awaitConcern waits for one of that kind, and checks what must hold of every concern.
func awaitConcern(s *testkit.System, kind string) (found opsapi.Concern) {
	s.T.Helper()
	testkit.Await(s.T, "a concern of the kind "+kind, true, func() bool {
		all := concerns(s)
		at := slices.IndexFunc(all, func(c opsapi.Concern) bool { return c.Kind == kind })
		if at >= 0 {
			found = all[at]
		}
		return at >= 0
	})
	assert.Positive(s.T, found.Count)
	assert.NotEmpty(s.T, found.Advice)
	path, _, _ := strings.Cut(found.Link, "#")
	assert.Equal(s.T, 200, testkit.Do(s.T, "GET", s.Service("ops").URL+path, "", asAdmin).Status, found.Link)
	return found
}

// aboutWork lists the kinds of concern, but for that of the queues whose services a test has not started.
func aboutWork(s *testkit.System) string {
	var kinds []string
	for _, c := range concerns(s) {
		if c.Kind != "no_consumer" {
			kinds = append(kinds, c.Kind)
		}
	}
	return strings.Join(kinds, " ")
}

func awaitAllWell(s *testkit.System) {
	s.T.Helper()
	testkit.Await(s.T, "what needs a person", "[]", func() string { return fmt.Sprint(concerns(s)) })
}

func TestAttentionIsEmptyUnderLoadAndNamesAServiceThatStops(t *testing.T) {
	s := newSystem(t, "QUEUE_MAX_LENGTH=1000")
	upAll(s)
	var placing sync.WaitGroup
	placing.Go(func() { ordertest.Place(s, 60) })
	for range 5 {
		assert.JSONEq(t, `{"items": []}`, ctl(s, "attention", "--json"))
	}
	placing.Wait()
	assert.Contains(t, testkit.Do(t, "GET", s.Service("ops").URL, "", asAdmin).Body, "All is well")

	s.Service("notification").Stop()
	assert.Contains(t, awaitConcern(s, "service_down").What, "notification cannot be reached")
	awaitConcern(s, "no_consumer")
	assert.Equal(t, 1.0, testkit.Metric(t, s.Service("ops"), `ops_attention{kind="service_down",of="notification"}`))
	assert.Regexp(t, `(?s)<table id="jobs">.*notification.*unknown`, testkit.Do(t, "GET", s.Service("ops").URL, "", asAdmin).Body)
	s.Publish("order", "order.created", failedLetters(850, saying(""))...)
	assert.Contains(t, awaitConcern(s, "queue_near_limit").What, "its limit is 1000")
}

func TestOperatorFindsAFailingJobPausesItsKindAndRunsItAgain(t *testing.T) {
	mail := testkit.NewMailServer(t, func(int) int { return 250 })
	mail.Refuse(refusingRecipients(451))
	s := newSystem(t, "SMTP_URL="+mail.URL)
	upAll(s)
	order := ordertest.Place(s, 1)
	s.AwaitInt(1, "notification", "SELECT count(*) FROM messaging_jobs WHERE attempts > 1")
	assert.Empty(t, concerns(s))
	assert.Regexp(t, "^Created; notification: .*retrying", ctl(s, "trace", order.ID))

	s.Exec("notification", "UPDATE messaging_jobs SET first_due_at = now() - interval '3 minutes'")
	assert.Contains(t, awaitConcern(s, "failing_jobs").What, "451")
	assert.Contains(t, ctlFails(s, "jobs", "pause", "email"), "Give a reason")
	assert.Contains(t, ctlFails(s, "jobs", "pause", "emails", "--reason", "r"), `No service has jobs of the kind "emails"`)
	ctl(s, "jobs", "pause", " Email ", "--reason", "the relay is unwell")
	s.Service("notification").Stop()
	s.Up("notification")
	assert.Equal(t, "admin has paused the email jobs of notification: the relay is unwell", awaitConcern(s, "paused").What)
	assert.Contains(t, ctl(s, "status"), "the relay is unwell")

	mail.Refuse(nil)
	testkit.Await(t, "paused jobs", 1, func() int { return len(ctlJSON[opsapi.JobList](s, "jobs", "list", "--state", "paused").Items) })
	job := ctlJSON[opsapi.JobList](s, "jobs", "list", "--kind", "email").Items[0]
	assert.Contains(t, ctl(s, "jobs", "run-now", job.ID, "--reason", "mended"), "still waits for its pause")
	ctl(s, "jobs", "resume", "email", "--reason", "mended")
	converge(s, 1)
	awaitAllWell(s)
	assert.Equal(t, "pause run-now resume", s.Text("ops", "SELECT string_agg(action, ' ' ORDER BY id) FROM audit"))
}

func refusingRecipients(code int) func(command, argument string) (int, string) {
	return func(command, _ string) (int, string) {
		if command == "RCPT" {
			return code, "Not now"
		}
		return 0, ""
	}
}

func TestAttentionNamesPausedMailParkedJobsLettersAndLateWork(t *testing.T) {
	s := newSystem(t, withoutHeal)
	s.Prepare("notification", 0, "SMTP_URL=smtp://127.0.0.1:1")
	upAll(s)
	ordertest.Place(s, 2)
	assert.Contains(t, awaitConcern(s, "paused").What, "connection refused")
	assert.Contains(t, testkit.Do(t, "GET", s.Service("ops").URL+"/stuck", "", asAdmin).Body, "connection refused")

	s.Publish("dlx", "order.updated", failedLetters(3, func(i int, _ string) string { return fmt.Sprint("line ", i, " of SKU-", i, "x (SQLSTATE 23514)") })...)
	s.AwaitInt(3, "ops", parked)
	assert.Equal(t, "3 dead letters are waiting, from order-summary-queue: line … of SKU-…x (SQLSTATE 23514)", awaitConcern(s, "dead_letters").What)

	const job = `INSERT INTO messaging_jobs (id, kind, destination, state, due_at, first_due_at, last_error, aggregate_id, correlation_id, causation_id,
		traceparent, tracestate, headers) VALUES (gen_random_uuid(), $1, $1, $2, now(), now(), 'no', '', '', '', '', '', '')`
	s.Exec("notification", job, "email", "parked")
	s.Exec("summary", job, "forgotten", "waiting")
	s.Exec("summary", "INSERT INTO messaging_job_schedules VALUES ('nightly', '@daily', now() + interval '1 hour', now(), now() - interval '1 hour')")
	assert.Equal(t, "1 email job is parked or put off in notification: no", awaitConcern(s, "parked_jobs").What)
	assert.Contains(t, awaitConcern(s, "late_jobs").What, "no replica knows that kind")
	assert.Contains(t, awaitConcern(s, "schedule_overdue").What, "nightly")
	assert.Regexp(t, `nightly +summary +@daily`, ctl(s, "schedules"))

	var kinds []string
	for _, c := range concerns(s) {
		kinds = append(kinds, c.Kind)
	}
	assert.Equal(t, []string{"dead_letters", "parked_jobs", "paused", "schedule_overdue", "late_jobs"}, kinds)
}

func TestAttentionNamesTheServerThatIsDownAndTheBacklogBehindIt(t *testing.T) {
	s := newSystem(t)
	broker, database := testkit.Proxy(t, s.AMQPURL()), testkit.Proxy(t, s.DatabaseURL("ops"))
	s.Prepare("order", 0, "AMQP_URL="+broker.URL)
	watchOnly(s, "order")
	s.Prepare("ops", 0, "AMQP_URL="+broker.URL, "DATABASE_URL="+database.URL)
	s.Up("order", "ops")
	broker.Down()
	ordertest.Place(s, 1)
	s.Exec("order", "UPDATE messaging_outbox SET created_at = now() - interval '1 minute'")
	awaitConcern(s, "broker_down")
	stuck := awaitConcern(s, "outbox_stuck")
	assert.Contains(t, stuck.What, "1 event is waiting in the outbox of order")
	assert.Contains(t, stuck.Advice, "Start RabbitMQ")

	database.Down()
	assert.Contains(t, ctl(s, "attention"), "The PostgreSQL database of ops does not answer")
	assert.Contains(t, testkit.Do(t, "GET", s.Service("ops").AdminURL+"/metrics", "").Body, `ops_attention{kind="database_down",of="ops"} 1`)
	page := testkit.Do(t, "GET", s.Service("ops").URL+"/stuck", "", asAdmin, asBrowser).Body
	assert.Contains(t, page, "The database is unavailable")
	assert.Contains(t, page, `id="live"`)
}
