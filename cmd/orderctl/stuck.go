package main

import (
	"example.com/orderflow/internal/opsapi"
)

type stuckCommand struct {
	List    stuckListCommand    `cmd:"" default:"withargs" help:"List them."`
	Retry   stuckRetryCommand   `cmd:"" help:"Give them another go."`
	Discard stuckDiscardCommand `cmd:"" help:"Give them up for good."`
}

type (
	stuckListCommand    struct{ opsapi.StuckQuery }
	stuckRetryCommand   struct{ opsapi.StuckSelection }
	stuckDiscardCommand struct{ opsapi.StuckSelection }
)

func (c stuckRetryCommand) Run(s *session) error {
	return operateOnItems(s, opsapi.RetryStuck, c.StuckSelection)
}
func (c stuckDiscardCommand) Run(s *session) error {
	return operateOnItems(s, opsapi.DiscardStuck, c.StuckSelection)
}

func (c stuckListCommand) Run(s *session) error {
	return list(s, opsapi.ListStuck, c.StuckQuery, "ID\tKIND\tSERVICE\tABOUT\tLABEL\tADDED\tATTEMPTS\tERROR", func(i opsapi.Stuck) []any {
		return []any{i.ID, i.Kind, i.Service, i.AggregateID, i.Label, clock(i.CreatedAt), i.Attempts, doubt(i.Unknown) + brief(i.Error)}
	})
}
