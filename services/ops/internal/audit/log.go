package audit

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

const (
	collectEvery = 15 * time.Second
	// collectTimeout keeps a frozen service from holding up whoever reads the log.
	collectTimeout = 2 * time.Second
)

// Log reads the entries.
type Log struct{ Directory *services.Directory }

// List returns a page, newest first.
func (l Log) List(ctx context.Context, filter opsapi.AuditFilter, paging web.Paging[int64]) (page web.Page[opsapi.AuditEntry], err error) {
	since, sinceErr := parseBound("from", filter.From, time.Time{}, 0)
	until, untilErr := parseBound("to", filter.To, time.Now().AddDate(1, 0, 0), 24*time.Hour)
	if err := cmp.Or(sinceErr, untilErr); err != nil {
		return page, err
	}
	if !text.Storable(filter.Actor + filter.Action + filter.Queue + filter.Search) {
		return page, web.Refuse(http.StatusBadRequest, "A filter holds NUL or bytes that are not UTF-8.")
	}
	err = l.Directory.DB.InTx(ctx, func(ctx context.Context, queries *store.Queries) error {
		rows, err := queries.ListAudit(ctx, store.ListAuditParams{
			Actor: filter.Actor, Action: filter.Action, Queue: filter.Queue, Search: strings.TrimSpace(filter.Search),
			Since: since, Until: until, Before: paging.Cursor, MaxRows: paging.Fetch(),
		})
		page = web.NewPage(paging, rows, func(row store.ListAuditRow) (opsapi.AuditEntry, int64) { return opsapi.AuditEntry(row), row.ID })
		return err
	})
	return page, err
}

// parseBound reads a time, or a date and that much of its day.
func parseBound(name, written string, ifEmpty time.Time, intoTheDay time.Duration) (time.Time, error) {
	if written == "" {
		return ifEmpty, nil
	}
	if day, err := time.Parse(time.DateOnly, written); err == nil {
		return day.Add(intoTheDay), nil
	}
	moment, err := time.Parse(time.RFC3339, written)
	if err != nil {
		return moment, web.Refuse(http.StatusBadRequest, "Write %s as a date such as 2026-01-31, or a time such as 2026-01-31T09:00:00Z.", name)
	}
	return moment, nil
}

// Get returns one entry.
func (l Log) Get(ctx context.Context, id int64) (opsapi.AuditEntry, error) {
	row, err := l.Directory.DB.GetAudit(ctx, id)
	if errors.Is(err, pgx.ErrNoRows) {
		err = web.Refuse(http.StatusNotFound, "The audit log has no such entry.")
	}
	return opsapi.AuditEntry(row), err
}

// About returns the entries that name any of the ids, oldest first.
func (l Log) About(ctx context.Context, ids []string) ([]opsapi.AuditEntry, error) {
	const most = 1000
	rows, err := l.Directory.DB.AuditOf(ctx, store.AuditOfParams{MessageIds: ids, MaxRows: most})
	entries := make([]opsapi.AuditEntry, len(rows))
	for i, row := range rows {
		entries[i] = opsapi.AuditEntry(row)
	}
	return entries, err
}

// Job is the unattended work.
func (l Log) Job() loop.Job {
	return loop.Job{Name: "collecting audit entries", Every: collectEvery, Step: func(ctx context.Context) (bool, error) {
		l.Collect(ctx)
		return false, nil
	}}
}

// Collect copies the entries that services have written into the log. Any that it cannot get stay where they are for next time.
func (l Log) Collect(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, collectTimeout)
	defer cancel()
	var collecting sync.WaitGroup
	for _, service := range l.Directory.Services {
		collecting.Go(func() { l.collectFrom(ctx, service) })
	}
	collecting.Wait()
}

func (l Log) collectFrom(ctx context.Context, service *services.Service) {
	for stored := []uuid.UUID{}; ; {
		entries, _ := service.CollectAudit(ctx, stored)
		stored = nil
		for _, e := range entries {
			entry := store.CopyEntryParams{
				SourceID: e.ID, At: e.At, Actor: e.Actor, Action: e.Action, Subject: cmp.Or(e.AggregateID, service.Name), Reason: e.Reason,
			}
			if l.Directory.DB.CopyEntry(ctx, entry) == nil {
				stored = append(stored, e.ID)
			}
		}
		if stored == nil {
			return
		}
	}
}
