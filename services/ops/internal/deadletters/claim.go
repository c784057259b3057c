package deadletters

import (
	"context"
	"slices"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/store"
)

// sighting is a letter as it was seen.
type sighting struct {
	id       int64
	state    string
	arrivals int32
}

func sight(letter opsapi.Letter) sighting { return sighting{letter.ID, letter.State, letter.Arrivals} }

// claim locks letters, and passes those that are still as they were seen to act. It returns the others as they are
// now. So of two operators, on any replicas, one gets each letter and the other learns who did.
func (l *Store) claim(
	ctx context.Context, seen []opsapi.Letter, act func(context.Context, *store.Queries, []opsapi.Letter) error,
) (changed []opsapi.Letter, err error) {
	if len(seen) == 0 {
		return nil, nil
	}
	sightings := make([]sighting, len(seen))
	for i, letter := range seen {
		sightings[i] = sight(letter)
	}
	// What has been sent must be recorded even if ops is stopping.
	err = l.db.InTx(context.WithoutCancel(ctx), func(ctx context.Context, queries *store.Queries) error {
		if err := queries.LockLetters(ctx, letterIDs(seen)); err != nil {
			return err
		}
		now, err := Letters(queries.GetLetters(ctx, letterIDs(seen)))
		if err != nil {
			return err
		}
		var same []opsapi.Letter
		if same, changed = compare(now, sightings); len(same) == 0 {
			return nil
		}
		return act(ctx, queries, same)
	})
	return changed, err
}

func compare(now []opsapi.Letter, seen []sighting) (same, changed []opsapi.Letter) {
	for _, letter := range now {
		if slices.Contains(seen, sight(letter)) {
			same = append(same, letter)
		} else {
			changed = append(changed, letter)
		}
	}
	return same, changed
}

// resolution is a change to letters' state, and its entry in the audit log.
type resolution struct {
	by            audit.Actor
	action, state string
	// sent means that a copy has gone to the queue.
	sent bool
}

// write takes claimed letters of one queue.
func (r resolution) write(ctx context.Context, queries *store.Queries, letters []opsapi.Letter) error {
	if len(letters) == 0 {
		return nil
	}
	params := store.ResolveParams{Ids: letterIDs(letters), State: r.state, Actor: r.by.Name, Why: r.by.Why(), Sent: r.sent}
	if err := queries.Resolve(ctx, params); err != nil {
		return err
	}
	_, err := r.by.RecordLetters(ctx, queries, r.action, letters...)
	return err
}

// resolve changes letters for which nothing needs to be sent, and notes the outcome.
func (t *task) resolve(ctx context.Context, r resolution, letters []opsapi.Letter, outcome, note string) error {
	if t.dryRun {
		t.note(outcome, note, letters...)
		return nil
	}
	var mine []opsapi.Letter
	changed, err := t.claim(ctx, letters, func(ctx context.Context, queries *store.Queries, claimed []opsapi.Letter) error {
		mine = claimed
		return r.write(ctx, queries, claimed)
	})
	if err != nil {
		return err
	}
	t.note(outcome, note, mine...)
	t.refuseChanged(changed)
	return nil
}
