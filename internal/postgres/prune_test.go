package postgres_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"example.com/orderflow/internal/postgres"
)

func TestPruningTakesTurnsAndGivesUpWaitingAtAShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pruner, began, finish := postgres.NewPruner(), make(chan string, 3), make(chan struct{})
		prune := func(ctx context.Context, table string) {
			_, _ = pruner.Step(postgres.Pruning{table: func(ctx context.Context, _ int32) (int64, error) {
				began <- table
				<-finish
				return 0, ctx.Err()
			}})(ctx)
		}
		go prune(t.Context(), "outbox")
		assert.Equal(t, "outbox", <-began)

		stopping, stop := context.WithCancel(t.Context())
		go prune(stopping, "keys")
		go prune(t.Context(), "jobs")
		synctest.Wait()
		assert.Empty(t, began)

		stop()
		synctest.Wait()
		close(finish)
		synctest.Wait()
		assert.Equal(t, "jobs", <-began)
		assert.Empty(t, began)
	})
}
