// Package audit is the log of who did what to which messages, and why.
package audit

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/store"
)

const (
	// Automatic is the actor of unattended healing. No operator may have this name.
	Automatic = "automatic"
	maxReason = 1000
)

// Actor is who is acting, and why.
type Actor struct{ Name, Reason string }

// Automatically is healing as an actor.
func Automatically(reason string) Actor { return Actor{Name: Automatic, Reason: reason} }

// Because is the same actor with another reason.
func (a Actor) Because(format string, args ...any) Actor {
	return Actor{Name: a.Name, Reason: strings.TrimSpace(fmt.Sprintf(format, args...))}
}

// Why is the reason as it is stored.
func (a Actor) Why() string { return text.Bounded(a.Reason, maxReason) }

// Record writes an entry, unless there are no ids. Pass the queries of the action's own transaction if it has one.
func (a Actor) Record(ctx context.Context, queries *store.Queries, action, queue string, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	entry := store.RecordParams{Actor: a.Name, Action: action, Queue: queue, MessageIds: ids, Reason: a.Why()}
	if err := queries.Record(ctx, entry); err != nil {
		return fmt.Errorf("write the audit log: %w", err)
	}
	return nil
}

// Log reads the entries.
type Log struct{ DB database.DB }

// List returns a page, newest first.
func (l Log) List(ctx context.Context, filter opsapi.AuditFilter, paging web.Paging[int64]) (page web.Page[opsapi.AuditEntry], err error) {
	if !text.Storable(filter.Actor + filter.Action + filter.Queue + filter.Search) {
		return page, web.Refuse(http.StatusBadRequest, "A filter holds NUL or bytes that are not UTF-8.")
	}
	err = l.DB.InTx(ctx, func(ctx context.Context, queries *store.Queries) error {
		rows, err := queries.ListAudit(ctx, store.ListAuditParams{
			Actor: filter.Actor, Action: filter.Action, Queue: filter.Queue, Search: strings.TrimSpace(filter.Search),
			Before: paging.Cursor, MaxRows: paging.Fetch(),
		})
		page = web.NewPage(paging, rows, func(row store.Audit) (opsapi.AuditEntry, int64) { return opsapi.AuditEntry(row), row.ID })
		return err
	})
	return page, err
}

// Get returns one entry.
func (l Log) Get(ctx context.Context, id int64) (opsapi.AuditEntry, error) {
	row, err := l.DB.GetAudit(ctx, id)
	if errors.Is(err, pgx.ErrNoRows) {
		err = web.Refuse(http.StatusNotFound, "The audit log has no such entry.")
	}
	return opsapi.AuditEntry(row), err
}
