package deadletters

import (
	"cmp"
	"context"
	"maps"
	"math"
	"net/http"
	"slices"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/receipt"
	"example.com/orderflow/services/ops/internal/store"
)

// selectBatch is small enough for half an empty classic queue to take it.
const selectBatch = 100

// sighting is a letter as a preview showed it.
type sighting struct {
	ID       int64  `json:"id"`
	State    string `json:"state"`
	Arrivals int32  `json:"arrivals"`
}

func sight(letter opsapi.Letter) sighting { return sighting{letter.ID, letter.State, letter.Arrivals} }

// task is one replay or discard, from its selection to its outcome.
type task struct {
	*Store
	by        audit.Actor
	selection opsapi.Selection
	preview   receipt.Preview[sighting]
	// act is given a few letters of one queue at a time, and notes what becomes of each.
	act func(context.Context, []opsapi.Letter) error

	outcome opsapi.Outcome
}

func (l *Store) newTask(by audit.Actor, action string, selection opsapi.Selection) *task {
	return &task{
		Store: l, by: by, selection: selection,
		preview: receipt.Preview[sighting]{
			Kind: receipt.Kind[[]sighting]("preview of a " + action),
			DB:   l.db, Actor: by.Name, ID: selection.Preview, DryRun: selection.DryRun,
		},
		outcome: opsapi.Outcome{DryRun: selection.DryRun, Counts: map[string]int{}, Items: []opsapi.LetterOutcome{}},
	}
}

func (t *task) run(ctx context.Context) (opsapi.Outcome, error) {
	hasFilter := t.selection.All || t.selection.Filter != opsapi.Filter{}
	choice, err := t.preview.Choice(len(t.selection.IDs) > 0, hasFilter)
	switch choice {
	case receipt.ByIDs:
		err = t.eachNamed(ctx)
	case receipt.ByFilter:
		err = t.eachMatching(ctx)
	case receipt.ByPreview:
		err = t.eachPreviewed(ctx)
	}
	if err != nil {
		return t.outcome, err
	}
	if nothingMatches := len(t.outcome.Counts) == 0; nothingMatches && !t.selection.DryRun {
		return t.outcome, web.Refuse(http.StatusNotFound, "No parked letter matches, so nothing was done.")
	}
	t.outcome.Preview, err = t.preview.Save(ctx)
	return t.outcome, err
}

func (t *task) eachNamed(ctx context.Context) error {
	var letters []opsapi.Letter
	for _, id := range t.selection.IDs {
		found, err := t.named(ctx, id)
		if err != nil {
			return err
		}
		letters = append(letters, found...)
	}
	return t.byQueue(ctx, letters)
}

// eachMatching goes down the ids, which meets each letter once, even one that is parked again meanwhile.
func (t *task) eachMatching(ctx context.Context) error {
	params, err := listParams(t.selection.Filter, opsapi.Parked)
	if err != nil {
		return err
	}
	params.Before, params.MaxRows = cmp.Or(t.selection.UpTo, math.MaxInt64-1)+1, selectBatch
	for {
		var letters []opsapi.Letter
		err := t.db.InTx(ctx, func(ctx context.Context, queries *store.Queries) (err error) {
			letters, err = Letters(queries.ListLetters(ctx, params))
			return err
		})
		if err != nil || len(letters) == 0 {
			return err
		}
		params.Before = letters[len(letters)-1].ID
		if err := t.byQueue(ctx, letters); err != nil {
			return err
		}
	}
}

// eachPreviewed acts on exactly the letters that a preview showed, and refuses those that have changed since.
func (t *task) eachPreviewed(ctx context.Context) error {
	previewed, err := t.preview.Load(ctx)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(previewed, selectBatch) {
		var ids []int64
		for _, seen := range batch {
			ids = append(ids, seen.ID)
		}
		letters, err := Letters(t.db.GetLetters(ctx, ids))
		if err != nil {
			return err
		}
		same, changed := compare(letters, batch)
		t.refuseChanged(changed)
		if err := t.byQueue(ctx, same); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) byQueue(ctx context.Context, letters []opsapi.Letter) error {
	groups := map[string][]opsapi.Letter{}
	slices.SortFunc(letters, func(a, b opsapi.Letter) int { return cmp.Compare(a.ID, b.ID) })
	for _, letter := range slices.CompactFunc(letters, func(a, b opsapi.Letter) bool { return a.ID == b.ID }) {
		groups[letter.Queue] = append(groups[letter.Queue], letter)
		t.preview.See(sight(letter))
	}
	for _, queue := range slices.Sorted(maps.Keys(groups)) {
		for batch := range slices.Chunk(groups[queue], selectBatch) {
			if err := t.act(ctx, batch); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *task) note(outcome, note string, letters ...opsapi.Letter) {
	for _, letter := range letters {
		t.outcome.Counts[outcome]++
		t.outcome.UpTo = max(t.outcome.UpTo, letter.ID)
		if opsapi.WorthListing(len(t.outcome.Items), outcome, t.outcome.Counts) {
			t.outcome.Items = append(t.outcome.Items, opsapi.LetterOutcome{
				ID: letter.ID, MessageID: letter.MessageID, Queue: letter.Queue, Outcome: outcome, Note: note,
			})
		}
	}
}

func (t *task) refuseChanged(letters []opsapi.Letter) {
	for _, letter := range letters {
		t.note(opsapi.Refused, whatHappened(letter), letter)
	}
}

func whatHappened(letter opsapi.Letter) string {
	if letter.State == opsapi.Parked {
		return "it has been dead-lettered again since it was looked at"
	}
	return "it was " + letter.State + " by " + letter.ResolvedBy + ": " + cmp.Or(letter.ResolvedWhy, "no reason given")
}
