package slots_test

import (
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"

	"example.com/orderflow/pkg/jobs/internal/slots"
)

const unnamed = "sync"

// fill takes slots until one is refused, and returns how many it got.
func fill(s *slots.Slots, destination string, bytes int) (taken int) {
	for s.Take(slots.Job{ID: uuid.New(), Destination: destination, Bytes: bytes}) {
		taken++
	}
	return taken
}

func TestDestinationsThatHangLeaveSlotsForOthers(t *testing.T) {
	s := slots.New(16, 8, unnamed, func() {})
	assert.Equal(t, 8, fill(s, "first", 0), "its own share")
	assert.Equal(t, 4, fill(s, "second", 0), "all but the reserve")
	assert.Equal(t, 1, fill(s, "third", 0), "one from the reserve")

	room := s.Room()
	assert.Equal(t, 3, room.Free)
	assert.ElementsMatch(t, []string{"first", "second", "third"}, room.Saturated)
	assert.Equal(t, 3, fill(s, unnamed, 0))
}

func TestLargeJobsAreBoundedByTheirBytesAndHoldUpNoSmallOne(t *testing.T) {
	s := slots.New(16, 16, unnamed, func() {})
	assert.Equal(t, 2, fill(s, unnamed, 4<<20))
	assert.Equal(t, 14, fill(s, unnamed, slots.SmallBytes))
}

func TestNewJobStartsAtOnceOnlyIfItOvertakesNone(t *testing.T) {
	for name, c := range map[string]struct {
		before func(*slots.Slots)
		starts bool
	}{
		"the last claim left nothing":   {func(s *slots.Slots) { s.Claimed(false) }, true},
		"the last claim left some":      {func(s *slots.Slots) { s.Claimed(true) }, false},
		"a claim is under way":          {func(*slots.Slots) {}, false},
		"a job came during the claim":   {func(s *slots.Slots) { s.NoteDue(); s.Claimed(false) }, false},
		"the runner is being shut down": {func(s *slots.Slots) { s.Claimed(false); s.Close() }, false},
	} {
		s, ran := slots.New(4, 4, unnamed, func() {}), false
		s.Room()
		c.before(s)
		assert.Equal(t, c.starts, s.TryGo(slots.Job{ID: uuid.New()}, func() { ran = true }), name)
		s.Wait()
		assert.Equal(t, c.starts, ran, name)
		assert.Empty(t, s.Running(), name)
	}
}

func TestSlotThatIsFreedDuringAClaimIsNotMissed(t *testing.T) {
	woken := 0
	s, job := slots.New(1, 1, unnamed, func() { woken++ }), slots.Job{ID: uuid.New()}
	s.Take(job)
	assert.Zero(t, s.Room().Free)
	s.Free(job)
	assert.Zero(t, woken)
	s.Claimed(true)
	assert.Equal(t, 1, woken)
}
