package events_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
)

// The files stand for messages that are already queued. Never edit one: add another.
func TestQueuedMessagesStillOpenWhole(t *testing.T) {
	for _, event := range []interface {
		messaging.Event
		Validate() error
	}{new(events.OrderCreated), new(events.OrderUpdated)} {
		golden, err := os.ReadFile("testdata/" + event.EventType() + ".v1.json")
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(golden, event))
		require.NoError(t, event.Validate())
		again, err := json.Marshal(event)
		require.NoError(t, err)
		require.JSONEq(t, string(golden), string(again))
	}
}
