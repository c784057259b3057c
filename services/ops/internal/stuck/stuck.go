// Package stuck is about the parked outbox rows and jobs, which wait for a person in their own services.
package stuck

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/services"
)

// countLimit is how far a list counts in each place. Counting means reading, because only ops can apply the filter.
const countLimit = 1000

// Desk is where an operator deals with them.
type Desk struct{ Directory *services.Directory }

// A place is where a service keeps stuck work. An operation's item has it as its State.
const parkedRow, stuckJob = "parked row", "stuck job"

// found is stuck work, with the cursor that continues its place's list after it.
type found struct {
	opsapi.Stuck
	place, cursor string
	// orphaned is a job that no replica can run.
	orphaned bool
}

func readBatch(ctx context.Context, service *services.Service, place, cursor string) (batch []found, err error) {
	if place == parkedRow {
		after, _ := strconv.ParseInt(cursor, 10, 64)
		rows, err := services.AskIfServed(ctx, service, adminapi.ListParked, adminapi.Position{Cursor: after})
		for _, row := range rows {
			batch = append(batch, found{place: place, cursor: strconv.FormatInt(row.Position, 10), Stuck: opsapi.Stuck{
				Kind: "outbox", Service: service.Name, ID: row.MessageID, AggregateID: row.AggregateID,
				Label: row.Type, CreatedAt: row.CreatedAt, Attempts: row.Attempts, Error: row.LastError,
			}})
		}
		return batch, err
	}
	page, err := services.AskIfServed(ctx, service, adminapi.ListStuckJobs, endpoint.Page{Limit: web.MaxLimit, Cursor: cursor})
	for _, job := range page.Items {
		batch = append(batch, found{place: place, cursor: job.ID, orphaned: job.Orphaned, Stuck: opsapi.Stuck{
			Kind: job.Kind, Service: service.Name, ID: job.ID, AggregateID: job.AggregateID,
			Label: job.Label, CreatedAt: job.CreatedAt, Attempts: job.Attempts, Error: job.Error, Unknown: job.Unknown,
		}})
	}
	return batch, err
}

// read returns at least the first so many that match, from the cursor on.
func read(ctx context.Context, service *services.Service, place, cursor string, filter opsapi.StuckFilter, enough int) (all []found, err error) {
	for len(all) < enough {
		batch, err := readBatch(ctx, service, place, cursor)
		if err != nil || len(batch) == 0 {
			return all, err
		}
		for _, item := range batch {
			if cursor = item.cursor; matches(filter, item.Stuck) {
				all = append(all, item)
			}
		}
	}
	return all, nil
}

// matches does not take a filter of nothing but spaces for "all".
func matches(filter opsapi.StuckFilter, item opsapi.Stuck) bool {
	has := func(whole, part string) bool {
		return strings.Contains(strings.ToLower(whole), strings.ToLower(cmp.Or(strings.TrimSpace(part), part)))
	}
	isOfKind := filter.Kind == "" || strings.EqualFold(strings.TrimSpace(filter.Kind), item.Kind)
	return isOfKind && has(item.Error, filter.Error) && has(item.ID+"\n"+item.AggregateID+"\n"+item.Label, filter.Search)
}

// List lists a page of the work that waits for a person.
func (d *Desk) List(ctx context.Context, query opsapi.StuckQuery) (list opsapi.StuckList, err error) {
	s, err := d.Directory.SurveyOf(ctx, query.Service)
	if err != nil {
		return list, err
	}
	var sources []services.Source[opsapi.Stuck]
	for _, service := range d.Directory.Matching(query.Service) {
		for i, place := range []string{parkedRow, stuckJob} {
			readPage := func(page endpoint.Page) (web.Page[opsapi.Stuck], error) {
				items, err := read(ctx, service, place, "", query.StuckFilter, countLimit)
				list.Total += int64(len(items))
				list.AtLeast = list.AtLeast || len(items) >= countLimit
				if err == nil && page.Cursor != "" {
					items, err = read(ctx, service, place, page.Cursor, query.StuckFilter, page.Limit+1)
				}
				return web.NewPage(page.Text(), items, func(item found) (opsapi.Stuck, string) { return item.Stuck, item.cursor }), err
			}
			sources = append(sources, services.Source[opsapi.Stuck]{Name: service.Name + strconv.Itoa(i), Service: service.Name, Read: readPage})
		}
	}
	list.List, err = services.List(s, query.Page, sources)
	list.Truncated = list.NextCursor != nil
	return list, err
}
