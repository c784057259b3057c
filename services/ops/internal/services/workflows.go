package services

import (
	"context"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/web"
)

// ListWorkflows reads a page of the service's workflows.
func (s *Service) ListWorkflows(ctx context.Context, filter adminapi.WorkflowFilter) (web.Page[adminapi.Workflow], error) {
	page, err := AskIfServed(ctx, s, adminapi.ListWorkflows, filter)
	for i := range page.Items {
		page.Items[i].Service = s.Name
	}
	return page, err
}

// SearchWorkflows finds the workflows, of any kind, that have one of the ids or aliases.
func (s *Service) SearchWorkflows(ctx context.Context, ids []string) ([]adminapi.WorkflowDetail, error) {
	found, err := AskIfServed(ctx, s, adminapi.SearchWorkflows, adminapi.IDs{IDs: ids})
	for i := range found {
		found[i].Service = s.Name
	}
	return found, err
}
