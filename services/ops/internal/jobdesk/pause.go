package jobdesk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/services/ops/internal/operations"
	"example.com/orderflow/services/ops/internal/services"
)

// unheardOf is the State of an item whose destination no job has had.
const unheardOf = "unheard of"

// toggle is a pause or a resumption.
type toggle struct {
	*Desk
	verb, success string
	route         endpoint.Route[adminapi.Pause, endpoint.None]
}

// PauseAction keeps a kind's jobs from starting.
func (d *Desk) PauseAction() operations.Action[opsapi.KindSelection] {
	return toggle{d, "pause", adminapi.JobPaused, adminapi.PauseJobs}.action(opsapi.PauseJobs.Where())
}

// ResumeAction ends such a pause.
func (d *Desk) ResumeAction() operations.Action[opsapi.KindSelection] {
	return toggle{d, "resume", "resumed", adminapi.ResumeJobs}.action(opsapi.ResumeJobs.Where())
}

func (t toggle) action(path endpoint.Path[opsapi.KindSelection]) operations.Action[opsapi.KindSelection] {
	return operations.Action[opsapi.KindSelection]{Path: path, Name: t.verb, NeedsReason: true, Lane: "jobs", Preview: t.preview, Do: t.do}
}

func (t toggle) allows(status adminapi.JobsStatus, item *opsapi.Item, force bool) error {
	isPaused := slices.ContainsFunc(status.Pauses, func(p adminapi.Pause) bool { return p.Kind == item.Kind && p.Destination == item.Destination })
	switch pauses := t.success == adminapi.JobPaused; {
	case pauses && isPaused:
		return errors.New("it is already paused")
	case pauses && item.State == unheardOf && !force:
		return errors.New(item.Error + "; force it to pause that name all the same")
	case !pauses && !isPaused:
		return errors.New("no operator has paused exactly this; a destination that is down resumes by itself")
	}
	return nil
}

func (t toggle) preview(ctx context.Context, p *operations.Plan, selection opsapi.KindSelection) error {
	s, err := t.Directory.SurveyOf(ctx, selection.Service)
	if err != nil {
		return err
	}
	var all []opsapi.Item
	for _, jobs := range t.Directory.CountJobs(ctx, s) {
		items, err := t.itemsOf(ctx, jobs, selection)
		if err != nil {
			return err
		}
		for _, item := range items {
			item.ID, item.Outcome = strings.TrimSpace(item.Kind+" "+item.Destination), t.success
			if why := t.allows(jobs.JobsStatus, &item, selection.Force); why != nil {
				item.Outcome, item.Note = opsapi.Refused, why.Error()
			}
			all = append(all, item)
		}
	}
	switch p.Unreachable = s.Unreachable; {
	case all == nil && selection.Group != "":
		return s.NotFound("No destination of %q is in the group %q now.", selection.Kind, selection.Group)
	case all == nil:
		return s.NotFound("No service has jobs of the kind %q.", selection.Kind)
	}
	return p.Add(ctx, all...)
}

// itemsOf spells the kind and the destinations as the service does.
func (t toggle) itemsOf(ctx context.Context, jobs opsapi.Jobs, selection opsapi.KindSelection) (items []opsapi.Item, err error) {
	at := slices.IndexFunc(jobs.Kinds, func(k adminapi.JobKind) bool { return strings.EqualFold(k.Kind, strings.TrimSpace(selection.Kind)) })
	if at < 0 || !slices.Contains(t.Directory.Matching(selection.Service), t.Directory.Service(jobs.Service)) {
		return nil, nil
	}
	item := opsapi.Item{Service: jobs.Service, Kind: jobs.Kinds[at].Kind, Destination: strings.TrimSpace(selection.Destination)}
	if selection.Group == "" {
		err := t.spellDestination(ctx, jobs, &item)
		return []opsapi.Item{item}, err
	}
	for _, group := range jobs.PauseGroups() {
		for _, item.Destination = range group.Destinations {
			if strings.EqualFold(group.ID, strings.TrimSpace(selection.Group)) {
				items = append(items, item)
			}
		}
	}
	return items, nil
}

func (t toggle) spellDestination(ctx context.Context, jobs opsapi.Jobs, item *opsapi.Item) error {
	if item.Destination == "" {
		return nil
	}
	for _, pause := range jobs.Pauses {
		if pause.Kind == item.Kind && strings.EqualFold(pause.Destination, item.Destination) {
			item.Destination = pause.Destination
			return nil
		}
	}
	service := t.Directory.Named(jobs.Service)
	known, err := services.Ask(ctx, service, adminapi.FindDestination, adminapi.Destination{Kind: item.Kind, Name: item.Destination})
	if err != nil {
		return err
	}
	if known.Found == "" {
		item.State, item.Error = unheardOf, fmt.Sprintf("no %s job has had this destination", item.Kind)
		if len(known.Nearest) > 0 {
			item.Error += " (the nearest: " + strings.Join(known.Nearest, ", ") + ")"
		}
		return nil
	}
	item.Destination = known.Found
	open, err := services.Ask(ctx, service, adminapi.ListJobs, adminapi.JobFilter{Kind: item.Kind, Destination: known.Found})
	item.Note = "this destination has " + text.Count(open.Total, "such job") + " now"
	return err
}

func (t toggle) do(ctx context.Context, b *operations.Batch, selection opsapi.KindSelection) error {
	statuses := map[string]adminapi.JobsStatus{}
	return b.Ask(ctx, operations.Remote{
		Verb: t.verb, Success: t.success,
		Check: func(item *opsapi.Item) (err error) {
			if _, asked := statuses[item.Service]; !asked {
				if statuses[item.Service], err = t.Directory.Named(item.Service).JobsStatus(ctx); err != nil {
					return err
				}
			}
			return t.allows(statuses[item.Service], item, b.Force || selection.Force)
		},
		Act: func(item *opsapi.Item) error {
			pause := adminapi.Pause{Kind: item.Kind, Destination: item.Destination, By: b.By.Name, Reason: b.By.Why()}
			return services.Tell(ctx, t.Directory.Named(item.Service), t.route, pause)
		},
	})
}
