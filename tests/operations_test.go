package tests

import (
	"fmt"
	"regexp"
	"sync"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
)

const (
	asBrowser = "Accept: text/html"
	asForm    = "Content-Type: application/x-www-form-urlencoded"
)

// submit sends one of the console's forms, and returns the page that it leads to.
func submit(t testing.TB, url, form string) testkit.Response {
	return testkit.Do(t, "POST", url, form, asAdmin, asBrowser, asForm)
}

func confirmPath(preview testkit.Response) string {
	return regexp.MustCompile(`/operations/[\w-]+/confirm`).FindString(preview.Body)
}

func TestOneConfirmationSentToTwoReplicasActsOnce(t *testing.T) {
	const n = 250
	s := newSystem(t, quorum, withoutHeal, "OPS_PROXY_FROM=127.0.0.1/32", "OPS_PROXY_SECRET=shared", "OPS_PROXY_OPERATORS=sre")
	watchOnly(s, "summary")
	s.Up("summary", "ops")
	second := s.Prepare("ops", 1, "OPS_SERVICES=summary="+s.Service("summary").AdminURL)
	require.NoError(t, second.Start(t.Context()))
	s.Publish("dlx", "order.updated", failedLetters(n, saying("no"))...)
	s.AwaitInt(n, "ops", parked)

	// The operator's name comes from a sign-on proxy.
	olga := web.BasicAuth("olga@example.com", "shared")
	olga.Set("X-Forwarded-Email", "olga@example.com")
	olga.Set("X-Forwarded-Groups", "sre")
	replay := func(url string, selection opsapi.Selection) opsapi.Operation {
		op, err := web.Post[opsapi.Operation](t.Context(), web.Client{BaseURL: url, Header: olga}, "/api/dead-letters/replay", selection)
		assert.NoError(t, err)
		return op
	}
	preview := replay(second.URL, opsapi.Selection{All: true, Intent: opsapi.Intent{DryRun: true}})
	assert.NotEmpty(t, preview.Items[0].AggregateID)
	var clicking sync.WaitGroup
	for _, url := range []string{second.URL, s.Service("ops").URL, second.URL} {
		clicking.Go(func() {
			op := replay(url, opsapi.Selection{Intent: opsapi.Intent{Preview: preview.Preview, Reason: "mended"}})
			assert.Equal(t, map[string]int{opsapi.Replayed: n}, op.Counts)
		})
	}
	clicking.Wait()
	s.AwaitInt(n, "summary", "SELECT count(*) FROM history")
	assert.Zero(t, s.Int("summary", "SELECT sum(duplicates) FROM messaging_inbox"))
	assert.Equal(t, n, s.Int("ops", "SELECT sum(cardinality(message_ids)) FROM audit WHERE actor = 'olga@example.com'"))
}

func TestReplayFinishesAcrossARestartOfOps(t *testing.T) {
	const n = 1201
	s := newSystem(t, quorum, withoutHeal)
	watchOnly(s, "order")
	s.Up("order", "ops")
	s.Publish("dlx", "order.updated", failedLetters(n, saying("no"))...)
	s.AwaitInt(n, "ops", parked)

	// A lock on one letter stops the replay halfway, and ops is stopped there.
	blocking, err := s.DB("ops").Begin(t.Context())
	require.NoError(t, err)
	_, err = blocking.Exec(t.Context(), "SELECT FROM dead_letters WHERE id = (SELECT id FROM dead_letters ORDER BY id OFFSET 550 LIMIT 1) FOR UPDATE")
	require.NoError(t, err)
	ops := s.Service("ops")
	submit(t, ops.URL+confirmPath(submit(t, ops.URL+"/dead-letters/replay", "all=yes")), "reason=mended")
	s.AwaitInt(500, "ops", "SELECT count(*) FROM operation_items WHERE done")
	id := s.Text("ops", "SELECT id::text FROM operations")
	assert.Contains(t, testkit.Do(t, "GET", ops.URL+"/operations/"+id, "", asAdmin).Body, "500 of 1201 so far")
	ops.Kill()
	require.NoError(t, blocking.Rollback(t.Context()))
	s.Exec("ops", "UPDATE messaging_jobs SET due_at = now() WHERE state = 'running'") // as when its lease has ended
	s.Up("ops")

	assert.Contains(t, ctl(s, "operations", id), "1201 replayed")
	assert.Equal(t, n, s.Depth(events.SummaryQueue))
	assert.Equal(t, n, s.Int("ops", "SELECT sum(cardinality(letter_ids)) FROM audit"))
}

func TestHistoryIsOnlyAddedToAndEachLetterHasItsOwn(t *testing.T) {
	s := newSystem(t, "RETRY_DELAYS=0s", withoutHeal)
	upAll(s)
	s.Exec("summary", breakIt)
	placed := ordertest.Do(t, "POST", s.Service("order").URL+"/orders", ordertest.Body, "X-Correlation-Id: Request-Seven")
	order := testkit.Decode[events.Order](t, 201, placed)
	s.AwaitInt(1, "ops", parked)
	s.AwaitEmail(order.ID)
	steps := func() []opsapi.Step { return ctlJSON[opsapi.Trace](s, "trace", " request-SEVEN ").Messages[0].Steps }
	first := steps()
	ctl(s, "dlq", "replay", "--queue", " ORDER-summary-queue ", "--error", "BROKEN")
	s.AwaitInt(1, "ops", parked+" AND arrivals = 2")
	second := steps()
	assert.Subset(t, second, first)
	assert.Contains(t, ctlFails(s, "dlq", "discard", "--all"), "Give a reason")
	assert.Contains(t, ctlFails(s, "dlq", "show", "1", "--reveal"), "Give a reason")
	ctl(s, "dlq", "discard", "--all", "--reason", "Given Up")
	assert.Subset(t, steps(), second)

	today := time.Now().UTC()
	assert.Contains(t, ctl(s, "audit", "--actor", " ADMIN", "--action", "Discard", "--search", "given up", "--from", today.AddDate(0, 0, -1).Format(time.DateOnly)), "Given Up")
	assert.NotContains(t, ctl(s, "audit", "--to", today.AddDate(0, 0, -2).Format(time.DateOnly)), "Given Up")

	s.Publish("order", "order.updated", amqp.Publishing{Body: []byte("1")}, amqp.Publishing{Body: []byte("2")},
		amqp.Publishing{MessageId: "twin", Body: []byte("1")}, amqp.Publishing{MessageId: "twin", Body: []byte("2")})
	s.AwaitInt(4, "ops", parked)
	for _, letter := range letters(s) {
		ctl(s, "dlq", "discard", fmt.Sprint(letter.ID), "--reason", fmt.Sprint("number ", letter.ID))
		history := ctlJSON[opsapi.LetterDetail](s, "dlq", "show", fmt.Sprint(letter.ID)).History
		require.Len(t, history, 1)
		assert.NotEmpty(t, history[0].MessageIds[0])
		assert.Contains(t, ctl(s, "trace", history[0].MessageIds[0]), history[0].Reason)
	}

	s.Service("order").Stop()
	s.Service("notification").Stop()
	assert.Regexp(t, "(?s)notification: unknown.*summary: discarded", ctl(s, "trace", order.ID))
	assert.Contains(t, testkit.Do(t, "GET", s.Service("ops").URL+"/trace?id=request-eight", "", asAdmin).Body, "Unknown; order cannot be reached")
}

func TestServicesOwnAuditEntryCommitsWithItsChangeAndShowsInTheTrace(t *testing.T) {
	s := newSystem(t)
	watchOnly(s, "order")
	s.Up("order", "ops")
	order := ordertest.Place(s, 1)
	bus, err := messaging.New(s.DB("order"), messaging.Config{Name: "order"})
	require.NoError(t, err)
	credit := func(reason string, outcome error) error {
		return bus.InTx(t.Context(), func(tx messaging.Tx) error {
			if err := messaging.Audit(t.Context(), tx, messaging.AuditEntry{Actor: "ada", Action: "credit", AggregateID: order.ID, Reason: reason}); err != nil {
				return err
			}
			return outcome
		})
	}
	require.NoError(t, credit("goodwill", nil))
	require.Error(t, credit("rolled back", assert.AnError))
	assert.ErrorContains(t, credit(" ", nil), "reason")
	assert.Contains(t, ctl(s, "trace", order.ID), "credit by ada (reason: goodwill)")
	assert.Len(t, ctlJSON[web.Page[opsapi.AuditEntry]](s, "audit").Items, 1)
}

func TestQueueOfAnotherLanguageIsResentToAndLeftOutOfReconciliation(t *testing.T) {
	const counter = "order-counter-queue"
	s := newSystem(t, withoutHeal)
	watchOnly(s, "order", "summary") // so nobody that ops knows consumes notification's queue either
	s.Up("order", "summary", "ops")
	order := ordertest.Place(s, 1)
	change(s, order.ID, "pay")
	s.AwaitInt(2, "summary", "SELECT count(*) FROM history")
	require.NoError(t, s.OnChannel(func(ch *amqp.Channel) error {
		_, err := ch.QueueDeclare(counter, true, false, false, false, nil)
		require.NoError(t, err)
		return ch.QueueBind(counter, "order.created", events.OrderExchange, false, nil)
	}))

	assert.Contains(t, ctl(s, "resend", "--queue", counter, "--all"), "1 sent")
	assert.Equal(t, "order.created", s.Take(1, counter)[0].Type)
	assert.Contains(t, ctl(s, "resend", "--queue", counter, "--all", "--pattern", "order.*", "--dry-run"), "2 would be sent")
	assert.Contains(t, ctlFails(s, "resend", "--queue", "nowhere", "--all"), "the broker has none of that name")
	assert.Regexp(t, "(?s)0 missing.*"+counter+" was not checked.*"+events.NotificationQueue+" was not checked", ctl(s, "reconcile", "--grace", "0s"))
}

func TestConsoleSaysWhatToChangeAndKeepsWhatWasTyped(t *testing.T) {
	s := newSystem(t)
	s.Up("ops")
	ops := s.Service("ops").URL
	get := func(path string) testkit.Response { return testkit.Do(t, "GET", ops+path, "", asAdmin, asBrowser) }
	assert.Contains(t, get("/no/such").Body, "The console has no page at /no/such")
	assert.Contains(t, get("/dead-letters/replay").Body, "</html>")
	assert.Regexp(t, `(?s)value="a&lt;b".*value="yesterday".*Write from as a date`, get("/audit?search=a%3Cb&from=yesterday").Body)
	assert.Contains(t, submit(t, ops+"/jobs/cancel", "ticked=").Body, "tick at least one box")
	assert.Regexp(t, `(?s)cannot be reached.*name="field.reference" value="R&#34;1"`, submit(t, ops+"/workflows/act", "kind=k&id=1&action=a&field.reference=R%221").Body)

	expired := testkit.Do(t, "POST", ops+"/dead-letters/discard", "all=yes", asBrowser, asForm)
	assert.Contains(t, expired.Body, "Your session has expired, so nothing was done.")
	assert.NotContains(t, testkit.Do(t, "POST", ops+"/login", "name=admin&password=no", asBrowser, asForm).Body, "OPS_")
}
