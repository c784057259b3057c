package database_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/services/ops/internal/opstest"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestOnlyOneReplicaAtATimeTakesATurn(t *testing.T) {
	db := opstest.New(t).Directory.DB
	gets := func(job string) bool {
		ran, err := db.TakeTurn(t.Context(), job, func(context.Context) error { return nil })
		require.NoError(t, err)
		return ran
	}
	ran, err := db.TakeTurn(t.Context(), "returns", func(context.Context) error {
		assert.False(t, gets("returns"))
		assert.True(t, gets("reconciliation"))
		return assert.AnError
	})
	assert.True(t, ran)
	assert.ErrorIs(t, err, assert.AnError)
	assert.True(t, gets("returns"), "a turn that fails is over")
}
