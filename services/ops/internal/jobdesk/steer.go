package jobdesk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

// steering is an action on jobs that are in one of the states from.
type steering struct {
	*Desk
	verb, success string
	from          []string
	route         endpoint.Route[adminapi.ID, endpoint.None]
}

func notRunning() []string {
	return []string{adminapi.JobWaiting, adminapi.JobPaused, adminapi.JobParked}
}

// RunNowAction makes jobs due. A parked one gets its attempts and its time afresh.
func (d *Desk) RunNowAction() operations.Action[opsapi.JobSelection] {
	return steering{d, "run-now", "made due", notRunning(), adminapi.RunJobNow}.action(opsapi.RunJobsNow.Where())
}

// CancelAction ends jobs that are not running.
func (d *Desk) CancelAction() operations.Action[opsapi.JobSelection] {
	return steering{d, "cancel", adminapi.JobCancelled, notRunning(), adminapi.CancelJob}.action(opsapi.CancelJobs.Where())
}

// AbortAction stops jobs that are running, and parks them.
func (d *Desk) AbortAction() operations.Action[opsapi.JobSelection] {
	return steering{d, "abort", "aborted", []string{adminapi.JobRunning}, adminapi.AbortJob}.action(opsapi.AbortJobs.Where())
}

func (s steering) action(path endpoint.Path[opsapi.JobSelection]) operations.Action[opsapi.JobSelection] {
	return operations.Action[opsapi.JobSelection]{Path: path, Name: s.verb, NeedsReason: true, Lane: "jobs", Preview: s.preview, Do: s.do}
}

// allows is the one judge of both the preview and the action.
func (s steering) allows(ctx context.Context, service string, job adminapi.Job) error {
	switch {
	case job.ID == "":
		return errors.New("its service no longer has it")
	case job.InReview:
		return errors.New("it is part of its workflow's review, and ends with that; take one of the review's actions")
	case !slices.Contains(s.from, job.State):
		return fmt.Errorf("it is %s, and %s is for a job that is %s", job.State, s.verb, strings.Join(s.from, " or "))
	case s.success == adminapi.JobCancelled:
		return services.Tell(ctx, s.Directory.Named(service), adminapi.TryCancelling, adminapi.ID{ID: job.ID})
	}
	return nil
}

func (s steering) preview(ctx context.Context, p *operations.Plan, selection opsapi.JobSelection) error {
	chosen, missing, err := s.find(ctx, selection.IDs)
	if err != nil {
		return err
	}
	var items []*opsapi.Item
	for _, job := range chosen {
		item := opsapi.Item{
			ID: job.ID, AggregateID: job.AggregateID, Service: job.Service, Kind: job.Kind, Destination: job.Destination,
			State: job.State, Attempts: int64(job.Attempts), Error: job.Error, Unknown: job.Unknown, Outcome: s.success,
		}
		if why := s.allows(ctx, job.Service, job.Job); why != nil {
			item.Outcome, item.Note = opsapi.Refused, why.Error()
		}
		if items = append(items, &item); err == nil {
			err = p.Add(ctx, item)
		}
	}
	p.Said = s.sayPauses(ctx, items)
	return cmp.Or(err, p.Add(ctx, operations.Gone(missing)...))
}

func (s steering) do(ctx context.Context, b *operations.Batch, _ opsapi.JobSelection) error {
	b.Said = s.sayPauses(ctx, b.Items)
	return b.Ask(ctx, operations.Remote{
		Verb: s.verb, Success: s.success,
		Check: func(item *opsapi.Item) error {
			job, err := s.Directory.Named(item.Service).FindJob(ctx, item.ID)
			if err != nil {
				return err
			}
			return s.allows(ctx, item.Service, job)
		},
		Act: func(item *opsapi.Item) error {
			return services.Tell(ctx, s.Directory.Named(item.Service), s.route, adminapi.ID{ID: item.ID})
		},
	})
}

// sayPauses warns that a job which is made due still waits for a pause.
func (s steering) sayPauses(ctx context.Context, items []*opsapi.Item) (said []string) {
	if s.verb != "run-now" {
		return nil
	}
	for _, jobs := range s.Count(ctx, nil) {
		for _, g := range jobs.PauseGroups() {
			holds := func(item *opsapi.Item) bool {
				isForIt := g.Destination == "" || slices.Contains(g.Destinations, item.Destination)
				return item.Service == g.Service && (g.IsOutage() || g.Kind == item.Kind) && isForIt
			}
			if slices.ContainsFunc(items, holds) {
				said = append(said, "A job that is due still waits for its pause to end. "+g.Text())
			}
		}
	}
	return said
}

// find refuses a selection of which nothing is left.
func (d *Desk) find(ctx context.Context, typed []string) (found []opsapi.Job, missing []string, err error) {
	for _, id := range typed {
		missing = append(missing, strings.ToLower(strings.TrimSpace(id)))
	}
	if len(missing) == 0 || len(missing) > adminapi.MaxBatch || slices.Contains(missing, "") {
		return nil, nil, web.Refuse(http.StatusUnprocessableEntity, "Choose from 1 to %d jobs, by their ids.", adminapi.MaxBatch)
	}
	var missed services.Survey
	for _, service := range d.Directory.Services {
		if len(missing) == 0 {
			break
		}
		jobs, err := service.SearchJobs(ctx, missing)
		if err != nil {
			missed.Miss(service.Name, err)
		}
		for _, job := range jobs {
			if slices.Contains(missing, job.ID) {
				found = append(found, opsapi.Job{Service: service.Name, Job: job})
				missing = slices.DeleteFunc(missing, func(id string) bool { return id == job.ID })
			}
		}
	}
	if len(missing) > 0 && (found == nil || missed.Unreachable != nil) {
		return nil, nil, missed.NotFound("No job has the id %q.", missing[0])
	}
	return found, missing, nil
}
