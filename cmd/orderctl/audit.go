package main

import (
	"fmt"
	"strings"
	"time"

	"example.com/orderflow/internal/opsapi"
)

type auditCommand struct{ opsapi.AuditFilter }

// withZone reads a time as this program prints them, which is in the local zone.
func withZone(written string) string {
	if t, err := time.ParseInLocation(time.DateTime, strings.TrimSpace(written), time.Local); err == nil {
		return t.Format("2006-01-02T15:04:05.000Z07:00")
	}
	return written
}

func (c auditCommand) Run(s *session) error {
	c.From, c.To = withZone(c.From), withZone(c.To)
	page, err := opsapi.ListAudit.Call(s.ctx, s.ops, c.AuditFilter)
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
