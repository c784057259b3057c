//go:build faults

package tests

import (
	"fmt"
	"os"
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
	atBothWidths(t, func(t *testing.T, width int64) {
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
		assert.Contains(t, b.see("trace", ".journey", chromedp.SendKeys("header input", strings.ToUpper(order.ID)+"\r")), "discarded by bob")
		assert.Contains(t, b.see("history", "#entries", chromedp.Click(withText("a", "parked as dead letter"))), "a test order")
		b.see("entry", "#subjects", chromedp.Click("#entries a"))
		b.see("trace", ".journey", chromedp.Click("#subjects a"))
		ctl(s, "dlq", "replay", s.Text("ops", "SELECT message_id FROM dead_letters WHERE state = 'discarded'"), "--force")
		b.see("trace", withText("p", "summary: handled"))
		assert.NotContains(t, b.see("audit", "#filters", b.open("/audit?actor=bob")), "constraint dropped")
	})
}

func TestConsoleCountsALargeLotAndSaysWhyAnActionFailed(t *testing.T) {
	atBothWidths(t, func(t *testing.T, width int64) {
		s := testkit.NewSystem(t)
		broker := testkit.Proxy(t, s.AMQPURL())
		s.Prepare("ops", 0, "AMQP_URL="+broker.URL)
		s.Up("ops")
		sent := failedLetters(897, func(i int, id string) string { return fmt.Sprint("code ", min(i, 150), " for ", id) })
		s.Publish("dlx", "order.updated", sent...)
		s.AwaitInt(897, "ops", parked)
		b := newBrowser(t, s.Service("ops").URL, width)

		assert.Regexp(t, "(?s)151 in all.*897 match", b.see("lot", "#groups", b.open("/dead-letters")))
		assert.Contains(t, b.see("preview-all", "#preview", chromedp.Click("#all button")), "Only 200 of the 897 are listed")
		broker.Down()
		assert.Contains(t, b.see("failure", "#problem", typeReason("now"), chromedp.Click("#confirm")), "the broker is unavailable")
		ctl(s, "dlq", "discard", sent[500].MessageId)
		b.see("found", withText("td", "discarded by admin"), b.open("/dead-letters?state=all&search="+sent[500].MessageId))
	})
}

func TestConsoleShowsWhatIsUnknown(t *testing.T) {
	atBothWidths(t, func(t *testing.T, width int64) {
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
	atBothWidths(t, func(t *testing.T, width int64) {
		s := testkit.NewSystem(t, "OPS_VIEWERS=vera:looks")
		s.Up("ops")
		s.Publish("dlx", "order.updated", failedLetters(1, saying("no"))...)
		s.AwaitInt(1, "ops", parked)
		b := newBrowser(t, s.Service("ops").URL, width)

		b.see("login", "#login", chromedp.Click("#logout button"))
		b.see("login", "#login", b.open("/dead-letters"))
		assert.Contains(t, b.see("wrong-login", "#problem", logIn("vera", "wrong")...), "That name and password")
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
