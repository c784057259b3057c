package held

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/operations"
	"example.com/orderflow/services/ops/internal/services"
)

const skipped = "skipped"

var errMovedOn = errors.New("it no longer waits for those numbers")

// SkipAction gives up on the events that aggregates wait for.
func (d *Desk) SkipAction() operations.Action[opsapi.Skip] {
	return operations.Action[opsapi.Skip]{Path: opsapi.SkipGaps.Where(), Name: "skip", NeedsReason: true, Lane: "gaps", Preview: d.previewSkip, Do: d.doSkip}
}

func (d *Desk) previewSkip(ctx context.Context, p *operations.Plan, request opsapi.Skip) error {
	gaps := slices.Clone(request.Gaps)
	if request.AggregateID != "" {
		gaps = append(gaps, request.Queue+"/"+request.AggregateID)
	}
	if len(gaps) == 0 {
		return web.Refuse(http.StatusUnprocessableEntity, "Choose at least one aggregate.")
	}
	s, err := d.Directory.Survey(ctx)
	if err != nil {
		return err
	}
	gaps = slices.Compact(slices.Sorted(slices.Values(gaps)))
	var missing []string
	for _, gap := range gaps {
		held, err := findGap(ctx, s, gap)
		if othersAreLeft := len(missing)+1 < len(gaps); web.HasStatus(err, http.StatusNotFound) && othersAreLeft {
			missing = append(missing, gap)
			continue
		}
		if err != nil {
			return err
		}
		// An item keeps the first number that is missing as its State, and the last as its Attempts.
		item := opsapi.Item{
			ID: held.AggregateID, AggregateID: held.AggregateID, Queue: held.Queue, Service: held.Service,
			State: strconv.FormatInt(held.WaitsFor, 10), Attempts: held.FirstHeld - 1, Outcome: skipped,
		}
		item.Note = numbers(skipOf(&item)) + " would never be handled"
		if held.WaitsFor == 1 {
			item.Note += ". That includes its first event, so a workflow which that starts would wait for it, and go to review after an hour"
		}
		if err := p.Add(ctx, item); err != nil {
			return err
		}
	}
	return p.Add(ctx, operations.Gone(missing)...)
}

func findGap(ctx context.Context, s *services.Survey, gap string) (opsapi.Held, error) {
	queue, aggregateID, _ := strings.Cut(gap, "/")
	q := s.Queue(strings.TrimSpace(queue))
	if q == nil || !q.Said.InOrder {
		return opsapi.Held{}, s.NotFound("No service that answers takes the queue %q in order.", queue)
	}
	for _, id := range text.Spellings(aggregateID) {
		page, err := q.Consumer.Held(ctx, q.Name, id, "", 1)
		if err != nil {
			return opsapi.Held{}, err
		}
		if len(page.Items) > 0 && page.Items[0].FirstHeld > page.Items[0].WaitsFor {
			page.Items[0].Queue = q.Name
			return opsapi.Held{Service: q.Service, Held: page.Items[0]}, nil
		}
	}
	return opsapi.Held{}, web.Refuse(http.StatusNotFound, "No event of %q waits for a missing one in %s.", aggregateID, q.Name)
}

func skipOf(item *opsapi.Item) adminapi.Skip {
	from, _ := strconv.ParseInt(item.State, 10, 64)
	return adminapi.Skip{Queue: item.Queue, AggregateID: item.AggregateID, From: from, Through: item.Attempts}
}

func numbers(skip adminapi.Skip) string {
	return fmt.Sprintf("numbers %d to %d", skip.From, skip.Through)
}

// doSkip takes one gap at a time, since each has its own numbers in the audit log.
func (d *Desk) doSkip(ctx context.Context, b *operations.Batch, request opsapi.Skip) error {
	for _, item := range b.Items {
		service, skip := d.Directory.Named(item.Service), skipOf(item)
		one := *b
		one.Items, one.By, item.Note = []*opsapi.Item{item}, b.By.Because("%s: %s", numbers(skip), b.By.Reason), numbers(skip)
		check := func(*opsapi.Item) error {
			page, err := service.Held(ctx, item.Queue, item.AggregateID, "", 1)
			if err == nil && (len(page.Items) == 0 || page.Items[0].WaitsFor != skip.From || page.Items[0].FirstHeld <= skip.Through) {
				return errMovedOn
			}
			if err == nil && request.AggregateID != "" {
				b.Result, err = json.Marshal(opsapi.Held{Service: item.Service, Held: page.Items[0]})
			}
			return err
		}
		act := func(*opsapi.Item) error {
			if done, err := service.Skip(ctx, skip); err != nil || done {
				return err
			}
			return errMovedOn
		}
		if err := one.Ask(ctx, operations.Remote{Verb: "skip", Success: skipped, Check: check, Act: act}); err != nil {
			return err
		}
	}
	return nil
}
