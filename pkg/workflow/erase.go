package workflow

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/payload"
	"example.com/orderflow/internal/scrub"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow/internal/machine"
	"example.com/orderflow/pkg/workflow/internal/store"
)

// erasedReason stands in for a reason that may have quoted anything.
const erasedReason = "The reason has been erased, with the personal data of this workflow."

// erase scrubs the person's workflows. Free text, such as a cause or a note, is erased whole. A review keeps its rule's own words.
func erase(ctx context.Context, tx messaging.Tx, e messaging.Erasure) (changed int64, err error) {
	queries, person := store.New(tx), scrub.PersonIn(ctx)
	rows, err := queries.LockAllOf(ctx, person.AggregateIDs())
	if err != nil {
		return 0, err
	}
	for _, row := range rows {
		if !person.Has(row.ID, row.AggregateOwner, row.Instance, row.Waiting) {
			continue
		}
		clean := store.RewriteParams{Kind: row.Kind, ID: row.ID, Waiting: eraseWaiting(e, row.Waiting)}
		if err := eraseLinks(ctx, queries, e, row); err != nil {
			return 0, err
		}
		clean.Instance, clean.Review = eraseInstance(e, person, row.Instance)
		if row.Review != "" {
			clean.Review = cmp.Or(clean.Review, erasedReason)
		}
		rewritten, err := queries.Rewrite(ctx, clean)
		if err := cmp.Or(err, queries.EraseHistory(ctx, store.EraseHistoryParams{Kind: row.Kind, ID: row.ID, Erased: messaging.Erased})); err != nil {
			return 0, err
		}
		changed += rewritten
	}
	return changed, nil
}

// eraseInstance applies the personal fields only to what the user's code wrote. A field called "name" or "state" would
// otherwise match the library's own members.
func eraseInstance(e messaging.Erasure, person scrub.Person, stored []byte) (_ []byte, review string) {
	var i machine.Instance
	if err := json.Unmarshal(stored, &i); err != nil {
		return e.Scrub(stored), ""
	}
	i.Data = e.Scrub(i.Data)
	i.Aliases, i.Labels = slices.DeleteFunc(i.Aliases, isPersonal(e)), slices.DeleteFunc(i.Labels, isPersonal(e))
	switch {
	case i.Review == nil:
	case i.Review.Quotes == nil:
		i.Review.Why = erasedReason
	default:
		i.Review.Why, i.Review.Quotes = person.Unquote(i.Review.Why, i.Review.Quotes), []scrub.Quote{}
	}
	for name, timer := range i.Timers {
		i.Timers[name] = machine.Timer{Due: timer.Due, Body: e.Scrub(timer.Body)}
	}
	for n, m := range i.Early {
		i.Early[n] = eraseMessage(e, m)
	}
	for n, u := range i.Unhandled {
		i.Unhandled[n] = machine.Unhandled{Message: eraseMessage(e, u.Message), Why: u.Message.Name + " could not be handled. " + erasedReason}
	}
	clean, _ := payload.Encode(i) // it has just been decoded
	return clean, i.WhyInReview()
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

// isPersonal picks an alias or a label that has the name of a personal field, or the person's address in its value.
func isPersonal(e messaging.Erasure) func(machine.Link) bool {
	return func(l machine.Link) bool {
		asField, _ := json.Marshal(map[string]string{l.Name: l.Value})
		return bytes.Contains(e.Scrub(asField), []byte(messaging.Erased))
	}
}

func eraseLinks(ctx context.Context, queries *store.Queries, e messaging.Erasure, row store.MessagingWorkflow) (err error) {
	var i machine.Instance
	_ = json.Unmarshal(row.Instance, &i) // one that cannot be read has none
	for role, links := range map[string][]machine.Link{aliasRole: i.Aliases, labelRole: i.Labels} {
		for _, l := range links {
			if isPersonal(e)(l) {
				err = cmp.Or(err, queries.DeleteLink(ctx, store.DeleteLinkParams{Kind: row.Kind, ID: row.ID, Role: role, Name: l.Name, Value: l.Value}))
			}
		}
	}
	return err
}

// serveDescendants lets an erasure reach the children of a person's workflows, which have ids of their own.
func (h *Host) serveDescendants(ctx context.Context, holdings adminapi.Holdings) (adminapi.IDs, error) {
	found := adminapi.IDs{IDs: []string{}}
	if len(h.kinds) == 0 {
		return found, nil
	}
	rows, err := h.queries.Descendants(ctx, holdings.AggregateIDs)
	for _, row := range rows {
		if scrub.IsAmong(holdings.Owners[row.Root], row.Root, cmp.Or(row.Owner, h.service)) {
			found.IDs = append(found.IDs, row.ID)
		}
	}
	return found, err
}
