package main

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
)

type workflowsCommand struct {
	List workflowsListCommand `cmd:"" default:"withargs" help:"List workflows, newest first, with why each one in review is."`
	Show workflowsShowCommand `cmd:"" help:"Show a workflow's state, what it waits for, its history and its actions."`
	Act  workflowsActCommand  `cmd:"" help:"Take one of a workflow's actions."`
}

type (
	workflowsListCommand struct{ adminapi.WorkflowFilter }
	workflowsShowCommand struct{ opsapi.WorkflowID }
	workflowsActCommand  struct{ opsapi.Act }
)

func (c workflowsActCommand) Run(s *session) error {
	return operateOnItems(s, opsapi.ActOnWorkflow, c.Act)
}

func (c workflowsListCommand) Run(s *session) error {
	return list(s, opsapi.ListWorkflows, c.WorkflowFilter, "KIND\tID\tSTATE\tLAST STEP\tREVIEW", func(w adminapi.Workflow) []any {
		return []any{w.Kind, w.ID, cmp.Or(w.State, "not started"), clock(w.UpdatedAt), w.Review}
	})
}

func (c workflowsShowCommand) Run(s *session) error {
	_, err := get(s, opsapi.ShowWorkflow, c.WorkflowID, func(w adminapi.WorkflowDetail) {
		table("", w.History, func(step adminapi.WorkflowStep) []any { return []any{clock(step.At), step.What} })
		say("")
		sayStanding(w)
	})
	return err
}

func sayStanding(w adminapi.WorkflowDetail) {
	say("%s: %s.", w.ID, w.Standing())
	if w.Parent != nil {
		say("Its parent is the %s %s.", w.Parent.Kind, w.Parent.ID)
	}
	for _, child := range w.Children {
		say("It has started the %s %s.", child.Kind, child.ID)
	}
	if links := append(w.Aliases, w.Labels...); len(links) > 0 {
		say("Its aliases and labels: %s", strings.Join(links, ", "))
	}
	if !w.Finished && len(w.WaitsFor) > 0 {
		say("It waits for one of: %s", strings.Join(w.WaitsFor, ", "))
	}
	sayLines(w.Waits())
	if w.Review != "" {
		say("It is in review: %s", w.Review)
	}
	for _, action := range w.Actions {
		flags := ""
		for _, field := range action.Fields {
			flags += fmt.Sprintf(" --set %s=%s", field.Name, strings.ToUpper(field.Type))
		}
		say("  orderctl workflows act %s %s %s%s --reason TEXT", w.Kind, w.ID, action.Name, flags)
		if action.Help != "" {
			say("    %s", action.Help)
		}
	}
}
