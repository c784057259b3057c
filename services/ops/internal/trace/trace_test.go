package trace_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/opstest"
	"example.com/orderflow/services/ops/internal/trace"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestHandledMessageDoesNotLookFinishedWhileItsJobIsParked(t *testing.T) {
	o := opstest.New(t)
	tracer := &trace.Tracer{Directory: o.Directory}
	o.Answer("/messaging/inbox/search", `[]`)
	_, err := tracer.Trace(t.Context(), "m1")
	assert.True(t, web.HasStatus(err, http.StatusNotFound))

	o.Answer("/messaging/inbox/search", `[{"message_id": "m1", "queue": "`+opstest.Queue+`", "status": "processed", "attempts": 1,
		"processed_at": "2026-01-01T00:00:00Z"}]`)
	o.Answer("/jobs/search", `[{"id": "j1", "kind": "charge", "state": "parked", "causation_id": "m1", "error": "no card"}]`)
	found, err := tracer.Trace(t.Context(), "m1")
	require.NoError(t, err)
	require.Len(t, found.Messages, 1)
	assert.Regexp(t, "^handled.*but its charge job is parked.*no card", found.Messages[0].Verdicts[0].Text)
}

func verdictOn(t *testing.T, o *opstest.Ops, id string) string {
	found, err := (&trace.Tracer{Directory: o.Directory}).Trace(t.Context(), id)
	require.NoError(t, err)
	require.Len(t, found.Messages, 1)
	return found.Messages[0].Verdicts[0].Text
}

func TestDeadLetterThatOpsLacksIsSaidToBeMissing(t *testing.T) {
	o := opstest.New(t)
	o.Answer("/messaging/inbox/search", `[{"message_id": "m1", "queue": "`+opstest.Queue+`", "status": "dead_lettered", "last_error": "no card"}]`)
	assert.Equal(t, "dead-lettered, and not in the parking lot: no card", verdictOn(t, o, "m1"))
}

func TestOldShedLetterNeedsAnOperatorOnlyIfTheInboxMayHaveForgottenIt(t *testing.T) {
	o := opstest.New(t)
	o.Answer("/messaging/inbox/search", `[]`)
	o.Exec("ops", `INSERT INTO dead_letters
		(fingerprint, properties, body, message_id, type, aggregate_id, correlation_id, queue, reason, error, attempts, written_at)
		VALUES ('f', '{}', '', 'm1', 'invoice.issued', '', '', $1, 'overflowed', '', 0, '2024-01-01')`, opstest.Queue)

	for forgetsThrough, want := range map[string]string{"2023": "it goes back by itself", "2025": "it needs a forced replay"} {
		o.Answer("/messaging/status", `{"inbox_retention_seconds": 86400, "inbox_forgets_through": "`+forgetsThrough+`-01-01T00:00:00Z",
			"subscriptions": [{"queue": "`+opstest.Queue+`", "exchange": "invoice", "pattern": "invoice.#", "consumes": true}]}`)
		assert.Contains(t, verdictOn(t, o, "m1"), want, "the inbox forgets through %s", forgetsThrough)
	}
}

func TestEventThatNeedsNoSubscriberHasACleanVerdict(t *testing.T) {
	o := opstest.New(t)
	o.Answer("/messaging/status", `{"outbox": {"exchange": "invoice", "optional": ["invoice.*"]}}`)
	o.Answer("/messaging/outbox", `[{"message_id": "m1", "exchange": "invoice", "type": "invoice.filed", "published_at": "2026-01-01T00:00:00Z"}]`)

	found, err := (&trace.Tracer{Directory: o.Directory}).Trace(t.Context(), "m1")

	require.NoError(t, err)
	assert.Equal(t, "Handled", found.Verdict.Text)
	assert.True(t, found.Messages[0].Routine)
}
