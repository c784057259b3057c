package stuck_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/opstest"
	"example.com/orderflow/services/ops/internal/stuck"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// previewTwo previews the discard of the jobs a and b, and returns the request that confirms it.
func previewTwo(t *testing.T) (*opstest.Ops, func() opsapi.Operation) {
	o := opstest.New(t)
	discard := (&stuck.Desk{Directory: o.Directory}).DiscardAction()
	o.Answer("/jobs/stuck", `{"items": [{"id": "a", "attempts": 1}, {"id": "b", "attempts": 1}]}`)
	o.Answer("/jobs/stuck/a/discard", "{}")
	o.Answer("/jobs/stuck/b/discard", "{}")
	preview, err := opstest.Operate(o, "ada", discard, opsapi.StuckSelection{All: true, Intent: opsapi.Intent{DryRun: true}})
	require.NoError(t, err)
	assert.Empty(t, o.Posts())
	return o, func() opsapi.Operation {
		op, err := opstest.Operate(o, "ada", discard, opsapi.StuckSelection{Intent: opsapi.Intent{Preview: preview.Preview, Reason: "r"}})
		require.NoError(t, err)
		return op
	}
}

func TestJobThatFailedAgainSinceThePreviewIsNotDiscardedHoweverOftenItIsConfirmed(t *testing.T) {
	o, confirm := previewTwo(t)
	o.Answer("/jobs/search", `[{"id": "a", "state": "parked", "attempts": 1}, {"id": "b", "state": "parked", "attempts": 2}]`)
	first := confirm()
	assert.Equal(t, map[string]int{opsapi.Discarded: 1, opsapi.Refused: 1}, first.Counts)
	assert.Equal(t, first, confirm())
	assert.Equal(t, []string{"/jobs/stuck/a/discard {}"}, o.Posts()[2:])
	assert.Equal(t, "{a}", o.Text("ops", "SELECT string_agg(message_ids::text, '') FROM audit"))
}

func TestConfirmingWhileTheServiceIsDownSaysSo(t *testing.T) {
	o, confirm := previewTwo(t)
	o.Answer("/jobs/search", "not JSON")
	op := confirm()
	assert.Equal(t, map[string]int{opsapi.Refused: 2}, op.Counts)
	assert.Contains(t, op.Items[1].Note, "billing cannot be reached")
	assert.Zero(t, o.Int("ops", "SELECT count(*) FROM audit"))
}

func TestBatchThatWasCutOffCountsWhatItHadDone(t *testing.T) {
	o, confirm := previewTwo(t)
	// The first attempt audits both and discards a, and then its process dies.
	o.Exec("ops", `INSERT INTO audit (actor, action, queue, message_ids, reason, operation) SELECT 'ada', 'discard', '', '{a,b}', 'r', id FROM operations;
		ALTER TABLE messaging_jobs ALTER attempts SET DEFAULT 1`)
	o.Answer("/jobs/search", `[{"id": "a", "state": "discarded", "attempts": 1}, {"id": "b", "state": "parked", "attempts": 1}]`)
	assert.Equal(t, map[string]int{opsapi.Discarded: 2}, confirm().Counts)
	assert.Equal(t, []string{"/jobs/stuck/b/discard {}"}, o.Posts()[2:])
	assert.Equal(t, 1, o.Int("ops", "SELECT count(*) FROM audit"))
}
