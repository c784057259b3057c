package main

import (
	"fmt"
	"net/url"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

type auditCommand struct {
	Actor  string `help:"Only this operator's actions, or \"automatic\" for healing."`
	Action string `help:"Only this action, such as discard."`
	Queue  string `help:"Only those on this queue."`
	Search string `help:"Only those on this message or aggregate, or with this text in the reason."`
	From   string `placeholder:"2026-01-31" help:"Only from this day in UTC, or this time."`
	To     string `placeholder:"2026-01-31" help:"Only through this day, or up to this time."`
	pageFlags
}

func (c auditCommand) Run(s *session) error {
	query := c.query(url.Values{"actor": {c.Actor}, "action": {c.Action}, "queue": {c.Queue}, "search": {c.Search}, "from": {c.From}, "to": {c.To}})
	page, err := web.Get[web.Page[opsapi.AuditEntry]](s.ctx, s.ops, "/api/audit"+query)
	return show(s.printer, page, err, func() {
		table("WHEN\tWHO\tWHAT\tQUEUE\tMESSAGES\tWHY", page.Items, func(e opsapi.AuditEntry) []any {
			messages := e.MessageIds[0]
			if len(e.MessageIds) > 1 {
				messages += fmt.Sprintf(" and %d more", len(e.MessageIds)-1)
			}
			return []any{clock(e.At), e.Actor, e.Action, e.Queue, messages, e.Reason}
		})
		sayMore(page.NextCursor)
	})
}
