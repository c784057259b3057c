package main

import (
	"cmp"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
)

type restoresCommand struct {
	List    restoresListCommand `cmd:"" default:"1" help:"List them, with what each has forgotten."`
	Refill  refillCommand       `cmd:"" help:"Send a restored subscriber what it has forgotten. Effects outside its database happen again."`
	Dismiss dismissCommand      `cmd:"" help:"Close a restore, and give up the events that wait for a refill."`
}

type restoresListCommand struct{}

func (restoresListCommand) Run(s *session) error {
	list, err := opsapi.ListRestores.Call(s.ctx, s.ops, endpoint.None{})
	err = show(s.printer, list, err, func() {
		for _, restore := range list.Items {
			say("Restored: %s.", restore.Text())
			sayForgotten(restore)
		}
		if len(list.Items) == 0 {
			say("No restore is open.")
		}
	})
	return cmp.Or(err, incomplete(list.Unreachable))
}

func sayForgotten(restore opsapi.Restore) {
	for _, id := range restore.Forgotten {
		say("  %s", id)
	}
	if more := restore.ForgottenTotal - len(restore.Forgotten); more > 0 {
		say("  and %d more, which orderctl restores lists", more)
	}
}

type (
	refillCommand  struct{ opsapi.Decision }
	dismissCommand struct{ opsapi.Decision }
)

func (c refillCommand) Run(s *session) error { return runPass(s, opsapi.Refill, c.Decision) }

func (c dismissCommand) Run(s *session) error {
	_, err := operate(s, opsapi.Dismiss, c.Decision, func(restore opsapi.Restore, op opsapi.Operation) {
		if op.DryRun {
			sayLines(op.Said)
		} else {
			say("Dismissed: %s.", restore.Text())
		}
	})
	return err
}
