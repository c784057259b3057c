package workflow

import (
	"context"
	"encoding/json"

	"example.com/orderflow/internal/payload"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow/internal/machine"
	"example.com/orderflow/pkg/workflow/internal/store"
)

// erasedReason stands in for the reason of a review, which may have quoted anything.
const erasedReason = "The reason has been erased, with the personal data of this workflow."

// erase scrubs the aggregates' workflows. Free text, such as a cause or a note, is erased whole.
func erase(ctx context.Context, tx messaging.Tx, e messaging.Erasure) (changed int64, err error) {
	queries := store.New(tx)
	rows, err := queries.LockAllOf(ctx, e.AggregateIDs)
	if err != nil {
		return 0, err
	}
	for _, row := range rows {
		clean := store.RewriteParams{Kind: row.Kind, ID: row.ID, Instance: eraseInstance(e, row.Instance), Waiting: eraseWaiting(e, row.Waiting)}
		if row.Review != "" {
			clean.Review = erasedReason
		}
		rewritten, err := queries.Rewrite(ctx, clean)
		if err != nil {
			return 0, err
		}
		changed += rewritten
	}
	return changed, queries.EraseHistory(ctx, store.EraseHistoryParams{Ids: e.AggregateIDs, Erased: messaging.Erased})
}

// eraseInstance applies the personal fields only to what the user's code wrote. A field called "name" or "state" would
// otherwise match the library's own members.
func eraseInstance(e messaging.Erasure, stored []byte) []byte {
	var i machine.Instance
	if err := json.Unmarshal(stored, &i); err != nil {
		return e.Scrub(stored)
	}
	i.Data = e.Scrub(i.Data)
	if i.Review != nil {
		i.Review.Why = erasedReason
	}
	for name, timer := range i.Timers {
		i.Timers[name] = machine.Timer{Due: timer.Due, Body: e.Scrub(timer.Body)}
	}
	for n, m := range i.Early {
		i.Early[n] = eraseMessage(e, m)
	}
	for n, u := range i.Unhandled {
		i.Unhandled[n] = machine.Unhandled{Message: eraseMessage(e, u.Message), Why: erasedReason}
	}
	clean, _ := payload.Encode(i) // it has just been decoded
	return clean
}

func eraseWaiting(e messaging.Erasure, stored []byte) []byte {
	var waiting []letter
	if err := json.Unmarshal(stored, &waiting); err != nil {
		return e.Scrub(stored)
	}
	for n := range waiting {
		waiting[n].Message = eraseMessage(e, waiting[n].Message)
	}
	clean, _ := payload.Encode(waiting)
	return clean
}

func eraseMessage(e messaging.Erasure, m machine.Message) machine.Message {
	if m.Source == machine.FromGivingUp {
		return machine.GaveUp(m.Call, messaging.Erased)
	}
	if len(m.Body) > 0 {
		m.Body = e.Scrub(m.Body)
	}
	return m
}
