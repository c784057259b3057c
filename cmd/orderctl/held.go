package main

import (
	"cmp"
	"net/url"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

type heldCommand struct {
	List heldListCommand `cmd:"" default:"withargs" help:"List the aggregates, with what each waits for."`
	Skip heldSkipCommand `cmd:"" help:"Give up on what an aggregate waits for, so that its held events follow."`
}

type heldListCommand struct{ pageFlags }

func (c heldListCommand) Run(s *session) error {
	list, err := web.Get[opsapi.HeldList](s.ctx, s.ops, "/api/held"+c.query(url.Values{}))
	err = show(s.printer, list, err, func() {
		table("QUEUE\tABOUT\tWAITS FOR\tFIRST HELD\tEVENTS\tSINCE", list.Items, func(h opsapi.Held) []any {
			return []any{h.Queue, h.AggregateID, h.WaitsFor, h.FirstHeld, h.Events, clock(h.Since)}
		})
		sayMore(list.NextCursor)
	})
	return cmp.Or(err, incomplete(list.Unreachable))
}

type heldSkipCommand struct {
	Aggregate string `arg:"" optional:"" help:"The aggregate's id."`
	Queue     string `help:"The ordered subscriber's queue."`
	intentFlags
}

func (c heldSkipCommand) Run(s *session) error {
	return operateOnItems(s, "/api/held/skip", opsapi.Skip{Queue: c.Queue, AggregateID: c.Aggregate, Intent: c.intent()})
}
