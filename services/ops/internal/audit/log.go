package audit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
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

// List returns a page, newest first. Its search also finds the entries that name any of the related ids.
func (l Log) List(ctx context.Context, filter opsapi.AuditFilter, related ...string) (page web.Page[opsapi.AuditEntry], err error) {
	paging, pagingErr := endpoint.Paging(filter.Page, math.MaxInt64, web.ParseInt)
	since, _, sinceErr := parseBound("from", filter.From, time.Time{})
	_, until, untilErr := parseBound("to", filter.To, time.Now().AddDate(1, 0, 0))
	if err := cmp.Or(pagingErr, sinceErr, untilErr); err != nil {
		return page, err
	}
	err = l.Directory.DB.InTx(ctx, func(ctx context.Context, queries *store.Queries) error {
		rows, err := queries.ListAudit(ctx, store.ListAuditParams{
			Actor: filter.Actor, Action: filter.Action, Queue: filter.Queue, Search: strings.TrimSpace(filter.Search),
			Related: related, Since: since, Until: until, Before: paging.Cursor, MaxRows: paging.Fetch(),
		})
		page = web.NewPage(paging, rows, func(row store.ListAuditRow) (opsapi.AuditEntry, int64) { return opsapi.AuditEntry(row), row.ID })
		return err
	})
	return page, err
}

// parseBound returns the span that a date or a time stands for, which is as long as its last digit. With no zone it is in UTC.
func parseBound(name, written string, ifEmpty time.Time) (start, end time.Time, err error) {
	if written == "" {
		return ifEmpty, ifEmpty, nil
	}
	for _, form := range []struct {
		layout string
		lasts  time.Duration
	}{
		{time.DateOnly, 24 * time.Hour}, {"2006-01-02 15:04", time.Minute}, {time.DateTime + ".000", time.Millisecond}, {time.DateTime, time.Second},
		{"2006-01-02T15:04:05.000Z07:00", time.Millisecond}, {time.RFC3339, 0},
	} {
		if start, err = time.Parse(form.layout, strings.TrimSuffix(written, " UTC")); err == nil {
			return start, start.Add(form.lasts), nil
		}
	}
	return start, end, web.Refuse(http.StatusBadRequest, "Write %s as a date such as 2026-01-31, or a time such as 2026-01-31 09:00:00.", name)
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
		entries, _ := services.Ask(ctx, service, adminapi.CollectLog, adminapi.CollectAudit{Stored: stored})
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
