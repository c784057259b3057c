//go:build faults

package tests

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
)

const audited = "SELECT count(*) FROM audit"

func typeReason(text string) step { return chromedp.SendKeys("main input[name=reason]", text) }

func TestConsoleActsOnceAndOnWhatItShowed(t *testing.T) {
	onEachScreen(t, func(t *testing.T, width int64) {
		s := testkit.NewSystem(t, "RETRY_DELAYS=0s", twoOperators)
		upAll(s)
		s.Exec("summary", breakIt)
		order := ordertest.Place(s, 3)
		s.Publish(events.OrderExchange, "order.updated", amqp.Publishing{MessageId: `<img src=x onerror="document.title='run'">`, Body: []byte("<script>")})
		s.AwaitInt(4, "ops", parked)
		s.Exec("summary", fixIt)
		b := newBrowser(t, s.Service("ops").URL, width)

		assert.Contains(t, b.see("letters", "#groups", b.open("/dead-letters")), "<img src=x")
		assert.NotContains(t, b.see("letter", "#reveal", chromedp.Click(`//table[@id="letters"]//tr[contains(., "failed")]//a`)), "ada@example.com")
		assert.Contains(t, b.see("revealed", withText("pre", "Lovelace"), typeReason("a complaint"), chromedp.Click("#reveal")), "a complaint")
		b.see("revealed", withText("pre", "Lovelace"), chromedp.Reload())
		assert.Equal(t, 1, s.Int("ops", audited))

		assert.Contains(t, b.see("preview", "#preview", b.open("/dead-letters"), chromedp.Click("#groups button")), "Nothing has changed")
		ctl(s, "dlq", "discard", "--search", order.ID, "--reason", "a test order", "--user", "bob", "--password", "bob")
		assert.Contains(t, b.see("done", "#done", typeReason("constraint dropped"), chromedp.Click("#confirm")), "it was discarded by bob: a test order")
		b.see("done", "#done", chromedp.Reload())
		assert.Equal(t, 3, s.Int("ops", audited))
		s.AwaitInt(2, "summary", "SELECT count(*) FROM history")

		// Trace, letter and audit lead to each other, and the timeline follows the message.
		assert.Contains(t, b.see("trace", "#verdict", chromedp.SendKeys("header input", strings.ToUpper(order.ID)+"\r")), "discarded by bob")
		assert.Contains(t, b.see("history", "#entries", chromedp.Click(withText("a", "parked as dead letter"))), "a test order")
		b.see("entry", "#subjects", chromedp.Click("#entries a"))
		b.see("trace", "#verdict", chromedp.Click("#subjects a"))
		ctl(s, "dlq", "replay", s.Text("ops", "SELECT message_id FROM dead_letters WHERE state = 'discarded'"), "--force")
		b.see("trace", withText("p", "summary: handled"))
		assert.NotContains(t, b.see("audit", "#filters", b.open("/audit?actor=bob")), "constraint dropped")
	})
}

func TestConsoleCountsALargeLotAndSaysWhyAnActionFailed(t *testing.T) {
	onEachScreen(t, func(t *testing.T, width int64) {
		s := testkit.NewSystem(t)
		broker := testkit.Proxy(t, s.AMQPURL())
		s.Prepare("ops", 0, "AMQP_URL="+broker.URL)
		s.Up("ops")
		sent := failedLetters(897, func(i int, id string) string {
			return fmt.Sprint("code ", strings.Repeat("x", min(i, 150)), " for ", id)
		})
		s.Publish("dlx", "order.updated", sent...)
		s.AwaitInt(897, "ops", parked)
		b := newBrowser(t, s.Service("ops").URL, width)

		assert.Regexp(t, "(?s)151 in all.*897 match", b.see("lot", "#groups", b.open("/dead-letters")))
		assert.Contains(t, b.see("preview-all", "#preview", chromedp.Click("#all button")), "Only 200 of the 897 are listed")
		broker.Down()
		assert.Contains(t, b.see("failure", "#problem", typeReason("now"), chromedp.Click("#confirm")), "the broker is unavailable")
		ctl(s, "dlq", "discard", sent[500].MessageId, "--reason", "test")
		b.see("found", withText("td", "discarded by admin"), b.open("/dead-letters?state=all&search="+sent[500].MessageId))
	})
}

func TestConsoleShowsWhatIsUnknown(t *testing.T) {
	onEachScreen(t, func(t *testing.T, width int64) {
		s := testkit.NewSystem(t)
		broker := testkit.Proxy(t, s.AMQPURL())
		ops := s.Prepare("ops", 0, "AMQP_URL="+broker.URL)
		upAll(s)
		b := newBrowser(t, ops.URL, width)

		const where = `getSelection().toString() + " " + document.activeElement.textContent`
		ordertest.Place(s, 1)
		s.Publish("dlx", "order.updated", failedLetters(1, saying("no"))...)
		b.see("flow", "#review")
		evaluate[bool](b, `document.querySelector("#review").focus(), getSelection().selectAllChildren(document.querySelector(".lane h3")), true`)
		before := evaluate[string](b, where)
		require.Regexp(t, "-queue Review", before)
		s.Service("notification").Stop()
		ordertest.Place(s, 340)
		assert.Contains(t, b.see("flow", `//a[@href="/dead-letters?cause=overflowed" and .="40"]`), "no consumer")
		assert.Equal(t, before, evaluate[string](b, where))
		evaluate[bool](b, `getSelection().empty(), document.activeElement.blur(), true`)
		b.see("flow", "#review")

		s.Service("order").Stop()
		b.see("order-down", withText(`section[@id="flow-order"]/div`, "Its backlog is unknown"))
		broker.Down()
		assert.Contains(t, b.see("broker-down", `//main[not(contains(., "/300"))]`), "Unknown, as the broker cannot be reached")
		ops.Signal(syscall.SIGSTOP)
		b.see("frozen", withText(`p[@id="live"]`, "Ops is not answering"))
		ops.Signal(syscall.SIGCONT)
		b.see("thawed", `//p[@id="live" and .="live"]`)
		ops.Kill()
		b.see("killed", withText(`p[@id="live"]`, "Ops is not answering"))
	})
}

func TestConsoleHasALoginAndHidesActionsFromAViewer(t *testing.T) {
	onEachScreen(t, func(t *testing.T, width int64) {
		s := testkit.NewSystem(t, "OPS_VIEWERS=vera:looks")
		s.Up("ops")
		s.Publish("dlx", "order.updated", failedLetters(1, saying("no"))...)
		s.AwaitInt(1, "ops", parked)
		b := newBrowser(t, s.Service("ops").URL, width)

		b.see("login", "#login", chromedp.Click("#logout button"))
		b.see("login", "#login", b.open("/dead-letters"))
		assert.Contains(t, b.see("wrong-login", "#problem", logIn("vera", "wrong")...), "That name and password do not match.")
		assert.NotContains(t, b.see("viewer", "#groups", logIn("vera", "looks")...), "Replay")
		b.see("viewer-home", "#lot", b.open("/"))
		s.Exec("ops", "DELETE FROM sessions")
		b.see("login", "#login")
	})
}

// TestConsoleOnCompose is run by scripts/smoke, which starts the system and stops summary. On its own it does the same
// without Compose.
func TestConsoleOnCompose(t *testing.T) {
	opsURL, orderURL := os.Getenv("SMOKE_OPS_URL"), os.Getenv("SMOKE_ORDER_URL")
	if opsURL == "" {
		s := newSystem(t)
		s.Up("order", "ops")
		opsURL, orderURL = s.Service("ops").URL, s.Service("order").URL
	}
	order := testkit.Decode[events.Order](t, 201, testkit.Do(t, "POST", orderURL+"/orders", ordertest.Body))
	for _, width := range []int64{1280, 375} {
		b := newBrowser(t, opsURL, width)
		b.see("compose", withText("span", "no consumer"))
		b.see("compose-trace", withText("p", "summary: unknown"), chromedp.SendKeys("header input", order.ID+"\r"))
	}
}

func confirm(reason string) []step { return []step{typeReason(reason), chromedp.Click("#confirm")} }

func TestConsoleSettlesARefusedRefundFromItsFirstPage(t *testing.T) {
	onEachScreen(t, func(t *testing.T, width int64) {
		s := openShop(t)
		watchOnly(s.System, "order", "summary", "notification", "checkout", "inventory", "payment")
		s.Up("summary", "notification", "ops")
		id := s.place()
		s.await(id, "completed")
		b := newBrowser(t, s.Service("ops").URL, width)
		b.see("all-well", "#all-well")
		assert.NotContains(t, b.see("paid", `//p[@id="verdict" and starts-with(., "Paid")]`, b.open("/trace?id="+id)), "written to the outbox")
		assert.Contains(t, b.see("unfolded", "details[open] .journey", chromedp.Click("details > summary")), "written to the outbox")

		s.faults(`{"refuse_refunds":1}`)
		change(s.System, id, "cancel")
		b.see("attention", withText("a", "still charged 15.30 GBP"), b.open("/"))
		review := b.see("workflow", "#diagram", chromedp.Click(withText("a", "still charged 15.30 GBP")))
		assert.Regexp(t, "(?s)knows the charge as.*First refund the charge.*From undoing to failed", review)
		assert.Equal(t, "undoing", evaluate[string](b, `document.querySelector("#diagram .present").textContent`))
		assert.Contains(t, b.see("workflow-preview", "#preview", chromedp.SendKeys(`[name="field.reference"]`, "<img src=x>\r")), id)
		assert.Contains(t, b.see("workflow-done", "#done", confirm("bank transfer")...), "15.30 GBP charged and refunded")
		b.see("workflows", "#workflows", b.open("/workflows"))

		b.see("all-well", "#all-well", b.open("/"))
	})
}

func TestConsoleFindsAFailingJobPausesItsKindAndRunsItAgain(t *testing.T) {
	onEachScreen(t, func(t *testing.T, width int64) {
		mail := testkit.NewMailServer(t, func(int) int { return 250 })
		mail.Refuse(refusingRecipients(451))
		s := testkit.NewSystem(t, "SMTP_URL="+mail.URL)
		upAll(s)
		ordertest.Place(s, 1)
		s.Exec("notification", "INSERT INTO messaging_job_schedules VALUES ('<img src=x>', '@daily', now() - interval '1 hour', now(), now())")
		s.AwaitInt(1, "notification", "SELECT count(*) FROM messaging_jobs WHERE attempts > 1")
		s.Exec("notification", "UPDATE messaging_jobs SET first_due_at = now() - interval '3 minutes'")
		b := newBrowser(t, s.Service("ops").URL, width)

		assert.Contains(t, b.see("jobs", "#job-list", chromedp.Click(withText("a", "failing again and again"))), "<img src=x>")
		b.see("pause", "#preview", chromedp.Click(`//table[@id="jobs"]//tr[contains(., "email")]//button`))
		b.see("paused", "#done", confirm("<img src=x>")...)
		mail.Refuse(nil)
		b.see("jobs-paused", "#pauses button", b.open("/"), chromedp.Click(withText("a", "has paused")))
		b.see("run-now", "#preview", chromedp.Click("#job-list td input"), chromedp.Click("#ticked button"))
		assert.Contains(t, b.see("ran", "#done", confirm("mended")...), "still waits for its pause")
		b.see("resume", "#preview", b.open("/jobs"), chromedp.Click("#pauses button"))
		b.see("resumed", "#done", confirm("mended")...)
		b.see("all-well", "#all-well", b.open("/"))
		converge(s, 1)
	})
}

func TestConsoleActsOnceOnADoubleClickAndAddsItsFiltersUp(t *testing.T) {
	onEachScreen(t, func(t *testing.T, width int64) {
		s := testkit.NewSystem(t, withoutHeal)
		mail := testkit.NewMailServer(t, func(int) int { return 250 })
		s.Prepare("notification", 0, "SMTP_URL=smtp://127.0.0.1:1")
		upAll(s)
		ordertest.Place(s, 60)
		b := newBrowser(t, s.Service("ops").URL, width)
		b.see("mail-paused", withText("a", "connection refused"))
		s.AwaitInt(60, "notification", "SELECT count(*) FROM messaging_jobs")
		s.Service("notification").Stop()
		s.Exec("notification", "UPDATE messaging_jobs SET state = 'parked', refused_at = NULL; DELETE FROM messaging_job_pauses")
		s.Prepare("notification", 0, "SMTP_URL="+mail.URL)
		s.Up("notification")

		// Confirming while the service is down says so.
		assert.Contains(t, b.see("stuck", "#stuck", b.open("/stuck")), "60 match")
		b.see("preview", "#preview", chromedp.Click("#all button"))
		s.Service("notification").Stop()
		assert.Contains(t, b.see("service-down", "#done", confirm("mended")...), "notification cannot be reached")
		s.Up("notification")

		b.see("preview", "#preview", b.open("/stuck"), chromedp.Click("#all button"))
		evaluate[bool](b, `const form = document.querySelector("#confirming"); form.reason.value = "mended";
			fetch(form.action, {method: "POST", body: new URLSearchParams(new FormData(form)), keepalive: true}); form.submit(); true`)
		assert.Regexp(t, `retried\s+60|60\s+retried`, b.see("double-click", "#done"))
		converge(s, 60)
		assert.Len(t, mail.MessageIDs(), 60)
		assert.Equal(t, 60, s.Int("ops", "SELECT sum(cardinality(message_ids)) FROM audit"))

		s.Publish("dlx", "order.updated", slices.Concat(failedLetters(30, saying("common")), failedLetters(2, saying("rare")))...)
		s.AwaitInt(32, "ops", parked)
		b.see("cause", "[name=group][checked]", b.open("/dead-letters"), chromedp.Click(`//table[@id="groups"]//tr[contains(., "rare")]//a`))
		assert.Contains(t, b.see("cause-filtered", `#filters [value="ORDER.updated "]`, chromedp.SendKeys("#filters [name=type]", "ORDER.updated \r")), "All 2:")
	})
}

func TestConsoleNamesTheDatabaseAndRecoversByItself(t *testing.T) {
	s := newSystem(t)
	database := testkit.Proxy(t, s.DatabaseURL("ops"))
	s.Prepare("ops", 0, "DATABASE_URL="+database.URL)
	upAll(s)
	b := newBrowser(t, s.Service("ops").URL, 1280)
	database.Down()
	assert.NotContains(t, b.see("database-down", withText("p", "The database is unavailable")), "Ops is not answering")
	b.see("still-in", withText("p", "You are still logged in"), chromedp.Click("#logout button"))
	b.see("reloaded", withText("p", "The database is unavailable"), b.open("/jobs"))
	require.NoError(t, database.Cut())
	b.see("recovered", "#job-list")

	s.Exec("ops", "DELETE FROM sessions")
	b.see("expired", withText("p", "nothing was done"), chromedp.Click("#jobs button"))
	b.see("back", "#job-list", logIn("admin", "admin")...)
}
