package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

type statusCommand struct{}

func (statusCommand) Run(s *session) error {
	status, err := web.Get[opsapi.Status](s.ctx, s.ops, "/api/status")
	return show(s.printer, status, err, func() {
		table("OUTBOX\tPENDING\tOLDEST\tPARKED\tPUBLISHED/S\tPROBLEM", status.Producers, func(p opsapi.Producer) []any {
			return []any{p.Service, p.Pending, fmt.Sprintf("%.0fs", p.OldestSeconds), p.Parked, int(p.PublishedPerSecond), p.Problem}
		})
		say("")
		table("QUEUE\tSERVICE\tREADY\tRETRYING\tHELD\tCONSUMERS\tHANDLED/S", status.Queues, func(q opsapi.Queue) []any {
			return []any{q.Queue, q.Service, q.Ready, q.Retrying, q.Held, q.Consumers, int(q.HandledPerSecond)}
		})
		say("")
		sayJobs(status.Jobs)
		parked := ""
		for _, reason := range slices.Sorted(maps.Keys(status.DeadLetters)) {
			parked += fmt.Sprintf(", %d %s", status.DeadLetters[reason], reason)
		}
		say("Dead letters: %d in dlq%s", status.DLQ, cmp.Or(parked, ", none parked"))
		sayUnclaimed(status.Unclaimed)
		sayUnreachable(status.Unreachable)
	})
}

func sayJobs(services []opsapi.Jobs) {
	var rows [][]any
	for _, service := range services {
		for _, k := range service.Kinds {
			problem := ""
			if !k.Known {
				problem = "no running replica knows it"
			}
			rows = append(rows, []any{k.Kind, service.Service, k.Due, k.Retrying, k.Paused, k.Parked, k.Unknown, problem})
		}
	}
	if rows == nil {
		return
	}
	table("JOB\tSERVICE\tDUE\tRETRYING\tPAUSED\tPARKED\tUNKNOWN\tPROBLEM", rows, func(row []any) []any { return row })
	for _, service := range services {
		for _, pause := range service.Pauses {
			say("%s has paused %s since %s: %s", service.Service, pause.Destination, clock(pause.Since), pause.Reason)
		}
	}
	say("")
}

type traceCommand struct {
	ID string `arg:"" help:"A message, order or correlation id."`
}

func (c traceCommand) Run(s *session) error {
	trace, err := web.Get[opsapi.Trace](s.ctx, s.ops, "/api/trace?id="+url.QueryEscape(c.ID))
	return show(s.printer, trace, err, func() {
		sayUnreachable(trace.Unreachable)
		for i, journey := range trace.Messages {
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
			say("Only the first %d messages are shown.", len(trace.Messages))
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
	Actor string `help:"Only this operator's actions, or \"automatic\" for healing."`
	pageFlags
}

func (c auditCommand) Run(s *session) error {
	page, err := web.Get[web.Page[opsapi.AuditEntry]](s.ctx, s.ops, "/api/audit"+c.query(url.Values{"actor": {c.Actor}}))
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
