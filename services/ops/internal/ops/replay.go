package ops

import (
	"cmp"
	"context"
	"maps"
	"math"
	"net/http"
	"slices"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/store"
)

const (
	// selectBatch is small enough for half an empty classic queue to take it.
	selectBatch = 100
	shownItems  = 200
)

// Replay sends letters back to the queue each died in, under their own ids.
func (o *Ops) Replay(ctx context.Context, by Actor, selection opsapi.Selection) (opsapi.Outcome, error) {
	s, err := o.survey(ctx)
	if err != nil {
		return opsapi.Outcome{}, err
	}
	return o.eachBatch(ctx, selection, func(letters []opsapi.Letter, note noter) error {
		q := cmp.Or(s.queue(letters[0].Queue), &workQueue{Queue: store.Queue{Name: letters[0].Queue, InboxRetention: assumedRetention}})
		prospects, err := o.prospects(ctx, s, q, letters)
		if err != nil {
			return err
		}
		var handled, send []opsapi.Letter
		for _, letter := range letters {
			switch p := prospects[letter.ID]; {
			case p.handled:
				handled = append(handled, letter)
				note(letter, opsapi.AlreadyHandled, "nothing to send")
			case p.tooOld && !selection.Force:
				note(letter, opsapi.Refused, "too old for the inbox to recognize a duplicate; force it if it never took effect")
			case selection.DryRun:
				note(letter, opsapi.Replayed, p.caveat)
			default:
				send = append(send, letter)
			}
		}
		if selection.DryRun {
			return nil
		}
		if err := o.resolve(ctx, by, "replay", opsapi.Replayed, false, handled); err != nil {
			return err
		}
		// Sending opens an event for a letter's own queue. An unroutable letter has none, so name those it will reach.
		for _, letter := range send {
			if letter.Queue == "" {
				if err := o.queries.OpenLetter(ctx, store.OpenLetterParams{ID: letter.ID, Queues: prospects[letter.ID].lacking}); err != nil {
					return err
				}
			}
		}
		failures, err := o.putBack(ctx, by, "replay", q, send)
		for _, letter := range send {
			if failure := failures[letter.ID]; failure != nil {
				note(letter, opsapi.Refused, failure.Error())
			} else {
				note(letter, opsapi.Replayed, prospects[letter.ID].caveat)
			}
		}
		return err
	})
}

// Discard gives letters up. Healing leaves them alone from then on.
func (o *Ops) Discard(ctx context.Context, by Actor, selection opsapi.Selection) (opsapi.Outcome, error) {
	defer o.discarded.Notify()
	return o.eachBatch(ctx, selection, func(letters []opsapi.Letter, note noter) error {
		letters = slices.DeleteFunc(letters, func(letter opsapi.Letter) bool {
			if letter.State == opsapi.Replayed {
				note(letter, opsapi.Refused, "it has been replayed")
				return true
			}
			note(letter, opsapi.Discarded, "")
			return false
		})
		if selection.DryRun {
			return nil
		}
		return o.resolve(ctx, by, "discard", opsapi.Discarded, false, letters)
	})
}

// worthShowing keeps an outcome's list short, without hiding its refusals behind its successes.
func worthShowing(shown int, outcome string, counts map[string]int) bool {
	return shown < shownItems || outcome == opsapi.Refused && counts[outcome] <= shownItems
}

type noter func(letter opsapi.Letter, outcome, note string)

// eachBatch passes the selected letters to act, a few of one queue at a time.
func (o *Ops) eachBatch(ctx context.Context, selection opsapi.Selection, act func([]opsapi.Letter, noter) error) (opsapi.Outcome, error) {
	result := opsapi.Outcome{DryRun: selection.DryRun, Counts: map[string]int{}, Items: []opsapi.LetterOutcome{}}
	note := func(letter opsapi.Letter, outcome, note string) {
		result.Counts[outcome]++
		result.UpTo = max(result.UpTo, letter.ID)
		if worthShowing(len(result.Items), outcome, result.Counts) {
			result.Items = append(result.Items, opsapi.LetterOutcome{ID: letter.ID, MessageID: letter.MessageID, Queue: letter.Queue, Outcome: outcome, Note: note})
		}
	}
	byQueue := func(letters []opsapi.Letter) error {
		groups := map[string][]opsapi.Letter{}
		slices.SortFunc(letters, func(a, b opsapi.Letter) int { return cmp.Compare(a.ID, b.ID) })
		for _, letter := range slices.CompactFunc(letters, func(a, b opsapi.Letter) bool { return a.ID == b.ID }) {
			groups[letter.Queue] = append(groups[letter.Queue], letter)
		}
		for _, queue := range slices.Sorted(maps.Keys(groups)) {
			for batch := range slices.Chunk(groups[queue], selectBatch) {
				if err := act(batch, note); err != nil {
					return err
				}
			}
		}
		return nil
	}

	if filtered := selection.All || selection.Filter != (opsapi.Filter{}); filtered == (len(selection.IDs) > 0) {
		return result, web.Refuse(http.StatusUnprocessableEntity, "Give ids, or else filters or all.")
	}
	if len(selection.IDs) > 0 {
		var letters []opsapi.Letter
		for _, id := range selection.IDs {
			found, err := o.named(ctx, id)
			if err != nil {
				return result, err
			}
			letters = append(letters, found...)
		}
		err := byQueue(letters)
		return result, err
	}
	// Going down the ids meets each letter once, even one that fails again and is parked again meanwhile.
	for before := cmp.Or(selection.UpTo, math.MaxInt64-1) + 1; ; {
		letters, err := o.Letters(ctx, selection.Filter, opsapi.Parked, before, selectBatch)
		if err != nil || len(letters) == 0 {
			return result, err
		}
		before = letters[len(letters)-1].ID
		if err := byQueue(letters); err != nil {
			return result, err
		}
	}
}

// resolve changes the state of one queue's letters and writes the audit log, together.
func (o *Ops) resolve(ctx context.Context, by Actor, action, state string, sent bool, letters []opsapi.Letter) error {
	if len(letters) == 0 {
		return nil
	}
	params := store.ResolveParams{State: state, Actor: by.Name, Sent: sent}
	for _, letter := range letters {
		params.Ids, params.Arrivals = append(params.Ids, letter.ID), append(params.Arrivals, letter.Arrivals)
	}
	// What has been sent must be recorded even if the operator hangs up.
	return o.inTx(context.WithoutCancel(ctx), func(ctx context.Context, queries *store.Queries) error {
		if err := queries.Resolve(ctx, params); err != nil {
			return err
		}
		return by.record(ctx, queries, action, letters[0].Queue, messageIDs(letters))
	})
}

func messageIDs(letters []opsapi.Letter) []string {
	ids := make([]string, len(letters))
	for i, letter := range letters {
		ids[i] = letter.MessageID
	}
	return ids
}
