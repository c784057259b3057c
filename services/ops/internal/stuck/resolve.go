package stuck

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/fleet"
	"example.com/orderflow/services/ops/internal/receipt"
	"example.com/orderflow/services/ops/internal/refusal"
)

// auditBatch is how many ids go in one entry of the audit log.
const auditBatch = 100

// Retry gives stuck work another go.
func (d *Desk) Retry(ctx context.Context, by audit.Actor, selection opsapi.StuckSelection) (opsapi.StuckOutcome, error) {
	return (&task{Desk: d, by: by, selection: selection, action: "retry", success: opsapi.Retried}).run(ctx)
}

// Discard gives stuck work up for good.
func (d *Desk) Discard(ctx context.Context, by audit.Actor, selection opsapi.StuckSelection) (opsapi.StuckOutcome, error) {
	return (&task{Desk: d, by: by, selection: selection, action: "discard", success: opsapi.Discarded}).run(ctx)
}

// task is one retry or discard, from its selection to its outcome.
type task struct {
	*Desk
	by              audit.Actor
	selection       opsapi.StuckSelection
	action, success string

	seen    []sighting
	outcome opsapi.StuckOutcome
}

// sighting is stuck work as a preview showed it.
type sighting struct {
	ID       string `json:"id"`
	Attempts int32  `json:"attempts"`
}

func (t *task) previews() receipt.Kind[[]sighting] {
	return receipt.Kind[[]sighting]("preview to " + t.action + " stuck work")
}

func (t *task) run(ctx context.Context) (opsapi.StuckOutcome, error) {
	t.outcome = opsapi.StuckOutcome{DryRun: t.selection.DryRun, Counts: map[string]int{}, Items: []opsapi.StuckResult{}}
	s, err := t.askable(ctx, t.selection.StuckFilter)
	if err != nil {
		return t.outcome, err
	}
	items, err := t.choose(ctx, s)
	if err != nil {
		return t.outcome, err
	}
	for batch := range chunks(items, auditBatch) {
		if err := t.resolve(ctx, batch); err != nil {
			return t.outcome, err
		}
	}

	if t.outcome.Unreachable = s.Unreachable; len(t.selection.IDs) > 0 {
		t.outcome.Unreachable = []opsapi.Unreachable{} // every id was found without them
	}
	nothingMatches := len(t.outcome.Counts) == 0 && len(s.Unreachable) == 0
	switch {
	case t.selection.DryRun && len(t.seen) > 0:
		t.outcome.Preview, err = t.previews().Save(ctx, t.Fleet.DB, t.by.Name, t.seen)
	case !t.selection.DryRun && nothingMatches:
		err = refusal.NotFound.Errorf("Nothing that is stuck matches, so nothing was done.")
	}
	return t.outcome, err
}

func (t *task) choose(ctx context.Context, s *fleet.Survey) (iter.Seq[stuckItem], error) {
	all := t.eachStuck(ctx, s, t.selection.StuckFilter, Cursor{})
	byIDs, byPreview := len(t.selection.IDs) > 0, t.selection.Preview != ""
	byFilter := t.selection.All || t.selection.StuckFilter != opsapi.StuckFilter{}
	switch {
	case byFilter && !byIDs && !byPreview:
		return all, nil
	case byIDs && !byFilter && !byPreview:
		return pickNamed(s, all, t.selection.IDs)
	case byPreview && !byIDs && !byFilter:
		return t.pickPreviewed(ctx, all)
	}
	return nil, refusal.Invalid.Errorf("Give ids, or else filters or all, or else a preview.")
}

// pickNamed finds all the ids before anything is done to any.
func pickNamed(s *fleet.Survey, all iter.Seq[stuckItem], ids []string) (iter.Seq[stuckItem], error) {
	wanted := map[string]bool{}
	for _, id := range ids {
		wanted[strings.ToLower(id)] = true
	}
	var picked []stuckItem
	for item := range all {
		if wanted[item.ID] {
			picked = append(picked, item)
			delete(wanted, item.ID)
		}
		if len(wanted) == 0 {
			return slices.Values(picked), nil
		}
	}
	missing := slices.Sorted(maps.Keys(wanted))[0]
	if len(s.Unreachable) > 0 {
		return nil, refusal.Unreachable.Errorf("No parked outbox row or job has the id %q. %s cannot be reached, so it may.",
			missing, s.Unreachable[0].Service)
	}
	return nil, refusal.NotFound.Errorf("No parked outbox row or job has the id %q.", missing)
}

// pickPreviewed finds what a preview showed, and refuses whatever of that has changed since.
func (t *task) pickPreviewed(ctx context.Context, all iter.Seq[stuckItem]) (iter.Seq[stuckItem], error) {
	previewed, err := t.previews().Load(ctx, t.Fleet.DB, t.by.Name, t.selection.Preview)
	if err != nil {
		return nil, err
	}
	now := map[sighting]stuckItem{}
	for item := range all {
		now[sighting{item.ID, item.Attempts}] = item
	}
	var picked []stuckItem
	for _, seen := range previewed {
		if item, same := now[seen]; same {
			picked = append(picked, item)
		} else {
			t.note(opsapi.Stuck{ID: seen.ID}, opsapi.Refused, "it is no longer stuck as it was previewed; its trace says why")
		}
	}
	return slices.Values(picked), nil
}

func (t *task) resolve(ctx context.Context, batch []stuckItem) error {
	var done []string
	for _, item := range batch {
		if t.selection.DryRun {
			t.seen = append(t.seen, sighting{item.ID, item.Attempts})
		}
		if why := t.resolveOne(ctx, item); why != "" {
			t.note(item.Stuck.Stuck, opsapi.Refused, why)
			continue
		}
		t.note(item.Stuck.Stuck, t.success, "")
		if !t.selection.DryRun {
			done = append(done, item.ID)
		}
	}
	// What has been done must be recorded even if the operator hangs up.
	return t.by.Record(context.WithoutCancel(ctx), t.Fleet.DB.Queries, t.action, "", done)
}

// resolveOne returns why it could not, or "".
func (t *task) resolveOne(ctx context.Context, item stuckItem) (why string) {
	if item.Orphaned && t.action == "retry" {
		return "it runs by itself once a replica knows its kind"
	}
	if t.selection.DryRun {
		return ""
	}
	done, err := t.Fleet.Services[item.at.service].Resolve(ctx, item.Stuck, t.action)
	switch {
	case err != nil:
		return err.Error()
	case !done:
		return "it is no longer stuck, or its service is of a release that cannot " + t.action
	}
	return ""
}

func (t *task) note(item opsapi.Stuck, outcome, note string) {
	t.outcome.Counts[outcome]++
	if opsapi.WorthListing(len(t.outcome.Items), outcome, t.outcome.Counts) {
		t.outcome.Items = append(t.outcome.Items, opsapi.StuckResult{Stuck: item, Outcome: outcome, Note: note})
	}
}

func chunks[T any](items iter.Seq[T], size int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		var chunk []T
		for item := range items {
			if chunk = append(chunk, item); len(chunk) == size {
				if !yield(chunk) {
					return
				}
				chunk = nil
			}
		}
		yield(chunk)
	}
}
