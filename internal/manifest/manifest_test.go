package manifest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/internal/manifest"
)

const shop = `
examples: {demo: [{name: demo, port: 8081}]}
services:
  - {name: billing, port: 8080, exchange: money, emits: [invoice.issued]}
`

func TestExchangeComesFromTheManifestAndNotFromThePrefix(t *testing.T) {
	m, err := manifest.Parse([]byte(shop))
	require.NoError(t, err)
	for _, eventType := range []string{"invoice.issued", "refund.made"} {
		exchange, err := m.ExchangeOf(eventType)
		require.NoError(t, err)
		assert.Equal(t, "money", exchange)
	}

	m, err = manifest.Parse([]byte(shop + "  - {name: post, port: 8082, exchange: refund}\n"))
	require.NoError(t, err)
	_, err = m.ExchangeOf("refund.made")
	assert.ErrorContains(t, err, "add it to the emits")
	assert.Equal(t, 8083, m.FreePort())
}

func TestManifestIsReadAsEditorsSaveIt(t *testing.T) {
	m, err := manifest.Parse([]byte("\ufeff" + strings.ReplaceAll(shop, "\n", "\r\n")))
	require.NoError(t, err)
	assert.Len(t, m.All(), 2)
}

func TestMistakeInAManifestIsNamed(t *testing.T) {
	for content, cause := range map[string]string{
		"":                                             "no services",
		shop + "  - {name: billing, port: 1}":          "billing twice",
		shop + "  - {name: Post, port: 1}":             "not a service name",
		shop + "  - {name: post}":                      "needs a port",
		shop + "  - {name: post, prot: 1}":             "field prot not found",
		shop + "  - {name: post, port: 1, emits: [a]}": "needs an exchange",
	} {
		_, err := manifest.Parse([]byte(content))
		assert.ErrorContains(t, err, cause)
	}
}
