package stuck

import (
	"context"
	"iter"
	"maps"
	"net/http"
	"slices"
	"strings"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/receipt"
	"example.com/orderflow/services/ops/internal/services"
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

	preview receipt.Preview[sighting]
	outcome opsapi.StuckOutcome
}

// sighting is stuck work as a preview showed it.
type sighting struct {
	ID       string `json:"id"`
	Attempts int32  `json:"attempts"`
}

func (t *task) run(ctx context.Context) (opsapi.StuckOutcome, error) {
	t.outcome = opsapi.StuckOutcome{DryRun: t.selection.DryRun, Counts: map[string]int{}, Items: []opsapi.StuckResult{}}
	t.preview = receipt.Preview[sighting]{
		Kind: receipt.Kind[[]sighting]("preview to " + t.action + " stuck work"),
		DB:   t.Directory.DB, Actor: t.by.Name, ID: t.selection.Preview, DryRun: t.selection.DryRun,
	}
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
	if nothingMatches && !t.selection.DryRun {
		return t.outcome, web.Refuse(http.StatusNotFound, "Nothing that is stuck matches, so nothing was done.")
	}
	t.outcome.Preview, err = t.preview.Save(ctx)
	return t.outcome, err
}

func (t *task) choose(ctx context.Context, s *services.Survey) (iter.Seq[stuckItem], error) {
	all := t.eachStuck(ctx, s, t.selection.StuckFilter, Cursor{})
	hasFilter := t.selection.All || t.selection.StuckFilter != opsapi.StuckFilter{}
	switch choice, err := t.preview.Choice(len(t.selection.IDs) > 0, hasFilter); choice {
	case receipt.ByFilter:
		return all, nil
	case receipt.ByIDs:
		return pickNamed(s, all, t.selection.IDs)
	case receipt.ByPreview:
		return t.pickPreviewed(ctx, all)
	default:
		return nil, err
	}
}

// pickNamed finds all the ids before anything is done to any.
func pickNamed(s *services.Survey, all iter.Seq[stuckItem], ids []string) (iter.Seq[stuckItem], error) {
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
		return nil, web.Refuse(http.StatusBadGateway, "No parked outbox row or job has the id %q. %s cannot be reached, so it may.",
			missing, s.Unreachable[0].Service)
	}
	return nil, web.Refuse(http.StatusNotFound, "No parked outbox row or job has the id %q.", missing)
}

// pickPreviewed finds what a preview showed, and refuses whatever of that has changed since.
func (t *task) pickPreviewed(ctx context.Context, all iter.Seq[stuckItem]) (iter.Seq[stuckItem], error) {
	previewed, err := t.preview.Load(ctx)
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
		t.preview.See(sighting{item.ID, item.Attempts})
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
	return t.by.Record(context.WithoutCancel(ctx), t.Directory.DB.Queries, t.action, "", done)
}

// resolveOne returns why it could not, or "".
func (t *task) resolveOne(ctx context.Context, item stuckItem) (why string) {
	if item.Orphaned && t.action == "retry" {
		return "it runs by itself once a replica knows its kind"
	}
	if t.selection.DryRun {
		return ""
	}
	done, err := t.Directory.Services[item.at.service].Resolve(ctx, item.Stuck, t.action)
	switch {
	case err != nil:
		return err.Error()
	case !done:
		return "it is no longer stuck"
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
