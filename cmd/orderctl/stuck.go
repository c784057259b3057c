package main

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

type stuckCommand struct {
	List    stuckListCommand    `cmd:"" default:"withargs" help:"List them."`
	Retry   stuckRetryCommand   `cmd:"" help:"Give them another go."`
	Discard stuckDiscardCommand `cmd:"" help:"Give them up for good."`
}

type stuckFilterFlags struct {
	Service string `help:"Only this service's."`
	Kind    string `help:"Only this kind: outbox, or a job's."`
	Error   string `help:"Only those whose error has this text."`
}

type stuckListCommand struct {
	stuckFilterFlags
	pageFlags
}

func (c stuckListCommand) Run(s *session) error {
	query := c.query(url.Values{"service": {c.Service}, "kind": {c.Kind}, "error": {c.Error}})
	list, err := web.Get[opsapi.StuckList](s.ctx, s.ops, "/api/stuck"+query)
	err = show(s.printer, list, err, func() {
		table("ID\tKIND\tSERVICE\tABOUT\tATTEMPTS\tERROR", list.Items, func(i opsapi.Stuck) []any {
			return []any{i.ID, i.Kind, i.Service, i.AggregateID, i.Attempts, doubt(i.Unknown) + brief(i.Error)}
		})
		sayMore(list.NextCursor)
	})
	return cmp.Or(err, incomplete(list.Unreachable))
}

func doubt(unknown bool) string {
	if unknown {
		return "(may have had its effect) "
	}
	return ""
}

// incomplete keeps a script from taking "nothing listed" for "nothing wrong".
func incomplete(unreachable []opsapi.Unreachable) error {
	var problems []string
	for _, u := range unreachable {
		problems = append(problems, fmt.Sprintf("%s cannot be reached (%s)", u.Service, u.Error))
	}
	if problems == nil {
		return nil
	}
	return fmt.Errorf("the result is incomplete: %s", strings.Join(problems, "; "))
}

type stuckSelectFlags struct {
	IDs []string `arg:"" optional:"" name:"id" help:"Ids from the list."`
	stuckFilterFlags
	All bool `help:"Everything that is stuck."`
	intentFlags
}

type stuckRetryCommand struct{ stuckSelectFlags }

func (c stuckRetryCommand) Run(s *session) error { return c.apply(s, "retry") }

type stuckDiscardCommand struct{ stuckSelectFlags }

func (c stuckDiscardCommand) Run(s *session) error { return c.apply(s, "discard") }

func (c stuckSelectFlags) apply(s *session, action string) error {
	selection := opsapi.StuckSelection{IDs: c.IDs, StuckFilter: opsapi.StuckFilter(c.stuckFilterFlags), All: c.All, Intent: c.intent()}
	return operateOnItems(s, "/api/stuck/"+action, selection)
}
