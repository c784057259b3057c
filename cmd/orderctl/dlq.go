package main

import (
	"fmt"
	"maps"
	"net/url"
	"slices"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

type dlqCommand struct {
	List    listCommand    `cmd:"" help:"List dead letters, newest first."`
	Groups  groupsCommand  `cmd:"" help:"Count the parked ones by cause."`
	Show    showCommand    `cmd:"" help:"Show one, with personal data masked."`
	Replay  replayCommand  `cmd:"" help:"Send them back to the queue they failed in."`
	Discard discardCommand `cmd:"" help:"Give them up."`
}

type filterFlags struct {
	Queue  string `help:"Only those from this queue."`
	Cause  string `help:"Only failed, unreadable, overflowed, expired or unroutable ones."`
	Type   string `help:"Only this type of event."`
	Error  string `help:"Only those whose error has this text."`
	Group  string `help:"Only this group, from dlq groups."`
	Search string `help:"Only those with this text in an id or the error, in any case."`
}

type listCommand struct {
	filterFlags
	State string `default:"parked" enum:"parked,replayed,discarded,all" help:"One of ${enum}."`
	pageFlags
}

func (c listCommand) Run(s *session) error {
	query := c.query(url.Values{
		"queue": {c.Queue}, "cause": {c.Cause}, "type": {c.Type}, "error": {c.Error},
		"group": {c.Group}, "search": {c.Search}, "state": {c.State},
	})
	page, err := web.Get[opsapi.LetterList](s.ctx, s.ops, "/api/dead-letters"+query)
	return show(s.printer, page, err, func() {
		table("ID\tMESSAGE\tQUEUE\tSTATE\tCAUSE\tATTEMPTS\tERROR", page.Items, func(l opsapi.Letter) []any {
			return []any{l.ID, l.MessageID, l.Queue, l.State, l.Reason, l.Attempts, brief(l.Error)}
		})
		sayPart(len(page.Items), int(page.Total))
		sayMore(page.NextCursor)
	})
}

type groupsCommand struct{ pageFlags }

func (c groupsCommand) Run(s *session) error {
	page, err := web.Get[opsapi.GroupList](s.ctx, s.ops, "/api/dead-letter-groups"+c.query(url.Values{}))
	return show(s.printer, page, err, func() {
		table("GROUP\tCOUNT\tQUEUE\tCAUSE\tERROR", page.Items, func(g opsapi.Group) []any {
			return []any{g.ID, g.Count, g.Queue, g.Reason, brief(g.Error)}
		})
		sayPart(len(page.Items), int(page.Total))
		sayMore(page.NextCursor)
	})
}

type showCommand struct {
	ID     string `arg:"" help:"A dead letter's id, or its message's."`
	Reveal bool   `help:"Show personal data too. This goes in the audit log."`
	Reason string `help:"Why it is revealed, for the audit log."`
}

func (c showCommand) Run(s *session) (err error) {
	var l opsapi.LetterDetail
	if path := "/api/dead-letters/" + url.PathEscape(c.ID); c.Reveal {
		l, err = web.Post[opsapi.LetterDetail](s.ctx, s.ops, path+"/reveal", opsapi.Why{Reason: c.Reason})
	} else {
		l, err = web.Get[opsapi.LetterDetail](s.ctx, s.ops, path)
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

type selectFlags struct {
	IDs []string `arg:"" optional:"" name:"id" sep:"none" help:"Dead letters' ids, or their messages'."`
	filterFlags
	All bool `help:"Every parked letter."`
	intentFlags
}

type replayCommand struct {
	selectFlags
	Force bool `help:"Also those that someone else discarded, and those too old for the inbox to recognize, which may take effect twice."`
}

func (c replayCommand) Run(s *session) error { return c.apply(s, "replay", c.Force) }

type discardCommand struct{ selectFlags }

func (c discardCommand) Run(s *session) error { return c.apply(s, "discard", false) }

func (c selectFlags) apply(s *session, action string, force bool) error {
	selection := opsapi.Selection{IDs: c.IDs, Filter: opsapi.Filter(c.filterFlags), All: c.All, Intent: c.intent()}
	selection.Force = force
	return operateOnItems(s, "/api/dead-letters/"+action, selection)
}
