// Package workflows lists and shows the services' workflows, and takes the actions that their reviews offer.
package workflows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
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
	spellings, doubt := text.Spellings(id), ""
	for _, service := range d.Directory.Services {
		found, err := service.SearchWorkflows(ctx, spellings)
		if err != nil {
			doubt += " " + service.Name + " cannot be reached, so it may."
		}
		for _, spelling := range spellings {
			if at := slices.IndexFunc(found, func(w adminapi.WorkflowDetail) bool { return w.Kind == kind && w.ID == spelling }); at >= 0 {
				return found[at], nil
			}
		}
	}
	return adminapi.WorkflowDetail{}, web.Refuse(http.StatusNotFound, "No service has a workflow of the kind %q with the id %q.%s", kind, id, doubt)
}

// Act takes an action, and returns the workflow as that has left it.
func (d *Desk) Act(ctx context.Context, by audit.Actor, act adminapi.WorkflowAct) (adminapi.WorkflowDetail, error) {
	if strings.TrimSpace(by.Reason) == "" {
		return adminapi.WorkflowDetail{}, web.Refuse(http.StatusUnprocessableEntity, "Give a reason, for the audit log.")
	}
	before, err := d.Show(ctx, act.Kind, act.ID)
	if err != nil {
		return before, err
	}
	// From here on it must be recorded, even if the operator hangs up.
	ctx = context.WithoutCancel(ctx)
	act.ID, act.By, act.Reason = before.ID, by.Name, by.Why()
	after, err := d.Directory.Service(before.Service).ActOnWorkflow(ctx, act)
	what := strings.TrimSpace(fmt.Sprintf("%s %s %s", act.Kind, act.Action, act.Filled()))
	if _, refused := errors.AsType[*web.Problem](err); refused {
		return after, err
	} else if err != nil {
		what += " (with no answer; the workflow's history shows whether it was taken)"
	}
	return after, cmp.Or(by.Because("%s: %s", what, by.Reason).Record(ctx, d.Directory.DB.Queries, "act", "", []string{act.ID}), err)
}
