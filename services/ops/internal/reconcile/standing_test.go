package reconcile

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/services/ops/internal/queues"
)

func TestEventIsMissingOnlyOnceNoQueueOrConsumerCanHoldIt(t *testing.T) {
	sent := time.Now()
	before, after := sent.Add(-time.Minute), sent.Add(time.Minute)
	for name, c := range map[string]struct {
		ready   int
		place   *adminapi.Place
		missing bool
	}{
		"all is quiet":                 {0, &adminapi.Place{Received: before}, true},
		"overtaken in a backlog":       {50, &adminapi.Place{Received: after, HoldsFrom: &after}, true},
		"not reached in a backlog":     {50, &adminapi.Place{Received: before}, false},
		"behind one that is in hand":   {0, &adminapi.Place{Received: before, HoldsFrom: &before}, false},
		"one replica is slow":          {0, &adminapi.Place{Received: after, HoldsFrom: &before}, false},
		"an old release has a backlog": {50, nil, false},
	} {
		s := standing{work: queues.Queue{Ready: c.ready, Consumers: 1}, said: adminapi.Subscription{Place: c.place}}
		assert.Equal(t, c.missing, s.mayHold(sent) == "", name)
	}
}
