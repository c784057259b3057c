package main

import (
	"cmp"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
)

type traceCommand struct {
	ID string `arg:"" help:"A message, aggregate or correlation id, or a workflow's alias."`
}

func (c traceCommand) Run(s *session) error {
	trace, err := opsapi.GetTrace.Call(s.ctx, s.ops, adminapi.ID{ID: c.ID})
	err = show(s.printer, trace, err, func() {
		say("%s", trace.Verdict.Text)
		sayUnreachable(trace.Unreachable)
		for _, journey := range trace.Journeys() {
			say("")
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
	if err == nil && len(trace.Journeys()) == 0 {
		return incomplete(trace.Unreachable)
	}
	return err
}
