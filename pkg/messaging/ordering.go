package messaging

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/pkg/messaging/internal/store"
)

// Strict order is a count for each aggregate, in the subscriber's database. An event whose number is the next
// is handled. An early one is stored and acked, so that it spends no attempt and no other aggregate waits.
// A failing one never moves the count, so its successors are held too. held.go brings them back.

// ordering is what an ordered subscriber adds.
type ordering struct {
	start store.BeginOrderRow
	// history is Options.History, and retention is the inbox's.
	history   bool
	retention time.Duration
	// turnCame is called after a commit that may have made held events due.
	turnCame func()
}

// sequence is where one aggregate stands.
type sequence struct {
	handled, highestHeld int64
	recent               recentEvents
}

const numberRepeated = "its number was already handled or skipped"

// lineUp decides which of the batch's messages have their turn, and holds or passes over the others.
func (o *ordering) lineUp(ctx context.Context, tx *inboxTx, batch []*delivery) error {
	sequences, err := lockSequences(ctx, tx, o.followed(batch))
	if err != nil {
		return fmt.Errorf("lock sequences: %w", err)
	}

	var leaving []string
	for _, d := range byNumber(batch) {
		s := sequences[d.aggregateID]
		if s != nil && d.fate != fateDuplicate && d.number > s.handled+1 {
			if err := o.catchUp(ctx, tx, s, d, batch); err != nil {
				return err
			}
		}
		switch {
		case d.fate == fateDuplicate:
		case s == nil:
			d.passOver("its aggregate began before this queue subscribed")
		case d.number == s.handled+1, s.recent.areReplacedBy(d):
			s.handled, s.recent = d.number, s.recent.with(d)
		case d.number <= s.handled && o.wasUnderWay(d): // later ones overtook it before there was any order
			s.handled++
		case d.number <= s.handled:
			d.passOver(numberRepeated)
		default:
			d.fate, s.highestHeld = fateHeld, max(s.highestHeld, d.number)
			if err := hold(ctx, tx, d); err != nil {
				return err
			}
			continue
		}
		mayBeHeld := s == nil || s.highestHeld > 0
		if mayBeHeld {
			leaving = append(leaving, d.ID)
		}
	}
	if len(leaving) > 0 {
		tx.NewHandle().OnCommit(o.turnCame)
		if err := tx.queries.Unhold(ctx, store.UnholdParams{Queue: tx.queue, MessageIds: leaving}); err != nil {
			return err
		}
	}
	return saveSequences(ctx, tx, sequences)
}

// wasUnderWay reports that the aggregate began while the queue was being consumed without order.
func (o *ordering) wasUnderWay(d *delivery) bool {
	return o.start.WasUnordered && d.began.Before(o.start.OrderedSince)
}

// catchUp counts, for an event that seems early, those of its aggregate that were handled without order. If the inbox
// cannot have them all, the count starts from this event.
func (o *ordering) catchUp(ctx context.Context, tx *inboxTx, s *sequence, d *delivery, batch []*delivery) error {
	beforeTheQueue := d.began.Before(o.start.Since) && !o.history
	beyondTheInbox := !d.began.IsZero() && (beforeTheQueue || time.Since(d.began) > o.retention)
	if o.wasUnderWay(d) && s.handled == 0 && beyondTheInbox {
		s.handled = d.number - 1
		return nil
	}
	params := store.CountProcessedParams{Queue: tx.queue, AggregateID: d.aggregateID, Repeated: numberRepeated}
	for _, claimed := range batch {
		if claimed.fate != fateDuplicate {
			params.Undecided = append(params.Undecided, claimed.ID)
		}
	}
	processed, err := tx.queries.CountProcessed(ctx, params)
	if countsLostEvents := s.recent.wereReplaced(); !countsLostEvents {
		s.handled = max(s.handled, min(processed, d.number-1))
	}
	return err
}

// followed lists the batch's aggregates in order, without those that began before the subscription: their
// first events never came, so they would be waited for for ever.
func (o *ordering) followed(batch []*delivery) (aggregates []string) {
	for _, d := range batch {
		tooOld := !d.began.IsZero() && d.began.Before(o.start.Since)
		if !tooOld || o.history || o.start.WasUnordered {
			aggregates = append(aggregates, d.aggregateID)
		}
	}
	slices.Sort(aggregates)
	return slices.Compact(aggregates)
}

func byNumber(batch []*delivery) []*delivery {
	return slices.SortedStableFunc(slices.Values(batch), func(a, b *delivery) int { return cmp.Compare(a.number, b.number) })
}

func lockSequences(ctx context.Context, tx *inboxTx, aggregates []string) (map[string]*sequence, error) {
	rows, err := tx.queries.LockSequences(ctx, store.LockSequencesParams{Queue: tx.queue, AggregateIds: aggregates})
	sequences := make(map[string]*sequence, len(rows))
	for _, row := range rows {
		sequences[row.AggregateID] = &sequence{handled: row.Handled, highestHeld: row.HighestHeld, recent: decodeRecent(row.Recent)}
	}
	return sequences, err
}

func saveSequences(ctx context.Context, tx *inboxTx, sequences map[string]*sequence) error {
	params := store.SaveSequencesParams{Queue: tx.queue}
	for aggregate, s := range sequences {
		params.AggregateIds = append(params.AggregateIds, aggregate)
		params.Handled = append(params.Handled, s.handled)
		params.HighestHeld = append(params.HighestHeld, s.highestHeld)
		params.Recent = append(params.Recent, s.recent.encode())
	}
	return tx.queries.SaveSequences(ctx, params)
}

func hold(ctx context.Context, tx *inboxTx, d *delivery) error {
	return tx.queries.Hold(ctx, store.HoldParams{
		Queue:         tx.queue,
		MessageID:     d.ID,
		AggregateID:   d.aggregateID,
		Number:        d.number,
		Type:          d.Type,
		CorrelationID: d.Correlation(),
		Headers:       lineage.EncodeHeaders(d.Headers),
		Body:          append([]byte{}, d.Body...), // never nil
	})
}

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
