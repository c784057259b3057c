package stuck

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/operations"
	"example.com/orderflow/services/ops/internal/services"
)

var (
	errChanged  = errors.New("it is no longer stuck as it was previewed; its trace says why")
	errOrphaned = errors.New("it runs by itself once a replica knows its kind")
)

// RetryAction gives stuck work another go.
func (d *Desk) RetryAction() operations.Action[opsapi.StuckSelection] {
	return d.action("retry", "retry", opsapi.Retried)
}

// DiscardAction gives stuck work up for good.
func (d *Desk) DiscardAction() operations.Action[opsapi.StuckSelection] {
	discard := d.action("discard stuck work", "discard", opsapi.Discarded)
	discard.NeedsReason = true
	return discard
}

func (d *Desk) action(name, verb, success string) operations.Action[opsapi.StuckSelection] {
	preview := func(ctx context.Context, p *operations.Plan, selection opsapi.StuckSelection) error {
		chosen, unreachable, err := d.choose(ctx, selection)
		if p.Unreachable = unreachable; err != nil {
			return err
		}
		items := make([]opsapi.Item, len(chosen))
		for i, stuck := range chosen {
			if items[i] = itemOf(stuck.Stuck, success); stuck.Orphaned && verb == "retry" {
				items[i].Outcome, items[i].Note = opsapi.Refused, errOrphaned.Error()
			}
		}
		return p.Add(ctx, items...)
	}
	do := func(ctx context.Context, b *operations.Batch, _ opsapi.StuckSelection) error {
		return b.Ask(ctx, operations.Remote{
			Verb: verb, Success: success,
			Check: func(item *opsapi.Item) error { return d.check(ctx, item, verb) },
			Act: func(item *opsapi.Item) error {
				return d.Directory.Named(item.Service).Resolve(ctx, sourceOf(item), item.ID, verb)
			},
		})
	}
	return operations.Action[opsapi.StuckSelection]{Name: name, Lane: "jobs", Preview: preview, Do: do}
}

// An item's State says where its service keeps it.
const parkedRow, stuckJob = "parked row", "stuck job"

func itemOf(stuck services.Stuck, outcome string) opsapi.Item {
	item := opsapi.Item{
		ID: stuck.ID, AggregateID: stuck.AggregateID, Service: stuck.Service, Kind: stuck.Kind, State: stuckJob,
		Attempts: int64(stuck.Attempts), Error: stuck.Error, Unknown: stuck.Unknown, Outcome: outcome,
	}
	if stuck.Source == services.Outbox {
		item.State = parkedRow
	}
	return item
}

func sourceOf(item *opsapi.Item) services.Source {
	if item.State == parkedRow {
		return services.Outbox
	}
	return services.Jobs
}

func (d *Desk) check(ctx context.Context, item *opsapi.Item, verb string) error {
	service := d.Directory.Named(item.Service)
	if sourceOf(item) == services.Outbox {
		rows, err := service.FindOutbox(ctx, item.ID)
		isSame := func(row adminapi.OutboxRow) bool {
			return row.MessageID == item.ID && row.ParkedAt != nil && int64(row.Attempts) == item.Attempts
		}
		if err == nil && !slices.ContainsFunc(rows, isSame) {
			return errChanged
		}
		return err
	}
	job, err := service.FindJob(ctx, item.ID)
	switch isStuck := job.State == adminapi.JobParked || job.PutOff || job.Orphaned; {
	case err != nil:
		return err
	case !isStuck || int64(job.Attempts) != item.Attempts:
		return errChanged
	case job.Orphaned && verb == "retry":
		return errOrphaned
	}
	return nil
}

func (d *Desk) choose(ctx context.Context, selection opsapi.StuckSelection) (chosen []stuckItem, unreachable []opsapi.Unreachable, err error) {
	hasFilter := selection.All || selection.StuckFilter != opsapi.StuckFilter{}
	if hasIDs := len(selection.IDs) > 0; hasIDs == hasFilter {
		return nil, nil, web.Refuse(http.StatusUnprocessableEntity, "Choose the work either by its ids, or by filters or all.")
	}
	s, err := d.Directory.SurveyOf(ctx, selection.Service)
	if err != nil {
		return nil, nil, err
	}
	all := d.eachStuck(ctx, s, selection.StuckFilter, Cursor{})
	if hasFilter {
		chosen = slices.Collect(all)
		return chosen, s.Unreachable, nil
	}

	wanted := map[string]bool{}
	for _, id := range selection.IDs {
		wanted[strings.ToLower(strings.TrimSpace(id))] = true
	}
	for item := range all {
		if wanted[item.ID] {
			chosen = append(chosen, item)
			delete(wanted, item.ID)
		}
		if len(wanted) == 0 {
			return chosen, nil, nil
		}
	}
	return nil, nil, s.NotFound("No parked outbox row or job has the id %q.", slices.Sorted(maps.Keys(wanted))[0])
}
