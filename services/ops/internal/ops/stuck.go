package ops

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/fleet"
)

// StuckCursor is a place in the list of all stuck work, which goes through the services' sources in turn.
type StuckCursor struct {
	service int
	source  fleet.Source
	within  string
}

func (c StuckCursor) String() string { return fmt.Sprintf("%d.%d.%s", c.service, c.source, c.within) }

// ParseStuckCursor undoes String.
func ParseStuckCursor(written string) (StuckCursor, error) {
	service, rest, _ := strings.Cut(written, ".")
	source, within, _ := strings.Cut(rest, ".")
	serviceAt, err1 := strconv.ParseUint(service, 10, 16)
	sourceAt, err2 := strconv.ParseUint(source, 10, 8)
	return StuckCursor{int(serviceAt), fleet.Source(sourceAt), within}, cmp.Or(err1, err2)
}

// stuckItem is stuck work, and where it was found.
type stuckItem struct {
	fleet.Stuck
	at StuckCursor
}

// eachStuck yields what matches, from the cursor on. It notes in s the services that cannot be asked.
func (o *Ops) eachStuck(ctx context.Context, s *survey, filter opsapi.StuckFilter, from StuckCursor) iter.Seq[stuckItem] {
	return func(yield func(stuckItem) bool) {
		for i, service := range o.services {
			if i < from.service || filter.Service != "" && filter.Service != service.Name {
				continue
			}
			for _, source := range fleet.Sources() {
				at := StuckCursor{service: i, source: source}
				if i == from.service && source == from.source {
					at = from
				}
				alreadyListed := i == from.service && source < from.source
				if !alreadyListed && !s.missed(service.Name) && !o.readSource(ctx, s, filter, at, yield) {
					return
				}
			}
		}
	}
}

func (o *Ops) readSource(ctx context.Context, s *survey, filter opsapi.StuckFilter, at StuckCursor, yield func(stuckItem) bool) (goOn bool) {
	service := o.services[at.service]
	for {
		batch, err := service.ListStuck(ctx, at.source, at.within)
		if err != nil {
			s.miss(service.Name, err)
		}
		if len(batch) == 0 {
			return true
		}
		for _, item := range batch {
			at.within = item.Cursor
			matches := cmp.Or(filter.Kind, item.Kind) == item.Kind && strings.Contains(item.Error, filter.Error)
			if matches && !yield(stuckItem{item, at}) {
				return false
			}
		}
	}
}

// askable surveys the services. That shows one whose admin API is off, which would otherwise pass for having
// nothing stuck.
func (o *Ops) askable(ctx context.Context, filter opsapi.StuckFilter) (*survey, error) {
	named := func(s *fleet.Service) bool { return s.Name == filter.Service }
	if filter.Service != "" && !slices.ContainsFunc(o.services, named) {
		return nil, web.Refuse(http.StatusBadRequest, "OPS_SERVICES has no service %q.", filter.Service)
	}
	s, err := o.survey(ctx)
	if err == nil && filter.Service != "" {
		s.unreachable = slices.DeleteFunc(s.unreachable, func(u opsapi.Unreachable) bool { return u.Service != filter.Service })
	}
	return s, err
}

// Stuck lists a page of the work that waits for a person.
func (o *Ops) Stuck(ctx context.Context, filter opsapi.StuckFilter, paging web.Paging[StuckCursor]) (opsapi.StuckList, error) {
	s, err := o.askable(ctx, filter)
	if err != nil {
		return opsapi.StuckList{}, err
	}
	var found []stuckItem
	for item := range o.eachStuck(ctx, s, filter, paging.Cursor) {
		if found = append(found, item); len(found) > paging.Limit {
			break
		}
	}
	page := web.NewPage(paging, found, func(item stuckItem) (opsapi.Stuck, StuckCursor) { return item.Stuck.Stuck, item.at })
	return opsapi.StuckList{
		Items: page.Items, NextCursor: page.NextCursor, Truncated: page.NextCursor != nil, Unreachable: s.unreachable,
	}, nil
}

// RetryStuck gives stuck work another go.
func (o *Ops) RetryStuck(ctx context.Context, by Actor, selection opsapi.StuckSelection) (opsapi.StuckOutcome, error) {
	return o.resolveStuck(ctx, by, selection, "retry", opsapi.Retried)
}

// DiscardStuck gives stuck work up for good.
func (o *Ops) DiscardStuck(ctx context.Context, by Actor, selection opsapi.StuckSelection) (opsapi.StuckOutcome, error) {
	return o.resolveStuck(ctx, by, selection, "discard", opsapi.Discarded)
}

func (o *Ops) resolveStuck(
	ctx context.Context, by Actor, selection opsapi.StuckSelection, action, success string,
) (opsapi.StuckOutcome, error) {
	result := opsapi.StuckOutcome{DryRun: selection.DryRun, Counts: map[string]int{}, Items: []opsapi.StuckResult{}}
	filtered := selection.All || selection.StuckFilter != (opsapi.StuckFilter{})
	if filtered == (len(selection.IDs) > 0) {
		return result, web.Refuse(http.StatusUnprocessableEntity, "Give ids, or else filters or all.")
	}
	s, err := o.askable(ctx, selection.StuckFilter)
	if err != nil {
		return result, err
	}
	items := o.eachStuck(ctx, s, selection.StuckFilter, StuckCursor{})
	if !filtered {
		if items, err = pickStuck(s, items, selection.IDs); err != nil {
			return result, err
		}
	}

	for batch := range chunks(items, selectBatch) {
		var done []string
		for _, item := range batch {
			outcome := opsapi.StuckResult{Stuck: item.Stuck.Stuck, Outcome: success}
			if outcome.Note = o.resolveOne(ctx, item, action, selection.DryRun); outcome.Note != "" {
				outcome.Outcome = opsapi.Refused
			} else if !selection.DryRun {
				done = append(done, item.ID)
			}
			result.Counts[outcome.Outcome]++
			if worthShowing(len(result.Items), outcome.Outcome, result.Counts) {
				result.Items = append(result.Items, outcome)
			}
		}
		// What has been done must be recorded even if the operator hangs up.
		if err := by.record(context.WithoutCancel(ctx), o.queries, action, "", done); err != nil {
			return result, err
		}
	}
	if result.Unreachable = s.unreachable; !filtered {
		result.Unreachable = []opsapi.Unreachable{} // every id was found without them
	}
	return result, nil
}

// resolveOne returns why it could not, or "".
func (o *Ops) resolveOne(ctx context.Context, item stuckItem, action string, dryRun bool) (refusal string) {
	if item.Orphaned && action == "retry" {
		return "it runs by itself once a replica knows its kind"
	}
	if dryRun {
		return ""
	}
	done, err := o.services[item.at.service].Resolve(ctx, item.Stuck, action)
	switch {
	case err != nil:
		return err.Error()
	case !done:
		return "it is no longer stuck, or its service is of a release that cannot " + action
	}
	return ""
}

// pickStuck finds all the ids before anything is done to any.
func pickStuck(s *survey, all iter.Seq[stuckItem], ids []string) (iter.Seq[stuckItem], error) {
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
	problem := web.Refuse(http.StatusNotFound, "No parked outbox row or job has the id %q.", missing)
	for _, u := range s.unreachable {
		problem = web.Refuse(http.StatusBadGateway, "%s %s cannot be reached, so it may.", problem.Detail, u.Service)
	}
	return nil, problem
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
