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

// darkAndLarge is the width of the browser that asks for dark colours, and for text of one and a half times the size.
const darkAndLarge = 1281

// onEachScreen runs a test as on a desktop, as on a phone, and with large text in dark mode.
func onEachScreen(t *testing.T, test func(t *testing.T, width int64)) {
	t.Parallel()
	for _, width := range []int64{1280, 375, darkAndLarge} {
		t.Run(fmt.Sprint(width), func(t *testing.T) { test(t, width) })
	}
}

func newBrowser(t *testing.T, opsURL string, width int64) *browser {
	chromium, err := stack.Find("chromium")
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 3*testkit.Patience)
	t.Cleanup(cancel)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.WSURLReadTimeout(testkit.Patience))
	if width == darkAndLarge {
		options = append(options, chromedp.Flag("blink-settings", "preferredColorScheme=0,defaultFontSize=24"))
	}
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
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

// brokenWords finds the short words of a table that take two lines.
const brokenWords = `[...document.querySelectorAll("td:not(.prose), td:not(.prose) :not(.id)")].flatMap(e => [...e.childNodes])
	.filter(node => node.nodeType == Node.TEXT_NODE).flatMap(node => [...node.data.matchAll(/[a-z]{4,14}/g)].filter(word => {
		const range = new Range();
		range.setStart(node, word.index), range.setEnd(node, word.index + word[0].length);
		return range.getClientRects().length > 1;
	}).map(word => word[0]))`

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
	assert.Empty(b.t, evaluate[[]string](b, `[...document.querySelectorAll("input:not([type=hidden], [type=checkbox]), select")]
		.filter(e => !e.labels.length).map(e => e.name)`), "on %s, these fields have no label", name)
	assert.Empty(b.t, evaluate[[]string](b, brokenWords), "on %s, these words are broken in the middle", name)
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
