package stuck_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/opstest"
	"example.com/orderflow/services/ops/internal/stuck"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestJobThatFailedAgainSinceThePreviewIsNotDiscarded(t *testing.T) {
	o := opstest.New(t)
	desk, ada := &stuck.Desk{Directory: o.Directory}, audit.Actor{Name: "ada"}
	o.Answer("/jobs/stuck", `{"items": [{"id": "a", "attempts": 1}, {"id": "b", "attempts": 1}]}`)
	o.Answer("/jobs/stuck/a/discard", "{}")
	o.Answer("/jobs/stuck/b/discard", "{}")
	preview, err := desk.Discard(t.Context(), ada, opsapi.StuckSelection{All: true, DryRun: true})
	require.NoError(t, err)
	assert.Empty(t, o.Posts())

	o.Answer("/jobs/stuck", `{"items": [{"id": "a", "attempts": 1}, {"id": "b", "attempts": 2}, {"id": "c"}]}`)
	outcome, err := desk.Discard(t.Context(), ada, opsapi.StuckSelection{Preview: preview.Preview})
	require.NoError(t, err)
	assert.Equal(t, map[string]int{opsapi.Discarded: 1, opsapi.Refused: 1}, outcome.Counts)
	assert.Equal(t, []string{"/jobs/stuck/a/discard {}"}, o.Posts())
}
