package deadletters

import (
	"context"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/operations"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

const (
	// tellEvery is how soon a subscriber that was away hears of a discard.
	tellEvery = 5 * time.Second
	tellBatch = 100
)

// DiscardAction gives letters up. Healing leaves them alone from then on.
func (l *Store) DiscardAction() operations.Action[opsapi.Selection] {
	action := l.action(opsapi.DiscardLetters.Where(), "discard", opsapi.Discarded, func(context.Context) (act, error) { return discard, nil })
	action.NeedsReason = true
	return action
}

func discard(ctx context.Context, t *task, letters []opsapi.Letter) error {
	resolved := func(letter opsapi.Letter) bool { return letter.State != opsapi.Parked }
	for _, letter := range letters {
		if resolved(letter) {
			t.note(opsapi.Refused, whatHappened(letter), letter)
		}
	}
	discarding := resolution{by: t.by, action: "discard", state: opsapi.Discarded}
	if err := t.resolve(ctx, discarding, slices.DeleteFunc(letters, resolved), opsapi.Discarded, ""); err != nil || t.dryRun {
		return err
	}
	t.Discarded.Notify()
	_, _ = t.tellSubscribers(ctx) // whoever misses it is told later
	return nil
}

// tellSubscribers copies discards to the inboxes, where they outlive ops's database.
func (l *Store) tellSubscribers(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, database.TurnTimeout)
	defer cancel()
	var s *services.Survey
	for after := int64(0); ; {
		letters, err := Letters(l.db.ListUntold(ctx, store.ListUntoldParams{After: after, MaxRows: tellBatch}))
		if err != nil || len(letters) == 0 {
			return false, err
		}
		if s == nil {
			if s, err = l.directory.Survey(ctx); err != nil {
				return false, err
			}
		}
		if err := l.tell(ctx, s, letters); err != nil {
			return false, err
		}
		after = letters[len(letters)-1].ID
	}
}

func (l *Store) tell(ctx context.Context, s *services.Survey, letters []opsapi.Letter) error {
	reached, err := l.destinations(ctx, s, letters)
	if err != nil {
		return err
	}
	missed := map[int64]bool{}
	for q, own := range byDestination(letters, reached) {
		if !tellOne(ctx, s, q, own) {
			for _, letter := range own {
				missed[letter.ID] = true
			}
		}
	}
	told := slices.DeleteFunc(letterIDs(letters), func(id int64) bool { return missed[id] })
	return l.db.MarkTold(ctx, told)
}

// tellOne reports whether that queue needs no more telling.
func tellOne(ctx context.Context, s *services.Survey, q *services.Queue, letters []opsapi.Letter) bool {
	if q.Consumer == nil || s.Missed(q.Service) {
		return len(s.Unreachable) == 0 // then nobody consumes it
	}
	discards := adminapi.Discards{Queue: q.Name}
	for _, letter := range letters {
		discards.Messages = append(discards.Messages, adminapi.Discard{
			MessageID: letter.MessageID, Type: letter.Type, AggregateID: letter.AggregateID, At: *letter.ResolvedAt, By: letter.ResolvedBy,
		})
	}
	err := services.Tell(ctx, q.Consumer, adminapi.NoteDiscards, discards)
	if err != nil {
		s.Miss(q.Service, err)
	}
	return err == nil
}
