package admin

import (
	"net/http"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/web"
)

func (a api) collectAudit(r *http.Request) ([]adminapi.AuditEntry, error) {
	request, err := web.Decode[adminapi.CollectAudit](r)
	if err != nil {
		return nil, err
	}
	if len(request.Stored) > 0 {
		if err := a.queries.DeleteAuditEntries(r.Context(), request.Stored); err != nil {
			return nil, err
		}
	}
	rows, err := a.queries.ListAuditEntries(r.Context(), adminapi.MaxBatch)
	entries := make([]adminapi.AuditEntry, len(rows))
	for i, row := range rows {
		entries[i] = adminapi.AuditEntry(row)
	}
	return entries, err
}
