package operations_test

import (
	"context"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/operations"
	"example.com/orderflow/services/ops/internal/opstest"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestOnlyItsAuthorConfirmsAPreviewAndEachItemIsActedOnOnceInOrder(t *testing.T) {
	o := opstest.New(t)
	const total = 250 // more than two batches
	var planned, acted []opsapi.Item
	for i := range total {
		planned = append(planned, opsapi.Item{ID: strconv.Itoa(i), Outcome: "swept"})
	}
	sweep := operations.Action[opsapi.Intent]{
		Name:    "sweep",
		Preview: func(ctx context.Context, p *operations.Plan, _ opsapi.Intent) error { return p.Add(ctx, planned...) },
		Do: func(_ context.Context, b *operations.Batch, _ opsapi.Intent) error {
			for _, item := range b.Items {
				item.Outcome = "swept"
				acted = append(acted, *item)
			}
			return nil
		},
	}
	preview, err := opstest.Operate(o, "ada", sweep, opsapi.Intent{DryRun: true})
	require.NoError(t, err)
	confirmation := opsapi.Intent{Preview: preview.ID}

	_, err = opstest.Operate(o, "bob", sweep, confirmation)
	require.ErrorContains(t, err, "It is ada's")
	assert.Empty(t, acted)

	for range 2 {
		op, err := opstest.Operate(o, "ada", sweep, confirmation)
		require.NoError(t, err)
		assert.Equal(t, map[string]int{"swept": total}, op.Counts)
		assert.Equal(t, planned, acted)
	}
}
