// Package workflows lists and shows the services' workflows, and takes the actions that their reviews offer.
package workflows

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/services"
)

// Desk is where an operator deals with them.
type Desk struct{ Directory *services.Directory }

// List goes through the services in turn. The cursor is a service's name, a colon, and that service's own cursor.
func (d *Desk) List(ctx context.Context, filter opsapi.WorkflowFilter, paging web.Paging[string]) (opsapi.WorkflowList, error) {
	s, err := d.Directory.Survey(ctx) // which shows a service whose admin API is off, and would otherwise seem to have none
	if err != nil {
		return opsapi.WorkflowList{}, err
	}
	fromService, cursor, _ := strings.Cut(paging.Cursor, ":")
	from := slices.Index(d.Directory.Services, d.Directory.Service(fromService))
	if from < 0 && paging.Cursor != "" {
		return opsapi.WorkflowList{}, web.Refuse(http.StatusBadRequest, "cursor must be the next_cursor of an earlier page.")
	}
	var found []adminapi.Workflow
	more := false
	for _, service := range d.Directory.Services[max(from, 0):] {
		if !more && !s.Missed(service.Name) {
			page, err := service.ListWorkflows(ctx, filter, cursor, paging.Limit)
			if err != nil {
				s.Miss(service.Name, err)
			}
			found = append(found, page.Items...)
			more = page.NextCursor != nil || len(found) > paging.Limit
		}
		cursor = ""
	}
	list := opsapi.WorkflowList{Items: append([]adminapi.Workflow{}, found[:min(len(found), paging.Limit)]...), Unreachable: s.Unreachable}
	if more {
		last := list.Items[len(list.Items)-1]
		list.NextCursor = new(last.Service + ":" + last.Kind + "/" + last.ID)
	}
	return list, nil
}

// Show finds a workflow in whichever service has it.
func (d *Desk) Show(ctx context.Context, kind, id string) (adminapi.WorkflowDetail, error) {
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
			return strings.EqualFold(w.Kind, strings.TrimSpace(kind)) && w.ID == id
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
			own, err := service.CountWorkflows(ctx)
			if counts = append(counts, own...); err != nil {
				s.Miss(service.Name, err)
			}
		}
	}
	return counts, s.Unreachable
}
