//go:build faults

package tests

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
)

// TestConsoleInABrowser saves a screenshot of each page if SCREENSHOTS names a folder.
func TestConsoleInABrowser(t *testing.T) {
	s := newSystem(t, "RETRY_DELAYS=0s")
	upAll(s)
	s.Exec("summary", breakIt)
	order := ordertest.Place(s, 3)
	s.Publish(events.OrderExchange, "order.updated", amqp.Publishing{MessageId: `<img src=x onerror="document.title='run'">`, Body: []byte("<script>")})
	s.AwaitInt(4, "ops", parked)
	s.Exec("summary", fixIt)

	chromium, err := stack.Find("chromium")
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 2*testkit.Patience)
	defer cancel()
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.NoSandbox, chromedp.WSURLReadTimeout(testkit.Patience))...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()
	// see acts, waits for an element, and returns the page's text.
	see := func(name, selector string, actions ...chromedp.Action[chromedp.Void]) string {
		t.Helper()
		require.NoError(t, chromedp.Do(ctx, append(actions, chromedp.WaitVisible(selector))...), name)
		text, err := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
		require.NoError(t, err)
		foreign, err := chromedp.Run(ctx, chromedp.Evaluate[int](`document.querySelectorAll("main img, main script").length +
			performance.getEntriesByType("resource").filter(r => new URL(r.name).origin != location.origin).length`))
		require.NoError(t, err)
		assert.Zero(t, foreign, "markup from a message, or a request to another host")
		if dir := os.Getenv("SCREENSHOTS"); dir != "" {
			image, err := chromedp.Run(ctx, chromedp.FullScreenshot(100))
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(filepath.Join(dir, name+".png"), image, 0o644))
		}
		return text
	}

	home := strings.Replace(s.Service("ops").URL, "//", "//admin:admin@", 1)
	assert.Contains(t, see("letters", "#groups", chromedp.EmulateViewport(1280, 640), chromedp.Navigate(home+"/dead-letters")), "<img src=x")
	assert.NotContains(t, see("letter", "#reveal", chromedp.Click(`//table[@id="letters"]//tr[contains(., "failed")]//a`)), "ada@example.com")
	assert.Contains(t, see("revealed", `//pre[contains(., "Lovelace")]`, chromedp.Click("#reveal")), "ada@example.com")
	assert.Contains(t, see("preview", "#preview", chromedp.Click(`nav a[href="/dead-letters"]`), chromedp.Click("#groups button")), "Nothing has changed")
	assert.Equal(t, 4, s.Int("ops", parked))
	see("done", "#done", chromedp.SendKeys("input[name=reason]", "constraint dropped"), chromedp.Click("#confirm"))
	converge(s, 3)
	assert.Contains(t, see("trace", ".journey", chromedp.SendKeys("header input", order.ID+"\r")), "summary: handled")
	assert.Regexp(t, `admin\s+replay(?s:.*)constraint dropped`, see("audit", `//h1[.="Audit log"]`, chromedp.Click(`nav a[href="/audit"]`)))

	// The flow page follows the system without being reloaded.
	see("flow", ".flow", chromedp.Click(`nav a[href="/"]`))
	s.Service("notification").Stop()
	ordertest.Place(s, 340)
	s.AwaitInt(41, "ops", parked)
	assert.Contains(t, see("flow", `//a[@href="/dead-letters?cause=overflowed" and .="40"]`), "no consumer")
}
