package jobdesk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/operations"
)

// PauseAction keeps a kind's jobs from starting, for one destination or for all.
func (d *Desk) PauseAction() operations.Action[opsapi.KindSelection] {
	return d.switchAction("pause", adminapi.JobPaused, func(isPaused bool) error {
		if isPaused {
			return errors.New("it is already paused")
		}
		return nil
	})
}

// ResumeAction ends such a pause.
func (d *Desk) ResumeAction() operations.Action[opsapi.KindSelection] {
	return d.switchAction("resume", "resumed", func(isPaused bool) error {
		if !isPaused {
			return errors.New("no operator has paused exactly this; a destination that is down resumes by itself")
		}
		return nil
	})
}

func isPaused(status adminapi.JobsStatus, item *opsapi.Item) bool {
	return slices.ContainsFunc(status.Pauses, func(p adminapi.Pause) bool { return p.Kind == item.Kind && p.Destination == item.Destination })
}

func (d *Desk) switchAction(verb, success string, allows func(isPaused bool) error) operations.Action[opsapi.KindSelection] {
	preview := func(ctx context.Context, p *operations.Plan, selection opsapi.KindSelection) error {
		s, err := d.Directory.SurveyOf(ctx, selection.Service)
		if err != nil {
			return err
		}
		var items []opsapi.Item
		for _, jobs := range d.Directory.CountJobs(ctx, s) {
			item, has := d.itemOf(ctx, jobs, selection)
			if item.Outcome = success; !has {
				continue
			}
			if why := allows(isPaused(jobs.JobsStatus, &item)); why != nil {
				item.Outcome, item.Note = opsapi.Refused, why.Error()
			}
			items = append(items, item)
		}
		if p.Unreachable = s.Unreachable; len(items) == 0 {
			return s.NotFound("No service has jobs of the kind %q.", selection.Kind)
		}
		return p.Add(ctx, items...)
	}
	do := func(ctx context.Context, b *operations.Batch, _ opsapi.KindSelection) error {
		return b.Ask(ctx, operations.Remote{
			Verb: verb, Success: success,
			Check: func(item *opsapi.Item) error {
				status, err := d.Directory.Named(item.Service).JobsStatus(ctx)
				if err != nil {
					return err
				}
				return allows(isPaused(status, item))
			},
			Act: func(item *opsapi.Item) error {
				pause := adminapi.Pause{Kind: item.Kind, Destination: item.Destination, By: b.By.Name, Reason: b.By.Why()}
				return d.Directory.Named(item.Service).SteerKind(ctx, verb, pause)
			},
		})
	}
	return operations.Action[opsapi.KindSelection]{Name: verb, NeedsReason: true, Lane: "jobs", Preview: preview, Do: do}
}

// itemOf spells the kind and the destination as the service does, and says how many jobs they have.
func (d *Desk) itemOf(ctx context.Context, jobs opsapi.Jobs, selection opsapi.KindSelection) (item opsapi.Item, has bool) {
	at := slices.IndexFunc(jobs.Kinds, func(k adminapi.JobKind) bool { return strings.EqualFold(k.Kind, strings.TrimSpace(selection.Kind)) })
	if at < 0 || !slices.Contains(d.Directory.Matching(selection.Service), d.Directory.Service(jobs.Service)) {
		return item, false
	}
	item = opsapi.Item{Service: jobs.Service, Kind: jobs.Kinds[at].Kind, Destination: strings.TrimSpace(selection.Destination)}
	if item.Destination != "" {
		filter := adminapi.JobFilter{Kind: item.Kind, Destination: item.Destination}
		if list, err := d.Directory.Named(jobs.Service).ListJobs(ctx, filter, "", 1); err == nil {
			for _, job := range list.Items {
				item.Destination = job.Destination
			}
			item.Note = fmt.Sprintf("this destination has %d such jobs now", list.Total)
		}
	}
	for _, pause := range jobs.Pauses {
		if pause.Kind == item.Kind && strings.EqualFold(pause.Destination, item.Destination) {
			item.Destination = pause.Destination
		}
	}
	item.ID = strings.TrimSpace(item.Kind + " " + item.Destination)
	return item, true
}
