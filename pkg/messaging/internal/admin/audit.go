package admin

import (
	"context"

	"example.com/orderflow/internal/adminapi"
)

func (a api) collectAudit(ctx context.Context, request adminapi.CollectAudit) ([]adminapi.AuditEntry, error) {
	if len(request.Stored) > 0 {
		if err := a.queries.DeleteAuditEntries(ctx, request.Stored); err != nil {
			return nil, err
		}
	}
	rows, err := a.queries.ListAuditEntries(ctx, adminapi.MaxBatch)
	entries := make([]adminapi.AuditEntry, len(rows))
	for i, row := range rows {
		entries[i] = adminapi.AuditEntry(row)
	}
	return entries, err
}
