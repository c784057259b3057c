package commits

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestEndOfATransactionIsNoticedOnceAndNotBefore(t *testing.T) {
	ctx, pool := t.Context(), testkit.NewSystemWithoutBroker(t).DB("app")
	ends := 0
	w := NewWatch(pool, func() { ends++ })
	tx, err := pool.Begin(ctx)
	require.NoError(t, err)
	var id int64
	require.NoError(t, tx.QueryRow(ctx, "SELECT pg_current_xact_id()::text::bigint").Scan(&id))
	step := func() bool {
		more, err := w.step(ctx)
		require.NoError(t, err)
		return more
	}

	w.Add(id)
	assert.True(t, step())
	assert.Zero(t, ends)
	require.NoError(t, tx.Commit(ctx))
	step()
	assert.False(t, step(), "nothing is left to ask about")
	assert.Equal(t, 1, ends)
}
