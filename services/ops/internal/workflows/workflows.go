// Package workflows lists and shows the services' workflows, and takes the actions that their reviews offer.
package workflows

import (
	"context"
	"slices"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/services"
)

// Desk is where an operator deals with them.
type Desk struct{ Directory *services.Directory }

// List lists a page of workflows.
func (d *Desk) List(ctx context.Context, filter adminapi.WorkflowFilter) (opsapi.WorkflowList, error) {
	s, err := d.Directory.Survey(ctx) // which shows a service whose admin API is off, and would otherwise seem to have none
	if err != nil {
		return opsapi.WorkflowList{}, err
	}
	var sources []services.Source[adminapi.Workflow]
	for _, service := range d.Directory.Services {
		read := func(page endpoint.Page) (web.Page[adminapi.Workflow], error) {
			own := filter
			own.Page = page
			return service.ListWorkflows(ctx, own)
		}
		sources = append(sources, services.Source[adminapi.Workflow]{Name: service.Name, Service: service.Name, Read: read})
	}
	return services.List(s, filter.Page, sources)
}

// Show finds a workflow in whichever service has it.
func (d *Desk) Show(ctx context.Context, named opsapi.WorkflowID) (adminapi.WorkflowDetail, error) {
	kind, id := named.Kind, named.ID
	var missed services.Survey
	for _, service := range d.Directory.Services {
		w, found, err := findIn(ctx, service, kind, text.Spellings(id))
		if found {
			return w, nil
		}
		if err != nil {
			missed.Miss(service.Name, err)
		}
	}
	return adminapi.WorkflowDetail{}, missed.NotFound("No service has a workflow of the kind %q with the id %q.", kind, id)
}

func findIn(ctx context.Context, service *services.Service, kind string, spellings []string) (_ adminapi.WorkflowDetail, found bool, err error) {
	all, err := service.SearchWorkflows(ctx, spellings)
	for _, id := range spellings {
		isIt := func(w adminapi.WorkflowDetail) bool {
			return strings.EqualFold(w.Kind, strings.TrimSpace(kind)) && w.IsKnownAs(id)
		}
		if at := slices.IndexFunc(all, isIt); at >= 0 {
			return all[at], true, nil
		}
	}
	return adminapi.WorkflowDetail{}, false, err
}

// Count counts the unfinished workflows by kind and state. It leaves out the services that are known not to answer.
func (d *Desk) Count(ctx context.Context, unreachable []opsapi.Unreachable) (counts []adminapi.WorkflowCount, _ []opsapi.Unreachable) {
	s := services.Survey{Unreachable: unreachable}
	for _, service := range d.Directory.Services {
		if !s.Missed(service.Name) {
			own, err := services.AskIfServed(ctx, service, adminapi.CountWorkflows, endpoint.None{})
			if counts = append(counts, own...); err != nil {
				s.Miss(service.Name, err)
			}
		}
	}
	return counts, s.Unreachable
}
