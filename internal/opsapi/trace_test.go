package opsapi

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestEffectComesAfterItsCauseWhateverTheClocksSay(t *testing.T) {
	at := func(second int64, id, cause string) Journey {
		return Journey{MessageID: id, CausationID: cause, Steps: []Step{{At: time.Unix(second, 0)}}}
	}
	var ids []string
	for _, j := range InCausalOrder([]Journey{
		at(1, "refund", "charge"), at(9, "unrelated", "unrelated"), at(2, "charge", "reserve"), at(5, "reserve", "request"),
	}) {
		ids = append(ids, j.MessageID)
	}
	assert.Equal(t, []string{"reserve", "charge", "refund", "unrelated"}, ids)
}
