package opsapi

import (
	"net/url"
	"strconv"

	"example.com/orderflow/internal/adminapi"
)

// WorkflowFilter picks workflows. A field left at zero matches all.
type WorkflowFilter struct {
	Kind, State string
	Review      bool
}

// Query writes the filter as the routes of ops and of the services both take it.
func (f WorkflowFilter) Query() url.Values {
	return url.Values{"kind": {f.Kind}, "state": {f.State}, "review": {strconv.FormatBool(f.Review)}}
}

// WorkflowList is a page of the workflows of all services.
type WorkflowList struct {
	Items       []adminapi.Workflow `json:"items"`
	NextCursor  *string             `json:"next_cursor"`
	Unreachable []Unreachable       `json:"unreachable"`
}

// Act asks for one of the actions that a workflow's review offers.
type Act struct {
	Kind   string            `json:"kind,omitempty"`
	ID     string            `json:"id,omitempty"`
	Action string            `json:"action,omitempty"`
	Fields map[string]string `json:"fields,omitempty"`
	Intent
}
