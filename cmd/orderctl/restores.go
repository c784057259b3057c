package main

import (
	"cmp"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

type restoresCommand struct {
	List    restoresListCommand `cmd:"" default:"1" help:"List them, with what each has forgotten."`
	Refill  refillCommand       `cmd:"" help:"Send a restored subscriber what it has forgotten. Effects outside its database happen again."`
	Dismiss dismissCommand      `cmd:"" help:"Close a restore, and give up the events that wait for a refill."`
}

type restoresListCommand struct{}

func (restoresListCommand) Run(s *session) error {
	list, err := web.Get[opsapi.RestoreList](s.ctx, s.ops, "/api/restores")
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

type decisionFlags struct {
	Service string `arg:"" help:"The restored service."`
	whyFlag
}

func (d decisionFlags) request() opsapi.Decision {
	return opsapi.Decision{Service: d.Service, Reason: d.Reason}
}

type refillCommand struct{ decisionFlags }

func (c refillCommand) Run(s *session) error {
	report, err := web.Post[opsapi.Reconciled](s.ctx, s.ops, "/api/restores/refill", c.request())
	return showPass(s, report, err)
}

type dismissCommand struct{ decisionFlags }

func (c dismissCommand) Run(s *session) error {
	restore, err := web.Post[opsapi.Restore](s.ctx, s.ops, "/api/restores/dismiss", c.request())
	return show(s.printer, restore, err, func() { say("Dismissed: %s.", restore.Text()) })
}
