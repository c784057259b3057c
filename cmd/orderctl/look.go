package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

type traceCommand struct {
	ID string `arg:"" help:"A message, aggregate or correlation id."`
}

func (c traceCommand) Run(s *session) error {
	trace, err := web.Get[opsapi.Trace](s.ctx, s.ops, "/api/trace?id="+url.QueryEscape(c.ID))
	return show(s.printer, trace, err, func() {
		sayUnreachable(trace.Unreachable)
		for i, journey := range trace.Journeys() {
			if i > 0 {
				say("")
			}
			if journey.Job {
				journey.Type = "job " + journey.Type
			}
			say("%s %s (about %s)", journey.Type, journey.MessageID, cmp.Or(journey.AggregateID, "nothing known"))
			table("", journey.Steps, func(step opsapi.Step) []any { return []any{"  " + clock(step.At), step.Service, step.Text} })
			for _, verdict := range journey.Verdicts {
				say("%s: %s", verdict.Subscriber, verdict.Text)
			}
		}
		if trace.Truncated {
			say("Only the first %d messages and %d jobs are shown.", len(trace.Messages), len(trace.Jobs))
		}
	})
}

type pageFlags struct {
	Limit  int    `default:"200" help:"How many to list, up to 200."`
	Cursor string `help:"Go on from an earlier page."`
}

func (p pageFlags) query(more url.Values) string {
	more.Set("limit", strconv.Itoa(p.Limit))
	more.Set("cursor", p.Cursor)
	return "?" + more.Encode()
}

type auditCommand struct {
	Actor  string `help:"Only this operator's actions, or \"automatic\" for healing."`
	Action string `help:"Only this action, such as discard."`
	Queue  string `help:"Only those on this queue."`
	Search string `help:"Only those on this message or aggregate, or with this text in the reason."`
	pageFlags
}

func (c auditCommand) Run(s *session) error {
	query := c.query(url.Values{"actor": {c.Actor}, "action": {c.Action}, "queue": {c.Queue}, "search": {c.Search}})
	page, err := web.Get[web.Page[opsapi.AuditEntry]](s.ctx, s.ops, "/api/audit"+query)
	return show(s.printer, page, err, func() {
		table("WHEN\tWHO\tWHAT\tQUEUE\tMESSAGES\tWHY", page.Items, func(e opsapi.AuditEntry) []any {
			messages := e.MessageIds[0]
			if len(e.MessageIds) > 1 {
				messages += fmt.Sprintf(" and %d more", len(e.MessageIds)-1)
			}
			return []any{clock(e.At), e.Actor, e.Action, e.Queue, messages, e.Reason}
		})
		sayMore(page.NextCursor)
	})
}

type tailCommand struct{}

func (tailCommand) Run(s *session) error {
	response, err := s.ops.Open(s.ctx, http.MethodGet, "/api/tail", nil)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	warn("Watching. Ctrl-C stops.")
	for stream := json.NewDecoder(response.Body); ; {
		var e opsapi.Event
		err := stream.Decode(&e)
		if s.ctx.Err() != nil {
			return nil
		}
		if err := show(s.printer, e, err, func() { say("%s  %s  %s  about %s", clock(e.At), e.Type, e.MessageID, e.AggregateID) }); err != nil {
			return fmt.Errorf("the tail ended: %w", err)
		}
	}
}
