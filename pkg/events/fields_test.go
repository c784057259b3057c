package events_test

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
)

func pathsIn(value any, within string) (paths []string) {
	switch value := value.(type) {
	case []any:
		return pathsIn(value[0], within)
	case map[string]any:
		for name, member := range value {
			paths = append(paths, pathsIn(member, strings.TrimPrefix(within+"."+name, "."))...)
		}
		return paths
	}
	return []string{within}
}

func TestEachFieldOfAnOrderIsEitherPublicOrPersonal(t *testing.T) {
	var order any
	encoded, err := json.Marshal(testkit.Sample[events.Order]())
	require.NoError(t, cmp.Or(err, json.Unmarshal(encoded, &order)))
	assert.ElementsMatch(t, slices.Concat(events.PublicFields()["order.created"], events.PersonalFields()), pathsIn(order, ""))
}
