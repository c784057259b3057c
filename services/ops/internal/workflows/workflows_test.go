package workflows_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/opstest"
	"example.com/orderflow/services/ops/internal/workflows"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestActionWhoseAnswerIsLostIsStillAudited(t *testing.T) {
	o := opstest.New(t)
	desk := &workflows.Desk{Directory: o.Directory}
	o.Answer("/workflows/search", `[{"kind": "dunning", "id": "A-1"}]`)
	o.Answer("/workflows/act", `{"kind": `)
	act := adminapi.WorkflowAct{Kind: "dunning", ID: " A-1 ", Action: "write-off", By: "someone else"}

	_, err := desk.Act(t.Context(), audit.Actor{Name: "ada"}, act)
	assert.ErrorContains(t, err, "Give a reason")
	_, err = desk.Act(t.Context(), audit.Actor{Name: "ada", Reason: "bankrupt"}, act)
	require.ErrorContains(t, err, "billing cannot be reached")
	assert.Contains(t, o.Posts()[1], `"id":"A-1","action":"write-off","reason":"bankrupt","by":"ada"`)
	assert.Regexp(t, `^dunning write-off \(with no answer.*: bankrupt$`, o.Text("ops", "SELECT reason FROM audit"))
}
