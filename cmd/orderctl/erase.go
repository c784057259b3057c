package main

import (
	"errors"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

type eraseCommand struct {
	Email  string `required:"" placeholder:"ADDRESS" help:"The person's email address, in any case."`
	DryRun bool   `help:"Say what would go, and change nothing."`
	whyFlag
}

func (c eraseCommand) Run(s *session) error {
	result, err := web.Post[opsapi.Erased](s.ctx, s.ops, "/api/erase", opsapi.Erase{Email: c.Email, Reason: c.Reason, DryRun: c.DryRun})
	err = show(s.printer, result, err, func() {
		if c.DryRun {
			say("Dry run: nothing has changed. This is what would be erased.")
		}
		for _, id := range result.AggregateIDs {
			say("%s", id)
		}
		if len(result.Items) == 0 {
			say("No service that answered holds anything of this address.")
		} else {
			table("SERVICE\tFROM\tROWS", result.Items, func(r opsapi.ErasedRows) []any { return []any{r.Service, r.What, r.Rows} })
		}
		sayUnreachable(result.Unreachable)
	})
	if err == nil && len(result.Unreachable) > 0 {
		return errors.New("the erasure is not finished; run it again when every service answers")
	}
	return err
}
