package scrub_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/orderflow/internal/scrub"
)

func TestOnlyTheNamedFieldsChange(t *testing.T) {
	for document, want := range map[string]string{
		`{"id":"1","buyer":{"name":"A\"da","tier":2},"items":[{"name":"Cup"}]}`: `{"id":"1","buyer":{"name":"[erased]","tier":2},"items":[{"name":"Cup"}]}`,
		`{"job": {"Buyer": [{"name": "Ada"}, {"name": ""}]}}`:                   `{"job": {"Buyer": [{"name": "[erased]"}, {"name": ""}]}}`,
		"\ufeff" + `{"address":{"lines":["a","b"],"zip":12345}}`:                "\ufeff" + `{"address":{"lines":["[erased]","[erased]"],"zip":0}}`,
		`{"address":"a","address":"b","cut off`:                                 `{"address":"[erased]","address":"[erased]","cut off`,
		`{"old_address":"kept"}`:                                                `{"old_address":"kept"}`,
		"":                                                                      "",
	} {
		assert.Equal(t, want, string(scrub.Fields([]byte(document), []string{"buyer.name", "address"})))
	}
}

func TestMentionsLeaveOtherAddressesAlone(t *testing.T) {
	erased := scrub.MentionsOf("ada@example.com").Erase([]byte("<ADA@example.com>,ada@example.com,ada@example.com. nada@example.com ada@example.com.au"))
	assert.Equal(t, "<[erased]>,[erased],[erased]. nada@example.com ada@example.com.au", string(erased))
}
