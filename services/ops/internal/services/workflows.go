package services

import (
	"context"
	"strconv"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

// ListWorkflows reads a page of the service's workflows.
func (s *Service) ListWorkflows(ctx context.Context, filter opsapi.WorkflowFilter, cursor string, limit int) (web.Page[adminapi.Workflow], error) {
	query := filter.Query()
	query.Set("cursor", cursor)
	query.Set("limit", strconv.Itoa(limit))
	page, err := emptyIfAbsent(get[web.Page[adminapi.Workflow]](ctx, s, "/workflows/list?"+query.Encode()))
	for i := range page.Items {
		page.Items[i].Service = s.Name
	}
	return page, err
}

// SearchWorkflows finds the workflows, of any kind, that have one of the ids.
func (s *Service) SearchWorkflows(ctx context.Context, ids []string) ([]adminapi.WorkflowDetail, error) {
	found, err := emptyIfAbsent(post[[]adminapi.WorkflowDetail](ctx, s, readTimeout, "/workflows/search", adminapi.IDs{IDs: ids}))
	for i := range found {
		found[i].Service = s.Name
	}
	return found, err
}

// ActOnWorkflow passes the service's refusal on as it is.
func (s *Service) ActOnWorkflow(ctx context.Context, act adminapi.WorkflowAct) (adminapi.WorkflowDetail, error) {
	return ask[adminapi.WorkflowDetail](ctx, s, "/workflows/act", act)
}

// CountWorkflows counts those that have not finished.
func (s *Service) CountWorkflows(ctx context.Context) ([]adminapi.WorkflowCount, error) {
	return emptyIfAbsent(get[[]adminapi.WorkflowCount](ctx, s, "/workflows/counts"))
}
