package jobdesk

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/operations"
	"example.com/orderflow/services/ops/internal/services"
)

// RunNowAction makes jobs due. A parked one gets its attempts and its time afresh.
func (d *Desk) RunNowAction() operations.Action[opsapi.JobSelection] {
	return d.action("run-now", "made due", adminapi.JobWaiting, adminapi.JobPaused, adminapi.JobParked)
}

// CancelAction ends jobs that are not running.
func (d *Desk) CancelAction() operations.Action[opsapi.JobSelection] {
	return d.action("cancel", adminapi.JobCancelled, adminapi.JobWaiting, adminapi.JobPaused, adminapi.JobParked)
}

// AbortAction stops jobs that are running, and parks them.
func (d *Desk) AbortAction() operations.Action[opsapi.JobSelection] {
	return d.action("abort", "aborted", adminapi.JobRunning)
}

func (d *Desk) action(verb, success string, from ...string) operations.Action[opsapi.JobSelection] {
	allows := func(job adminapi.Job) error {
		if job.ID == "" {
			return errors.New("its service no longer has it")
		}
		if !slices.Contains(from, job.State) {
			return fmt.Errorf("it is %s, and %s is for a job that is %s", job.State, verb, strings.Join(from, " or "))
		}
		return nil
	}
	preview := func(ctx context.Context, p *operations.Plan, selection opsapi.JobSelection) error {
		chosen, err := d.find(ctx, selection.IDs)
		items := make([]opsapi.Item, len(chosen))
		for i, job := range chosen {
			items[i] = opsapi.Item{
				ID: job.ID, AggregateID: job.AggregateID, Service: job.Service, Kind: job.Kind, Destination: job.Destination,
				State: job.State, Attempts: int64(job.Attempts), Unknown: job.Unknown, Outcome: success,
			}
			if why := allows(job.Job); why != nil {
				items[i].Outcome, items[i].Note = opsapi.Refused, why.Error()
			}
		}
		if err != nil {
			return err
		}
		p.Said = d.sayPauses(ctx, verb, items)
		return p.Add(ctx, items...)
	}
	do := func(ctx context.Context, b *operations.Batch, _ opsapi.JobSelection) error {
		var items []opsapi.Item
		for _, item := range b.Items {
			items = append(items, *item)
		}
		b.Said = d.sayPauses(ctx, verb, items)
		return b.Ask(ctx, operations.Remote{
			Verb: verb, Success: success,
			Check: func(item *opsapi.Item) error {
				job, err := d.Directory.Named(item.Service).FindJob(ctx, item.ID)
				if err != nil {
					return err
				}
				return allows(job)
			},
			Act: func(item *opsapi.Item) error { return d.Directory.Named(item.Service).SteerJob(ctx, item.ID, verb) },
		})
	}
	return operations.Action[opsapi.JobSelection]{Name: verb, NeedsReason: true, Lane: "jobs", Preview: preview, Do: do}
}

// sayPauses warns that a job which is made due still waits for a pause.
func (d *Desk) sayPauses(ctx context.Context, verb string, items []opsapi.Item) (said []string) {
	for _, service := range d.Directory.Services {
		own := slices.DeleteFunc(slices.Clone(items), func(item opsapi.Item) bool { return item.Service != service.Name })
		if verb != "run-now" || len(own) == 0 {
			continue
		}
		status, _ := service.JobsStatus(ctx) // the items say if it cannot be reached
		for _, pause := range status.Pauses {
			holds := func(item opsapi.Item) bool {
				return (pause.Kind == "" || pause.Kind == item.Kind) && (pause.Destination == "" || pause.Destination == item.Destination)
			}
			if slices.ContainsFunc(own, holds) {
				said = append(said, "A job that is due still waits for its pause to end. "+opsapi.DescribePause(service.Name, pause))
			}
		}
	}
	return said
}

// find looks for all the ids before anything is done to any.
func (d *Desk) find(ctx context.Context, typed []string) (found []opsapi.Job, err error) {
	var ids []string
	for _, id := range typed {
		ids = append(ids, strings.ToLower(strings.TrimSpace(id)))
	}
	if len(ids) == 0 || len(ids) > adminapi.MaxBatch || slices.Contains(ids, "") {
		return nil, web.Refuse(http.StatusUnprocessableEntity, "Choose from 1 to %d jobs, by their ids.", adminapi.MaxBatch)
	}
	var missed services.Survey
	for _, service := range d.Directory.Services {
		if len(ids) == 0 {
			break
		}
		jobs, err := service.SearchJobs(ctx, ids)
		if err != nil {
			missed.Miss(service.Name, err)
		}
		for _, job := range jobs {
			if slices.Contains(ids, job.ID) {
				found, ids = append(found, opsapi.Job{Service: service.Name, Job: job}), slices.DeleteFunc(ids, func(id string) bool { return id == job.ID })
			}
		}
	}
	if len(ids) > 0 {
		return nil, missed.NotFound("No job has the id %q.", ids[0])
	}
	return found, nil
}
