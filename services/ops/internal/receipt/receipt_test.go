package receipt_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/opstest"
	"example.com/orderflow/services/ops/internal/receipt"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestPreviewCanBeConfirmedOnlyByItsOperatorAndForItsAction(t *testing.T) {
	dryRun := receipt.Preview[int]{Kind: "preview of a replay", DB: opstest.New(t).Directory.DB, Actor: "ada", DryRun: true}
	dryRun.See(7)
	id, err := dryRun.Save(t.Context())
	require.NoError(t, err)

	confirm := receipt.Preview[int]{Kind: dryRun.Kind, DB: dryRun.DB, Actor: "ada", ID: id}
	seen, err := confirm.Load(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []int{7}, seen)
	_, err = confirm.Choice(true, false)
	assert.True(t, web.HasStatus(err, http.StatusUnprocessableEntity), "ids cannot widen a preview")

	byAnother, forAnother := confirm, confirm
	byAnother.Actor, forAnother.Kind = "bob", "preview of a discard"
	for _, wrong := range []receipt.Preview[int]{byAnother, forAnother} {
		_, err = wrong.Load(t.Context())
		assert.True(t, web.HasStatus(err, http.StatusNotFound))
	}
}
