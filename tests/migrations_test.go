package tests

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	messagingschema "example.com/orderflow/db/migrations/messaging"
	opsschema "example.com/orderflow/db/migrations/ops"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/payload"
	"example.com/orderflow/internal/postgres"
)

// migrateBefore applies the migrations whose names sort before the given one.
func migrateBefore(s *testkit.System, owner string, all fs.FS, name string) {
	names, err := fs.Glob(all, "*.sql")
	require.NoError(s.T, err)
	earlier := fstest.MapFS{}
	for _, file := range slices.DeleteFunc(names, func(file string) bool { return file >= name }) {
		content, err := fs.ReadFile(all, file)
		require.NoError(s.T, err)
		earlier[file] = &fstest.MapFile{Data: content}
	}
	s.Template = nil
	s.DB(owner)
	require.NoError(s.T, postgres.Migrate(s.T.Context(), s.DatabaseURL(owner), postgres.History{Owner: owner, Files: earlier}))
}

func TestGobLettersBecomeTheDocumentedJSON(t *testing.T) {
	type message struct {
		ID, Type, CorrelationID, ContentType string
		Timestamp                            time.Time
		Headers                              map[string]string
		Body                                 []byte
	}
	type envelope struct {
		Message              message
		Exchange, RoutingKey string
	}
	long := strings.Repeat("é", 40_000)
	letters := map[string]envelope{
		`{"headers": {}}`: {},
		`{"headers": {}, "routing_key": "k", "type": "t"}`: {Message: message{Type: "t", Headers: map[string]string{}}, RoutingKey: "k"},
		`{"message_id": {"base64": "YQD/"}, "type": "t", "correlation_id": "c", "content_type": "j", "timestamp": 1700000000,
			"headers": {"empty": "", "long": "` + long + `", "nul": {"base64": "AA=="}}, "exchange": "e", "routing_key": "k"}`: {
			Exchange: "e", RoutingKey: "k", Message: message{
				ID: "a\x00\xff", Type: "t", CorrelationID: "c", ContentType: "j", Timestamp: time.Unix(1_700_000_000, 0).UTC(),
				Headers: map[string]string{"empty": "", "long": long, "nul": "\x00"},
			},
		},
	}
	s := newSystem(t)
	migrateBefore(s, "ops", opsschema.Files, "0012")
	ids := map[string]int{}
	for want, letter := range letters {
		var encoded bytes.Buffer
		require.NoError(t, gob.NewEncoder(&encoded).Encode(letter))
		ids[want] = s.Int("ops", `INSERT INTO dead_letters (fingerprint, envelope, body, message_id, type, correlation_id, aggregate_id, queue, reason, error, attempts, written_at)
			VALUES (sha256($1), $1, '', '', '', '', '', 'q', 'failed', '', 1, now()) RETURNING id`, encoded.Bytes())
	}

	migrateBefore(s, "ops", opsschema.Files, "9999")
	for want, id := range ids {
		assert.JSONEq(t, want, s.Text("ops", "SELECT properties::text FROM dead_letters WHERE id = $1 AND envelope = ''", id))
	}
}

func TestEscapedBodiesGetTodaysSpelling(t *testing.T) {
	s := newSystem(t)
	migrateBefore(s, "messaging", messagingschema.Files, "0008")
	texts := []string{"<<a>> & é", `\u003c stays`, `\<`, `\\<\u0026&`, "\u2028"}
	for _, text := range texts {
		escaped, err := json.Marshal(text)
		require.NoError(t, err)
		s.Exec("messaging", `INSERT INTO messaging_outbox (message_id, exchange, type, aggregate_id, correlation_id, body)
			VALUES (gen_random_uuid(), 'e', 't', $1, '', $2)`, text, escaped)
	}

	migrateBefore(s, "messaging", messagingschema.Files, "9999")
	for _, text := range texts {
		want, err := payload.Encode(text)
		require.NoError(t, err)
		assert.Equal(t, string(want), s.Text("messaging", "SELECT convert_from(body, 'UTF8') FROM messaging_outbox WHERE aggregate_id = $1", text))
	}
}
