package main

import (
	"errors"

	"example.com/orderflow/internal/opsapi"
)

type eraseCommand struct{ opsapi.Erase }

func (c eraseCommand) Run(s *session) error {
	result, err := operate(s, opsapi.ErasePerson, c.Erase, func(result opsapi.Erased, _ opsapi.Operation) {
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
