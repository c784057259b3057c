//go:build faults

package tests

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
)

type step = chromedp.Action[chromedp.Void]

// browser is a tab on the console. It saves a screenshot of each page if SCREENSHOTS names a folder.
type browser struct {
	t     *testing.T
	ctx   context.Context
	home  string
	width int64
}

// atBothWidths runs a test as on a desktop and as on a phone.
func atBothWidths(t *testing.T, test func(t *testing.T, width int64)) {
	t.Parallel()
	for _, width := range []int64{1280, 375} {
		t.Run(fmt.Sprint(width), func(t *testing.T) { test(t, width) })
	}
}

func newBrowser(t *testing.T, opsURL string, width int64) *browser {
	chromium, err := stack.Find("chromium")
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 3*testkit.Patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.WSURLReadTimeout(testkit.Patience))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := &browser{t: t, ctx: ctx, home: opsURL, width: width}
	b.see("login", "#login", chromedp.EmulateViewport(width, 640), b.open("/"))
	b.see("home", "#lot", logIn("admin", "admin")...)
	return b
}

func logIn(name, password string) []step {
	return []step{chromedp.SetValue("[name=name]", name), chromedp.SendKeys("[name=password]", password+"\r")}
}

func (b *browser) open(path string) step { return chromedp.Navigate(b.home + path) }

func evaluate[T any](b *browser, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	require.NoError(b.t, err)
	return value
}

// see acts, waits for an element, checks what must hold of every page, and returns the page's text.
func (b *browser) see(name, selector string, actions ...step) string {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, append(actions, chromedp.WaitVisible(selector))...), name)
	assert.Zero(b.t, evaluate[int](b, `document.querySelectorAll("main img, main script").length +
		performance.getEntriesByType("resource").filter(r => new URL(r.name).origin != location.origin).length`),
		"%s has markup from a message, or a request to another host", name)
	assert.Empty(b.t, evaluate[[]string](b, `[...document.querySelectorAll("body *")].filter(e => {
		const box = e.getBoundingClientRect(), squeezed = e.matches("td, li > span") && e.innerText.length > 30 && box.width < 70;
		return box.right > innerWidth + 1 || squeezed;
	}).map(e => e.outerHTML.slice(0, 80))`), "on %s, these are off the screen or too narrow to read", name)
	if dir := os.Getenv("SCREENSHOTS"); dir != "" {
		image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		require.NoError(b.t, err)
		require.NoError(b.t, os.WriteFile(filepath.Join(dir, fmt.Sprint(name, "-", b.width, ".png")), image, 0o644))
	}
	return evaluate[string](b, "document.body.innerText")
}

func withText(element, text string) string {
	return fmt.Sprintf(`//%s[contains(., %q)]`, element, text)
}
