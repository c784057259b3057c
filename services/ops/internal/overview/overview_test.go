package overview_test

import (
	"log/slog"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/deadletters"
	"example.com/orderflow/services/ops/internal/opstest"
	"example.com/orderflow/services/ops/internal/overview"
	"example.com/orderflow/services/ops/internal/reconcile"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestServiceThatStopsAnsweringKeepsItsQueueInTheStatus(t *testing.T) {
	o := opstest.New(t)
	metrics := prometheus.NewRegistry()
	letters := deadletters.New(o.Directory, slog.Default(), metrics)
	reconciler := reconcile.New(reconcile.Config{}, o.Directory, letters, slog.Default(), metrics)
	status := func() opsapi.Status {
		found, err := (&overview.Overview{Directory: o.Directory, DeadLetters: letters, Reconciler: reconciler}).Status(t.Context())
		require.NoError(t, err)
		require.Len(t, found.Queues, 1)
		return found
	}
	assert.Empty(t, status().Unreachable)

	o.Answer("/messaging/status", "")
	require.Len(t, status().Unreachable, 1)
	assert.Equal(t, "billing", status().Queues[0].Service)
}
