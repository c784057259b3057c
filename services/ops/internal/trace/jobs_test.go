package trace

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"example.com/orderflow/internal/opsapi"
)

func TestEffectComesAfterItsCauseWhateverTheClocksSay(t *testing.T) {
	at := func(second int64, id, cause string) opsapi.Journey {
		return opsapi.Journey{MessageID: id, CausationID: cause, Steps: []opsapi.Step{{At: time.Unix(second, 0)}}}
	}
	var ids []string
	for _, j := range inCausalOrder([]opsapi.Journey{
		at(1, "refund", "charge"), at(9, "unrelated", "unrelated"), at(2, "charge", "reserve"), at(5, "reserve", "request"),
	}) {
		ids = append(ids, j.MessageID)
	}
	assert.Equal(t, []string{"reserve", "charge", "refund", "unrelated"}, ids)
}
