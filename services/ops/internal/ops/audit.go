package ops

import (
	"context"
	"fmt"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/services/ops/internal/store"
)

const (
	// Automatic is the actor of unattended healing. No operator may have this name.
	Automatic = "automatic"
	maxReason = 1000
)

// Actor is who is acting, and why.
type Actor struct{ Name, Reason string }

func (a Actor) record(ctx context.Context, queries *store.Queries, action, queue string, messageIDs []string) error {
	if len(messageIDs) == 0 {
		return nil
	}
	if err := queries.Record(ctx, store.RecordParams{
		Actor: a.Name, Action: action, Queue: queue, MessageIds: messageIDs, Reason: text.Bounded(a.Reason, maxReason),
	}); err != nil {
		return fmt.Errorf("write the audit log: %w", err)
	}
	return nil
}

// Audit lists the audit log, newest first. An empty actor means all.
func (o *Ops) Audit(ctx context.Context, actor string, before int64, limit int32) ([]opsapi.AuditEntry, error) {
	rows, err := o.queries.ListAudit(ctx, store.ListAuditParams{Before: before, Actor: actor, MaxRows: limit})
	entries := make([]opsapi.AuditEntry, len(rows))
	for i, row := range rows {
		entries[i] = opsapi.AuditEntry(row)
	}
	return entries, err
}
