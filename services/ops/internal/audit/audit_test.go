package audit_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/opstest"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestEntriesAreFoundByAnyIDAndHoldAnyReason(t *testing.T) {
	o := opstest.New(t)
	db := o.Directory.DB
	ada := audit.Actor{Name: "ada", Reason: "bad\x00bytes\xff" + strings.Repeat("x", 2000)}
	require.NoError(t, ada.Record(t.Context(), db.Queries, "discard", "q", []string{"m1", "m2"}))
	require.NoError(t, ada.Record(t.Context(), db.Queries, "replay", "q", []string{"m3"}))
	require.NoError(t, ada.Record(t.Context(), db.Queries, "replay", "q", nil))

	list := func(filter opsapi.AuditFilter) []opsapi.AuditEntry {
		filter.Limit = 9
		page, err := audit.Log{Directory: o.Directory}.List(t.Context(), filter)
		require.NoError(t, err)
		return page.Items
	}
	assert.Len(t, list(opsapi.AuditFilter{}), 2)
	found := list(opsapi.AuditFilter{Search: " m2 "})
	require.Len(t, found, 1)
	assert.Equal(t, "discard", found[0].Action)
	assert.LessOrEqual(t, len(found[0].Reason), 1000)
}
