package messaging

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/messaging/internal/store"
)

const maxAuditReason = 1000

// AuditEntry is something that a person has done by hand, such as an override or a manual credit.
type AuditEntry struct {
	// Actor says who did it, and Action names what they did, such as "credit".
	Actor, Action string
	// AggregateID, if set, puts the entry in that aggregate's trace.
	AggregateID string
	// Reason says why, in at most 1,000 bytes.
	Reason string
}

// Audit writes an entry for the operators' audit log in tx, so that it is kept if and only if the change is. Ops collects
// it from there. An entry that lacks an actor, an action or a reason is refused with a permanent error.
func Audit(ctx context.Context, tx Tx, entry AuditEntry) error {
	for _, field := range []struct {
		name, value string
		limit       int
		optional    bool
	}{
		{"actor", entry.Actor, broker.MaxName, false},
		{"action", entry.Action, broker.MaxName, false},
		{"aggregate id", entry.AggregateID, broker.MaxName, true},
		{"reason", entry.Reason, maxAuditReason, false},
	} {
		missing := strings.TrimSpace(field.value) == "" && !field.optional
		if missing || len(field.value) > field.limit || !text.Storable(field.value) {
			return Permanent(fmt.Errorf("messaging: an audit entry's %s must be text of 1 to %d bytes", field.name, field.limit))
		}
	}
	return store.New(tx.Deferred()).AddAuditEntry(ctx, store.AddAuditEntryParams{
		ID: uuid.Must(uuid.NewV7()), Actor: entry.Actor, Action: entry.Action, AggregateID: entry.AggregateID, Reason: entry.Reason,
	})
}
