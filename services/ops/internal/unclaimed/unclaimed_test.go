package unclaimed_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/opstest"
	"example.com/orderflow/services/ops/internal/unclaimed"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestBindingIsNotRemovedWhileAServiceCannotBeAsked(t *testing.T) {
	o := opstest.New(t)
	desk := &unclaimed.Desk{Directory: o.Directory}
	list, err := desk.List(t.Context(), endpoint.None{})
	require.NoError(t, err)
	assert.Empty(t, list.Items)

	o.Answer("/messaging/status", `{"subscriptions": []}`)
	list, err = desk.List(t.Context(), endpoint.None{})
	require.NoError(t, err)
	require.Len(t, list.Items, 1)
	assert.True(t, list.Items[0].Whole)

	o.Answer("/messaging/status", "")
	_, err = opstest.Operate(o, "ada", desk.RemoveAction(), opsapi.Remove{Queue: opstest.Queue})
	assert.ErrorContains(t, err, "billing cannot be reached")
}
