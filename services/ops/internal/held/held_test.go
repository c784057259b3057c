package held_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/held"
	"example.com/orderflow/services/ops/internal/opstest"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestSkipGivesUpOnlyTheMissingNumbersAndIsAudited(t *testing.T) {
	o := opstest.New(t)
	skip := (&held.Desk{Directory: o.Directory}).SkipAction()
	o.Answer("/messaging/held", `{"items": [{"aggregate_id": "A-1", "waits_for": 2, "first_held": 5}]}`)
	o.Answer("/messaging/held/skip", "{}")

	_, err := opstest.Operate(o, "ada", skip, opsapi.Skip{Queue: opstest.Queue, AggregateID: "A-1"})
	assert.ErrorContains(t, err, "Give a reason")
	preview, err := opstest.Operate(o, "ada", skip, opsapi.Skip{Queue: opstest.Queue, AggregateID: "A-1", Intent: opsapi.Intent{DryRun: true}})
	require.NoError(t, err)
	assert.Equal(t, "numbers 2 to 4 would never be handled", preview.Items[0].Note)
	assert.Empty(t, o.Posts())
	_, err = opstest.Operate(o, "ada", skip, opsapi.Skip{Intent: opsapi.Intent{Preview: preview.Preview, Reason: "lost"}})
	require.NoError(t, err)
	require.Len(t, o.Posts(), 1)
	assert.Contains(t, o.Posts()[0], `"from":2,"through":4`)
	assert.Equal(t, "numbers 2 to 4: lost", o.Text("ops", "SELECT reason FROM audit"))
}
