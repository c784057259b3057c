package jobdesk_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/jobdesk"
	"example.com/orderflow/services/ops/internal/opstest"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestPauseSpellsTheKindAsItsServiceDoesAndIsRefusedOnceOvertaken(t *testing.T) {
	o := opstest.New(t)
	pause := (&jobdesk.Desk{Directory: o.Directory}).PauseAction()
	o.Answer("/jobs/status", `{"kinds": [{"kind": "email"}]}`)
	o.Answer("/jobs/pause", `{}`)
	preview, err := opstest.Operate(o, "bob", pause, opsapi.KindSelection{Kind: "email", Intent: opsapi.Intent{DryRun: true}})
	require.NoError(t, err)

	op, err := opstest.Operate(o, "ada", pause, opsapi.KindSelection{Kind: " Email ", Intent: opsapi.Intent{Reason: "bad template"}})
	require.NoError(t, err)
	assert.Equal(t, map[string]int{adminapi.JobPaused: 1}, op.Counts)
	require.Len(t, o.Posts(), 1)
	assert.Contains(t, o.Posts()[0], `/jobs/pause {"kind":"email","destination":"","by":"ada","reason":"bad template"`)

	o.Answer("/jobs/status", `{"kinds": [{"kind": "email"}], "pauses": [{"kind": "email", "by": "ada"}]}`)
	op, err = opstest.Operate(o, "bob", pause, opsapi.KindSelection{Intent: opsapi.Intent{Preview: preview.ID, Reason: "bounces"}})
	require.NoError(t, err)
	assert.Equal(t, map[string]int{opsapi.Refused: 1}, op.Counts)
	assert.Len(t, o.Posts(), 1)
}
