package main

import (
	"cmp"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
)

type unclaimedCommand struct {
	List   unclaimedListCommand   `cmd:"" default:"1" help:"List them."`
	Remove unclaimedRemoveCommand `cmd:"" help:"Remove a queue's unclaimed bindings, or all of a queue that nobody claims."`
}

type unclaimedListCommand struct{}

func (unclaimedListCommand) Run(s *session) error {
	list, err := opsapi.ListUnclaimed.Call(s.ctx, s.ops, endpoint.None{})
	err = show(s.printer, list, err, func() {
		sayUnclaimed(list.Items)
		if len(list.Items) == 0 {
			say("Nothing is unclaimed.")
		}
	})
	return cmp.Or(err, incomplete(list.Unreachable))
}

func sayUnclaimed(all []opsapi.Unclaimed) {
	for _, u := range all {
		say("No running service claims %s.", u.Text())
	}
}

type unclaimedRemoveCommand struct{ opsapi.Remove }

func (c unclaimedRemoveCommand) Run(s *session) error {
	_, err := operate(s, opsapi.RemoveUnclaimed, c.Remove, func(removed opsapi.Unclaimed, _ opsapi.Operation) {
		if c.DryRun {
			say("Dry run: this would remove %s.", removed.Text())
		} else {
			say("Removed %s.", removed.Text())
		}
	})
	return err
}
