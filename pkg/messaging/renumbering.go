package messaging

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
)

// A publisher whose database is restored forgets its latest events, and gives their numbers to new ones. An ordered
// subscriber would pass those over. So it remembers its last few events of each aggregate, to tell a new event under an
// old number from a copy of the old one.

const maxRecent = 16

// recentEvents are in the order that they were handled. They are stored as big-endian numbers, one after another.
type recentEvents []recentEvent

type recentEvent struct {
	Number int64
	// Written is in microseconds since 1970, and Digest is the start of the body's SHA-256.
	Written int64
	Digest  [8]byte
}

func summarize(d *delivery) recentEvent {
	digest := sha256.Sum256(d.Body)
	return recentEvent{Number: d.number, Written: d.Time().UnixMicro(), Digest: [8]byte(digest[:8])}
}

func (r recentEvents) with(d *delivery) recentEvents {
	return append(r[max(len(r)+1-maxRecent, 0):], summarize(d))
}

// areReplacedBy reports that d is newer than all of them, and yet says something else under the number of one.
func (r recentEvents) areReplacedBy(d *delivery) bool {
	if len(r) == 0 || d.erased {
		return false
	}
	event, latest := summarize(d), r[len(r)-1]
	if event.Number > latest.Number || event.Written <= latest.Written {
		return false
	}
	for _, earlier := range slices.Backward(r) {
		if earlier.Number == event.Number {
			return earlier.Digest != event.Digest
		}
	}
	return false
}

// wereReplaced reports that the numbers have gone back at some point.
func (r recentEvents) wereReplaced() bool {
	for i := 1; i < len(r); i++ {
		if r[i].Number <= r[i-1].Number {
			return true
		}
	}
	return false
}

func (r recentEvents) encode() []byte {
	encoded, _ := binary.Append([]byte{}, binary.BigEndian, r) // its fields have fixed sizes
	return encoded
}

func decodeRecent(stored []byte) recentEvents {
	r := make(recentEvents, len(stored)/binary.Size(recentEvent{}))
	_, _ = binary.Decode(stored, binary.BigEndian, r) // it is long enough
	return r
}
