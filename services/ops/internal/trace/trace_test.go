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
