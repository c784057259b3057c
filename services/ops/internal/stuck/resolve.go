package stuck

import (
	"context"
	"errors"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/operations"
	"example.com/orderflow/services/ops/internal/services"
)

var (
	errChanged  = errors.New("it is no longer stuck as it was previewed; its trace says why")
	errOrphaned = errors.New("it runs by itself once a replica knows its kind")
)

// remedy is a retry or a discard. routes is by the place of the work.
type remedy struct {
	*Desk
	verb, success string
	routes        map[string]route
}

type route = endpoint.Route[adminapi.ID, endpoint.None]

// RetryAction gives stuck work another go.
func (d *Desk) RetryAction() operations.Action[opsapi.StuckSelection] {
	r := remedy{d, "retry", opsapi.Retried, map[string]route{parkedRow: adminapi.RetryParked, stuckJob: adminapi.RetryJob}}
	return operations.Action[opsapi.StuckSelection]{Path: opsapi.RetryStuck.Where(), Name: "retry", Lane: "jobs", Preview: r.preview, Do: r.do}
}

// DiscardAction gives stuck work up for good.
func (d *Desk) DiscardAction() operations.Action[opsapi.StuckSelection] {
	r := remedy{d, "discard", opsapi.Discarded, map[string]route{parkedRow: adminapi.DiscardParked, stuckJob: adminapi.DiscardJob}}
	return operations.Action[opsapi.StuckSelection]{
		Path: opsapi.DiscardStuck.Where(), Name: "discard stuck work", NeedsReason: true, Lane: "jobs", Preview: r.preview, Do: r.do,
	}
}

func (r remedy) preview(ctx context.Context, p *operations.Plan, selection opsapi.StuckSelection) error {
	hasFilter := selection.All || selection.StuckFilter != opsapi.StuckFilter{}
	if hasIDs := len(selection.IDs) > 0; hasIDs == hasFilter {
		return web.Refuse(http.StatusUnprocessableEntity, "Choose the work either by its ids, or by filters or all.")
	}
	s, err := r.Directory.SurveyOf(ctx, selection.Service)
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	for _, id := range selection.IDs {
		wanted[strings.ToLower(strings.TrimSpace(id))] = true
	}
	var items []opsapi.Item
	for _, work := range r.readAll(ctx, s, selection.StuckFilter) {
		if hasFilter || wanted[work.ID] {
			items = append(items, r.itemOf(work))
			delete(wanted, work.ID)
		}
	}
	missing := slices.Sorted(maps.Keys(wanted))
	if hasFilter || missing != nil {
		p.Unreachable = s.Unreachable
	}
	if items == nil && missing != nil {
		return s.NotFound("No parked outbox row or job has the id %q.", missing[0])
	}
	return p.Add(ctx, append(items, operations.Gone(missing)...)...)
}

func (r remedy) readAll(ctx context.Context, s *services.Survey, filter opsapi.StuckFilter) (all []found) {
	for _, service := range r.Directory.Matching(filter.Service) {
		for _, place := range []string{parkedRow, stuckJob} {
			if s.Missed(service.Name) {
				break
			}
			items, err := read(ctx, service, place, "", filter, math.MaxInt)
			if all = append(all, items...); err != nil {
				s.Miss(service.Name, err)
			}
		}
	}
	return all
}

func (r remedy) itemOf(work found) opsapi.Item {
	item := opsapi.Item{
		ID: work.ID, AggregateID: work.AggregateID, Service: work.Service, Kind: work.Kind, State: work.place,
		Attempts: int64(work.Attempts), Error: work.Error, Unknown: work.Unknown, Outcome: r.success,
	}
	if work.orphaned && r.success == opsapi.Retried {
		item.Outcome, item.Note = opsapi.Refused, errOrphaned.Error()
	}
	return item
}

func (r remedy) do(ctx context.Context, b *operations.Batch, _ opsapi.StuckSelection) error {
	return b.Ask(ctx, operations.Remote{
		Verb: r.verb, Success: r.success,
		Check: func(item *opsapi.Item) error { return r.check(ctx, item) },
		Act: func(item *opsapi.Item) error {
			return services.Tell(ctx, r.Directory.Named(item.Service), r.routes[item.State], adminapi.ID{ID: item.ID})
		},
	})
}

func (r remedy) check(ctx context.Context, item *opsapi.Item) error {
	service := r.Directory.Named(item.Service)
	if item.State == parkedRow {
		rows, err := services.Ask(ctx, service, adminapi.FindOutbox, adminapi.ID{ID: item.ID})
		isSame := func(row adminapi.OutboxRow) bool {
			return row.MessageID == item.ID && row.ParkedAt != nil && int64(row.Attempts) == item.Attempts
		}
		if err == nil && !slices.ContainsFunc(rows, isSame) {
			return errChanged
		}
		return err
	}
	job, err := service.FindJob(ctx, item.ID)
	item.Destination = job.Destination
	switch isStuck := job.State == adminapi.JobParked || job.PutOff || job.Orphaned; {
	case err != nil:
		return err
	case !isStuck || int64(job.Attempts) != item.Attempts:
		return errChanged
	case job.Orphaned && r.success == opsapi.Retried:
		return errOrphaned
	}
	return nil
}
