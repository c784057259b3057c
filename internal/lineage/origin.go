package lineage

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/google/uuid"
)

// Work can be made again: a database that is restored from a backup handles the same messages, and takes the same steps,
// a second time. Its jobs and events then need the ids that they had before, or nobody else could tell them for repeats.

const (
	// Both versions begin with a time. Only the library makes version 8, so a job with such an id is the only one ever to have it.
	eventVersion, jobVersion = 7, 8
	// maxRemembered bounds an Origin that is stored.
	maxRemembered = 256
)

// Origin is what caused some work: a message, a job, or a workflow. An id follows from the origin, from what is made, and
// from how many just like it the origin has made before. A nil Origin gives ids at random.
type Origin struct {
	Seed uuid.UUID      `json:"seed"`
	Made map[string]int `json:"made,omitempty"`
}

// OriginAt returns the origin that the names stand for. Its ids sort by the time.
func OriginAt(at time.Time, names ...string) *Origin {
	var begins uuid.UUID
	binary.BigEndian.PutUint64(begins[:], uint64(max(at.UnixMilli(), 0))<<16)
	return &Origin{Seed: derive(begins, jobVersion, fmt.Sprintf("%q", names))}
}

// OriginOfMessage returns the origin of what a queue's handler does with a message.
func OriginOfMessage(queue, id string, written time.Time) *Origin {
	if parsed, err := uuid.Parse(id); err == nil {
		return &Origin{Seed: derive(parsed, jobVersion, queue)}
	}
	return OriginAt(written, queue, id) // another client may use such an id again, once inboxes have forgotten it
}

// OriginOfJob is nil for a job whose id its user chose, since that id may be used again.
func OriginOfJob(id uuid.UUID) *Origin {
	if id.Version() != jobVersion {
		return nil
	}
	return &Origin{Seed: id}
}

// EventID returns the id of the next event with this body, of which names say the rest.
func (o *Origin) EventID(body []byte, names ...string) uuid.UUID {
	return o.next(eventVersion, body, names)
}

// JobID is EventID for a job.
func (o *Origin) JobID(args []byte, names ...string) uuid.UUID {
	return o.next(jobVersion, args, names)
}

func (o *Origin) next(version byte, body []byte, names []string) uuid.UUID {
	if o == nil {
		return withVersion(uuid.Must(uuid.NewV7()), version)
	}
	if o.Made == nil {
		o.Made = map[string]int{}
	}
	what := digest(version, body, names)
	o.Made[what]++
	return derive(o.Seed, version, fmt.Sprint(what, " ", o.Made[what]))
}

// Trim starts afresh, from a seed that follows from this one, once the origin remembers too much to be stored.
func (o *Origin) Trim() {
	if len(o.Made) > maxRemembered {
		o.Seed, o.Made = derive(o.Seed, jobVersion, "afresh"), nil
	}
}

// digest leaves out the times in a JSON document, because the clock has moved on when work is made again.
func digest(version byte, body []byte, names []string) string {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%d %q", version, names)
	for part := range bytes.SplitAfterSeq(body, []byte(`"`)) {
		if !isTime(bytes.TrimSuffix(part, []byte(`"`))) {
			hash.Write(part)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

func isTime(text []byte) bool {
	const dateLength = len(time.DateOnly)
	return len(text) > dateLength && text[dateLength] == 'T' && new(time.Time).UnmarshalText(text) == nil
}

// derive keeps the time with which the parent begins, so that new rows stay close together in an index.
func derive(parent uuid.UUID, version byte, name string) uuid.UUID {
	const timeBytes = 6
	hash := sha256.Sum256(append(parent[:], name...))
	copy(parent[timeBytes:], hash[:])
	return withVersion(parent, version)
}

func withVersion(id uuid.UUID, version byte) uuid.UUID {
	id[6], id[8] = id[6]&0x0f|version<<4, id[8]&0x3f|0x80
	return id
}
