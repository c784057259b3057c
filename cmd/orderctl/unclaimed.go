package main

import (
	"cmp"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

type unclaimedCommand struct {
	List   unclaimedListCommand   `cmd:"" default:"1" help:"List them."`
	Remove unclaimedRemoveCommand `cmd:"" help:"Remove a queue's unclaimed bindings, or all of a queue that nobody claims."`
}

type unclaimedListCommand struct{}

func (unclaimedListCommand) Run(s *session) error {
	list, err := web.Get[opsapi.UnclaimedList](s.ctx, s.ops, "/api/unclaimed")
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

type unclaimedRemoveCommand struct {
	Queue string `arg:"" optional:"" help:"A queue from the list."`
	intentFlags
}

func (c unclaimedRemoveCommand) Run(s *session) error {
	request := opsapi.Remove{Queue: c.Queue, Intent: c.intent()}
	_, err := operate(s, "/api/unclaimed/remove", request, func(removed opsapi.Unclaimed, _ opsapi.Operation) {
		if c.DryRun {
			say("Dry run: this would remove %s.", removed.Text())
		} else {
			say("Removed %s.", removed.Text())
		}
	})
	return err
}
