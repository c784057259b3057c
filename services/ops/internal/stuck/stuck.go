// Package stuck is about the parked outbox rows and jobs, which wait for a person in their own services.
package stuck

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/services"
)

const countLimit = 10_000

// Desk is where an operator deals with them.
type Desk struct{ Directory *services.Directory }

// Cursor is a place in the list of all stuck work, which goes through the services' sources in turn.
type Cursor struct {
	service int
	source  services.Source
	within  string
}

func (c Cursor) String() string { return fmt.Sprintf("%d.%d.%s", c.service, c.source, c.within) }

// ParseCursor undoes String.
func ParseCursor(written string) (Cursor, error) {
	service, rest, _ := strings.Cut(written, ".")
	source, within, _ := strings.Cut(rest, ".")
	serviceAt, err1 := strconv.ParseUint(service, 10, 16)
	sourceAt, err2 := strconv.ParseUint(source, 10, 8)
	return Cursor{int(serviceAt), services.Source(sourceAt), within}, cmp.Or(err1, err2)
}

// stuckItem is stuck work, and where it was found.
type stuckItem struct {
	services.Stuck
	at Cursor
}

// eachStuck yields what matches, from the cursor on. It notes in s the services that cannot be asked.
func (d *Desk) eachStuck(ctx context.Context, s *services.Survey, filter opsapi.StuckFilter, from Cursor) iter.Seq[stuckItem] {
	return func(yield func(stuckItem) bool) {
		for i, service := range d.Directory.Services {
			if i < from.service || !slices.Contains(d.Directory.Matching(filter.Service), service) {
				continue
			}
			for _, source := range services.Sources() {
				at := Cursor{service: i, source: source}
				if i == from.service && source == from.source {
					at = from
				}
				alreadyListed := i == from.service && source < from.source
				if !alreadyListed && !s.Missed(service.Name) && !d.readSource(ctx, s, filter, at, yield) {
					return
				}
			}
		}
	}
}

func (d *Desk) readSource(ctx context.Context, s *services.Survey, filter opsapi.StuckFilter, at Cursor, yield func(stuckItem) bool) (goOn bool) {
	service := d.Directory.Services[at.service]
	for {
		batch, err := service.ListStuck(ctx, at.source, at.within)
		if err != nil {
			s.Miss(service.Name, err)
		}
		if len(batch) == 0 {
			return true
		}
		for _, item := range batch {
			at.within = item.Cursor
			if matches(filter, item) && !yield(stuckItem{item, at}) {
				return false
			}
		}
	}
}

func matches(filter opsapi.StuckFilter, item services.Stuck) bool {
	isOfKind := filter.Kind == "" || strings.EqualFold(strings.TrimSpace(filter.Kind), item.Kind)
	return isOfKind && strings.Contains(strings.ToLower(item.Error), strings.ToLower(cmp.Or(strings.TrimSpace(filter.Error), filter.Error)))
}

// List lists a page of the work that waits for a person.
func (d *Desk) List(ctx context.Context, filter opsapi.StuckFilter, paging web.Paging[Cursor]) (opsapi.StuckList, error) {
	s, err := d.Directory.SurveyOf(ctx, filter.Service)
	if err != nil {
		return opsapi.StuckList{}, err
	}
	var found []stuckItem
	for item := range d.eachStuck(ctx, s, filter, paging.Cursor) {
		if found = append(found, item); len(found) == countLimit {
			break
		}
	}
	page := web.NewPage(paging, found, func(item stuckItem) (opsapi.Stuck, Cursor) { return item.Stuck.Stuck, item.at })
	return opsapi.StuckList{
		Items: page.Items, NextCursor: page.NextCursor, Truncated: page.NextCursor != nil, Total: len(found), Unreachable: s.Unreachable,
	}, nil
}
