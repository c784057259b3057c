package opsapi

// WorkflowID names a workflow.
type WorkflowID struct {
	Kind string `json:"kind" arg:"" help:"The workflow's kind, such as checkout."`
	ID   string `json:"id" arg:"" help:"Its id, or one of its aliases."`
}

// Act asks for one of the actions that a workflow offers.
type Act struct {
	Kind   string            `json:"kind,omitempty" arg:"" optional:"" help:"The workflow's kind, such as checkout."`
	ID     string            `json:"id,omitempty" arg:"" optional:"" help:"Its id."`
	Action string            `json:"action,omitempty" arg:"" optional:"" help:"One of the actions that show lists."`
	Fields map[string]string `json:"fields,omitempty" name:"set" mapsep:"none" placeholder:"NAME=VALUE" help:"A field of the action. Repeat it for each."`
	Intent
}
