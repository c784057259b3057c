package erase_test

import (
	"encoding/json"
	"log/slog"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/deadletters"
	"example.com/orderflow/services/ops/internal/erase"
	"example.com/orderflow/services/ops/internal/opstest"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestErasureThatWasCutShortFinishesThoughTheOwnerHasForgotten(t *testing.T) {
	o := opstest.New(t)
	letters := deadletters.New(o.Directory, slog.Default(), prometheus.NewRegistry())
	run := func() (erased opsapi.Erased) {
		desk := &erase.Desk{Directory: o.Directory, DeadLetters: letters}
		op, err := opstest.Operate(o, "admin", desk.EraseAction(), opsapi.Erase{Email: "ada@example.com", Intent: opsapi.Intent{Reason: "ada@example.com asked"}})
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(op.Result, &erased))
		return erased
	}
	o.Answer("/messaging/erasure/find", `{"aggregate_ids": ["A-1"], "fields": ["email"]}`)
	assert.Len(t, run().Unreachable, 1)

	o.Answer("/messaging/erasure/find", `{}`)
	o.Answer("/messaging/erasure", `{"rows": {"invoices": 1}}`)
	erased := run()
	assert.Empty(t, erased.Unreachable)
	assert.Equal(t, []string{"A-1"}, erased.AggregateIDs)
	assert.NotContains(t, o.Text("ops", "SELECT string_agg(reason, '') FROM audit"), "ada@")
	assert.Zero(t, o.Int("ops", "SELECT count(*) FROM operations WHERE reason || convert_from(request || report, 'UTF8') LIKE '%ada@%'"))
}
