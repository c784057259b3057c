package main

import (
	"fmt"
	"maps"
	"slices"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
)

type dlqCommand struct {
	List    listCommand    `cmd:"" help:"List dead letters, newest first."`
	Groups  groupsCommand  `cmd:"" help:"Count the parked ones by cause."`
	Show    showCommand    `cmd:"" help:"Show one, with personal data masked."`
	Replay  replayCommand  `cmd:"" help:"Send them back to the queue they failed in."`
	Discard discardCommand `cmd:"" help:"Give them up."`
}

type (
	listCommand    struct{ opsapi.LetterQuery }
	groupsCommand  struct{ endpoint.Page }
	replayCommand  struct{ opsapi.Selection }
	discardCommand struct{ opsapi.Selection }
)

func (c replayCommand) Run(s *session) error {
	return operateOnItems(s, opsapi.ReplayLetters, c.Selection)
}
func (c discardCommand) Run(s *session) error {
	return operateOnItems(s, opsapi.DiscardLetters, c.Selection)
}

func (c listCommand) Run(s *session) error {
	return list(s, opsapi.ListLetters, c.LetterQuery, "ID\tMESSAGE\tQUEUE\tSTATE\tCAUSE\tATTEMPTS\tERROR", func(l opsapi.Letter) []any {
		return []any{l.ID, l.MessageID, l.Queue, l.State, l.Reason, l.Attempts, brief(l.Error)}
	})
}

func (c groupsCommand) Run(s *session) error {
	return list(s, opsapi.ListGroups, c.Page, "GROUP\tCOUNT\tQUEUE\tCAUSE\tERROR", func(g opsapi.Group) []any {
		return []any{g.ID, g.Count, g.Queue, g.Reason, brief(g.Error)}
	})
}

type showCommand struct {
	ID     string `arg:"" help:"A dead letter's id, or its message's."`
	Reveal bool   `help:"Show personal data too. This goes in the audit log."`
	Reason string `help:"Why it is revealed, for the audit log."`
}

func (c showCommand) Run(s *session) (err error) {
	var l opsapi.LetterDetail
	if c.Reveal {
		l, err = opsapi.RevealLetter.Call(s.ctx, s.ops, opsapi.Why{ID: c.ID, Reason: c.Reason})
	} else {
		l, err = opsapi.ShowLetter.Call(s.ctx, s.ops, adminapi.ID{ID: c.ID})
	}
	return show(s.printer, l, err, func() {
		fields := [][]any{
			{"id", l.ID}, {"state", l.State}, {"message", l.MessageID}, {"type", l.Type}, {"correlation", l.CorrelationID},
			{"queue", l.Queue}, {"cause", l.Reason}, {"attempts", l.Attempts}, {"parked", clock(l.ParkedAt)}, {"arrivals", l.Arrivals},
		}
		for _, p := range l.Parkings[:max(len(l.Parkings)-1, 0)] {
			fields = append(fields, []any{"parked before", fmt.Sprintf("%s as %s: %s", clock(p.At), p.Reason, brief(p.Error))})
		}
		for _, entry := range l.History {
			fields = append(fields, []any{entry.Action, fmt.Sprintf("%s by %s: %s", clock(entry.At), entry.Actor, entry.Reason)})
		}
		for _, name := range slices.Sorted(maps.Keys(l.Headers)) {
			fields = append(fields, []any{name, l.Headers[name]})
		}
		table("", fields, func(field []any) []any { return field })
		block("\n" + l.Error + "\n\n" + l.Body)
	})
}
