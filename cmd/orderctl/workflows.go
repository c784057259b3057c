package main

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

type workflowsCommand struct {
	List workflowsListCommand `cmd:"" default:"withargs" help:"List workflows, with why each one in review is."`
	Show workflowsShowCommand `cmd:"" help:"Show a workflow's state, what it waits for, its timers and its history."`
	Act  workflowsActCommand  `cmd:"" help:"Take one of the actions that a workflow's review offers."`
}

type workflowsListCommand struct {
	Kind   string `help:"Only this kind, such as checkout."`
	State  string `help:"Only those in this state."`
	Review bool   `help:"Only those that wait for a person."`
	pageFlags
}

func (c workflowsListCommand) Run(s *session) error {
	filter := opsapi.WorkflowFilter{Kind: c.Kind, State: c.State, Review: c.Review}
	list, err := web.Get[opsapi.WorkflowList](s.ctx, s.ops, "/api/workflows"+c.query(filter.Query()))
	err = show(s.printer, list, err, func() {
		table("KIND\tID\tSTATE\tLAST STEP\tREVIEW", list.Items, func(w adminapi.Workflow) []any {
			return []any{w.Kind, w.ID, cmp.Or(w.State, "not started"), clock(w.UpdatedAt), w.Review}
		})
		sayMore(list.NextCursor)
	})
	return cmp.Or(err, incomplete(list.Unreachable))
}

type workflowsShowCommand struct {
	Kind string `arg:"" help:"The workflow's kind, such as checkout."`
	ID   string `arg:"" help:"Its id."`
}

func (c workflowsShowCommand) Run(s *session) error {
	query := url.Values{"kind": {c.Kind}, "id": {c.ID}}
	w, err := web.Get[adminapi.WorkflowDetail](s.ctx, s.ops, "/api/workflows/show?"+query.Encode())
	return show(s.printer, w, err, func() {
		table("", w.History, func(step adminapi.WorkflowStep) []any { return []any{clock(step.At), step.What} })
		say("")
		sayStanding(w)
	})
}

func sayStanding(w adminapi.WorkflowDetail) {
	say("The %s %s is %s.", w.Kind, w.ID, cmp.Or(w.State, "waiting for its start"))
	if !w.Finished && len(w.WaitsFor) > 0 {
		say("It waits for one of: %s", strings.Join(w.WaitsFor, ", "))
	}
	for _, call := range w.Calls {
		say("The call %s is under way.", call)
	}
	for _, timer := range w.Timers {
		say("The timer %s is due at %s.", timer.Name, clock(timer.Due))
	}
	if w.Review != "" {
		say("It is in review: %s", w.Review)
	}
	for _, action := range w.Actions {
		flags := ""
		for _, field := range action.Fields {
			flags += fmt.Sprintf(" --set %s=%s", field.Name, strings.ToUpper(field.Type))
		}
		say("  orderctl workflows act %s %s %s%s --reason TEXT", w.Kind, w.ID, action.Name, flags)
	}
}

type workflowsActCommand struct {
	Kind   string            `arg:"" optional:"" help:"The workflow's kind, such as checkout."`
	ID     string            `arg:"" optional:"" help:"Its id."`
	Action string            `arg:"" optional:"" help:"One of the actions that show lists."`
	Set    map[string]string `mapsep:"none" placeholder:"NAME=VALUE" help:"A field of the action. Repeat it for each."`
	intentFlags
}

func (c workflowsActCommand) Run(s *session) error {
	return operateOnItems(s, "/api/workflows/act", opsapi.Act{Kind: c.Kind, ID: c.ID, Action: c.Action, Fields: c.Set, Intent: c.intent()})
}
