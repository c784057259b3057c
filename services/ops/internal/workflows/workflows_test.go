package workflows_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/opstest"
	"example.com/orderflow/services/ops/internal/workflows"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestActionWhoseAnswerIsLostIsStillAudited(t *testing.T) {
	o := opstest.New(t)
	act := (&workflows.Desk{Directory: o.Directory}).ActAction()
	o.Answer("/workflows/search", `[{"kind": "dunning", "id": "A-1"}]`)
	o.Answer("/workflows/act", `{}`)
	preview, err := opstest.Operate(o, "ada", act, opsapi.Act{Kind: "Dunning", ID: " A-1 ", Action: "write-off", Intent: opsapi.Intent{DryRun: true}})
	require.NoError(t, err)

	o.Answer("/workflows/act", `{"kind": `)
	_, err = opstest.Operate(o, "ada", act, opsapi.Act{Intent: opsapi.Intent{Preview: preview.ID}})
	assert.ErrorContains(t, err, "Give a reason")
	op, err := opstest.Operate(o, "ada", act, opsapi.Act{Intent: opsapi.Intent{Preview: preview.ID, Reason: "bankrupt"}})
	require.NoError(t, err)
	assert.Equal(t, map[string]int{opsapi.Unanswered: 1}, op.Counts)
	assert.Contains(t, o.Posts()[3], `"id":"A-1","action":"write-off","reason":"bankrupt","by":"ada"`)
	assert.Equal(t, "dunning write-off: bankrupt", o.Text("ops", "SELECT reason FROM audit"))
}
