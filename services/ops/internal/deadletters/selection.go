package deadletters

import (
	"cmp"
	"context"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/operations"
	"example.com/orderflow/services/ops/internal/store"
)

const (
	selectBatch = 500
	shownError  = 300
)

// task is a replay or a discard of some letters, or the preview of one.
type task struct {
	*Store
	by            audit.Actor
	dryRun, force bool
	// resumed is set for a replay whose earlier attempt was cut off.
	resumed bool
	// items has each letter's, by its id.
	items map[int64]*opsapi.Item
}

// act is given letters of one queue, and notes what becomes of each.
type act func(context.Context, *task, []opsapi.Letter) error

// action takes a function that gets ready for a preview or a batch. success is the outcome of a letter that has been acted on.
func (l *Store) action(
	path endpoint.Path[opsapi.Selection], name, success string, prepare func(context.Context) (act, error),
) operations.Action[opsapi.Selection] {
	preview := func(ctx context.Context, p *operations.Plan, selection opsapi.Selection) error {
		act, err := prepare(ctx)
		if err != nil {
			return err
		}
		return l.eachSelected(ctx, selection, func(letters []opsapi.Letter) error {
			t := &task{Store: l, by: p.By, dryRun: true, force: selection.Force, items: map[int64]*opsapi.Item{}}
			items := make([]opsapi.Item, len(letters))
			for i, letter := range letters {
				items[i], t.items[letter.ID], p.UpTo = itemOf(letter), &items[i], max(p.UpTo, letter.ID)
			}
			if err := t.byQueue(ctx, letters, act); err != nil {
				return err
			}
			return p.Add(ctx, items...)
		})
	}
	do := func(ctx context.Context, b *operations.Batch, selection opsapi.Selection) error {
		act, err := prepare(ctx)
		if err != nil {
			return err
		}
		t := &task{Store: l, by: b.By, force: b.Force || selection.Force, resumed: b.Resumed && success == opsapi.Replayed, items: map[int64]*opsapi.Item{}}
		letters, err := t.asPreviewed(ctx, b, success)
		if err != nil {
			return err
		}
		return t.byQueue(ctx, letters, act)
	}
	return operations.Action[opsapi.Selection]{Path: path, Name: name, Preview: preview, Do: do}
}

func itemOf(letter opsapi.Letter) opsapi.Item {
	return opsapi.Item{
		ID: strconv.FormatInt(letter.ID, 10), AggregateID: letter.AggregateID, MessageID: letter.MessageID, Queue: letter.Queue,
		Kind: letter.Type, State: letter.State, Attempts: int64(letter.Arrivals), Error: text.Bounded(text.FirstLine(letter.Error), shownError),
	}
}

// eachSelected passes on the letters in batches, oldest first.
func (l *Store) eachSelected(ctx context.Context, selection opsapi.Selection, use func([]opsapi.Letter) error) error {
	hasFilter := selection.All || selection.Filter != opsapi.Filter{}
	if hasIDs := len(selection.IDs) > 0; hasIDs == hasFilter {
		return web.Refuse(http.StatusUnprocessableEntity, "Choose the letters either by their ids, or by filters or all.")
	}
	ids, err := l.selectedIDs(ctx, selection)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(ids))), selectBatch) {
		letters, err := Letters(l.db.GetLetters(ctx, batch))
		if err != nil {
			return err
		}
		if err := use(letters); err != nil {
			return err
		}
	}
	return nil
}

func (l *Store) selectedIDs(ctx context.Context, selection opsapi.Selection) (ids []int64, err error) {
	for _, id := range selection.IDs {
		found, err := l.named(ctx, id)
		if err != nil {
			return nil, err
		}
		ids = append(ids, letterIDs(found)...)
	}
	if len(selection.IDs) > 0 {
		return ids, nil
	}
	params, err := listParams(selection.Filter, opsapi.Parked)
	params.Before, params.MaxRows = cmp.Or(selection.UpTo, math.MaxInt64-1)+1, selectBatch
	for more := true; more && err == nil; {
		err = l.db.InTx(ctx, func(ctx context.Context, queries *store.Queries) error {
			letters, err := Letters(queries.ListLetters(ctx, params))
			if more = len(letters) > 0; more {
				ids, params.Before = append(ids, letterIDs(letters)...), letters[len(letters)-1].ID
			}
			return err
		})
	}
	return ids, err
}

// asPreviewed returns the batch's letters that have not changed since the preview, and settles the others.
func (t *task) asPreviewed(ctx context.Context, b *operations.Batch, success string) (same []opsapi.Letter, err error) {
	for _, item := range b.Items {
		id, _ := strconv.ParseInt(item.ID, 10, 64)
		if b.Begun(item) { // a letter's entry commits with its change
			item.Outcome = success
		} else {
			t.items[id] = item
		}
	}
	letters, err := Letters(t.db.GetLetters(ctx, slices.Collect(maps.Keys(t.items))))
	if err != nil {
		return nil, err
	}
	for id, item := range t.items {
		switch at := slices.IndexFunc(letters, func(letter opsapi.Letter) bool { return letter.ID == id }); {
		case at < 0:
			item.Outcome, item.Note = opsapi.Refused, ErrPruned.Error()
		case t.wasSentBeforeTheCut(letters[at]):
		case letters[at].State != item.State || int64(letters[at].Arrivals) != item.Attempts:
			t.refuseChanged(letters[at : at+1])
		}
	}
	return slices.DeleteFunc(letters, func(letter opsapi.Letter) bool { return t.items[letter.ID].Outcome != "" }), nil
}

func (t *task) byQueue(ctx context.Context, letters []opsapi.Letter, act act) error {
	groups := map[string][]opsapi.Letter{}
	for _, letter := range letters {
		groups[letter.Queue] = append(groups[letter.Queue], letter)
	}
	for _, queue := range slices.Sorted(maps.Keys(groups)) {
		if err := act(ctx, t, groups[queue]); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) note(outcome, note string, letters ...opsapi.Letter) {
	for _, letter := range letters {
		t.items[letter.ID].Outcome, t.items[letter.ID].Note = outcome, note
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
