package main

import (
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
)

type heldCommand struct {
	List heldListCommand `cmd:"" default:"withargs" help:"List the aggregates, with what each waits for."`
	Skip heldSkipCommand `cmd:"" help:"Give up on what an aggregate waits for, so that its held events follow."`
}

type (
	heldListCommand struct{ endpoint.Page }
	heldSkipCommand struct{ opsapi.Skip }
)

func (c heldSkipCommand) Run(s *session) error { return operateOnItems(s, opsapi.SkipGaps, c.Skip) }

func (c heldListCommand) Run(s *session) error {
	return list(s, opsapi.ListHeld, c.Page, "QUEUE\tABOUT\tWAITS FOR\tFIRST HELD\tEVENTS\tSINCE", func(h opsapi.Held) []any {
		return []any{h.Queue, h.AggregateID, h.WaitsFor, h.FirstHeld, h.Events, clock(h.Since)}
	})
}
