package adminapi

import (
	"time"

	"github.com/google/uuid"
)

// AuditEntry is one that a service has written, and that ops has not yet collected.
type AuditEntry struct {
	ID          uuid.UUID `json:"id"`
	At          time.Time `json:"at"`
	Actor       string    `json:"actor"`
	Action      string    `json:"action"`
	AggregateID string    `json:"aggregate_id"`
	Reason      string    `json:"reason"`
}

// CollectAudit asks for the next batch of entries, and names those that ops has stored, which the service then deletes.
type CollectAudit struct {
	Stored []uuid.UUID `json:"stored"`
}
