package restapi

import (
	"net/http"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
)

func workflowFilter(r *http.Request) opsapi.WorkflowFilter {
	return opsapi.WorkflowFilter{Kind: Field(r, "kind"), State: Field(r, "state"), Review: r.FormValue("review") == "true"}
}

// ListWorkflows returns a page of workflows.
func (p Parts) ListWorkflows(r *http.Request) (opsapi.WorkflowList, error) {
	paging, err := pagingFrom(r, r.FormValue("cursor"))
	if err != nil {
		return opsapi.WorkflowList{}, err
	}
	filter := workflowFilter(r)
	if !text.Storable(filter.Kind + filter.State + paging.Cursor) {
		return opsapi.WorkflowList{}, web.Refuse(http.StatusBadRequest, "A filter holds NUL or bytes that are not UTF-8.")
	}
	return p.Workflows.List(r.Context(), filter, paging)
}

// ShowWorkflow returns the workflow whose kind and id are in the query.
func (p Parts) ShowWorkflow(r *http.Request) (adminapi.WorkflowDetail, error) {
	id, err := web.Param(r, "id")
	if err != nil {
		return adminapi.WorkflowDetail{}, err
	}
	return p.Workflows.Show(r.Context(), r.FormValue("kind"), id)
}
