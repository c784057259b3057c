package deadletters

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/store"
)

// List returns a page of letters, newest first. The state "all" includes resolved ones.
func (l *Store) List(ctx context.Context, query opsapi.LetterQuery) (list opsapi.LetterList, err error) {
	paging, pagingErr := endpoint.Paging(query.Page, math.MaxInt64, web.ParseInt)
	params, err := listParams(query.Filter, cmp.Or(query.State, opsapi.Parked))
	if err := cmp.Or(pagingErr, err); err != nil {
		return list, err
	}
	params.Before, params.MaxRows = paging.Cursor, paging.Fetch()
	err = l.db.InTx(ctx, func(ctx context.Context, queries *store.Queries) error {
		rows, err := queries.ListLetters(ctx, params)
		if err != nil {
			return err
		}
		page := web.NewPage(paging, rows, func(row store.Letter) (opsapi.Letter, int64) { return opsapi.Letter(row), row.ID })
		list.Items, list.NextCursor, list.Unreachable = page.Items, page.NextCursor, []opsapi.Unreachable{}
		if byCauseOnly := params.Type+params.Error+params.Search == ""; byCauseOnly {
			list.Total, err = queries.CountByCause(ctx, store.CountByCauseParams{
				State: params.State, Queue: params.Queue, Reason: params.Reason, GroupID: params.GroupID,
			})
			return err
		}
		list.Total, err = queries.CountMatching(ctx, store.CountMatchingParams{
			State: params.State, Queue: params.Queue, Reason: params.Reason, Type: params.Type, Error: params.Error,
			GroupID: params.GroupID, Search: params.Search,
		})
		return err
	})
	return list, err
}

func listParams(filter opsapi.Filter, state string) (params store.ListLettersParams, err error) {
	for _, field := range []*string{&filter.Cause, &filter.Group, &state} {
		*field = strings.ToLower(cmp.Or(strings.TrimSpace(*field), *field)) // spaces alone must not come to mean "all"
	}
	isBlank := func(s string) bool { return s != "" && strings.TrimSpace(s) == "" }
	switch {
	case filter.Cause != "" && !slices.Contains(Reasons(), filter.Cause):
		return params, web.Refuse(http.StatusBadRequest, "cause must be one of %s.", strings.Join(Reasons(), ", "))
	case !slices.Contains([]string{opsapi.Parked, opsapi.Replayed, opsapi.Discarded, "all"}, state):
		return params, web.Refuse(http.StatusBadRequest, "state must be parked, replayed, discarded or all.")
	case !text.Storable(filter.Queue + filter.Type + filter.Error + filter.Group + filter.Search):
		return params, web.Refuse(http.StatusBadRequest, "A filter holds NUL or bytes that are not UTF-8.")
	case slices.ContainsFunc([]string{filter.Queue, filter.Type, filter.Error, filter.Search}, isBlank):
		return params, web.Refuse(http.StatusBadRequest, "A filter is nothing but spaces.")
	}
	return store.ListLettersParams{
		State: strings.TrimSuffix(state, "all"), Reason: filter.Cause, GroupID: filter.Group, Queue: strings.TrimSpace(filter.Queue),
		Type: strings.TrimSpace(filter.Type), Error: strings.TrimSpace(filter.Error), Search: strings.TrimSpace(filter.Search),
	}, nil
}

// Groups counts the parked letters by cause, largest group first. The cursor is how many groups have been seen.
func (l *Store) Groups(ctx context.Context, page endpoint.Page) (list opsapi.GroupList, err error) {
	paging, err := endpoint.Paging(page, 0, func(seen string) (uint64, error) { return strconv.ParseUint(seen, 10, 30) })
	if err != nil {
		return list, err
	}
	list.Items, list.Unreachable = []opsapi.Group{}, []opsapi.Unreachable{}
	rows, err := l.db.GroupLetters(ctx, store.GroupLettersParams{Skip: int32(paging.Cursor), MaxRows: int32(paging.Limit)})
	for _, row := range rows {
		list.Total = row.Groups
		list.Items = append(list.Items, opsapi.Group{
			ID: row.ID, Queue: row.Queue, Reason: row.Reason, Error: row.Pattern, Count: row.Count, Oldest: row.Oldest,
		})
	}
	if seen := int(paging.Cursor) + len(rows); int64(seen) < list.Total {
		list.NextCursor = new(strconv.Itoa(seen))
	}
	return list, err
}

// Count counts the parked letters by reason.
func (l *Store) Count(ctx context.Context) (map[string]int64, error) {
	rows, err := l.db.CountLetters(ctx)
	counts := map[string]int64{}
	for _, row := range rows {
		counts[row.Reason] = row.Count
	}
	return counts, err
}

// named returns the letter with that number, or else the letters of the message with that id.
func (l *Store) named(ctx context.Context, id string) ([]opsapi.Letter, error) {
	number, _ := strconv.ParseInt(strings.TrimSpace(id), 10, 64)
	for _, spelling := range text.Spellings(text.Bounded(id, maxName)) {
		letters, err := Letters(l.db.FindLetters(ctx, store.FindLettersParams{
			ID: number, MessageIds: []string{spelling}, MaxRows: adminapi.MaxBatch,
		}))
		if i := slices.IndexFunc(letters, func(l opsapi.Letter) bool { return l.ID == number }); i >= 0 {
			return letters[i : i+1], nil
		}
		if err != nil || len(letters) > 0 {
			return letters, err
		}
	}
	return nil, web.Refuse(http.StatusNotFound, "No dead letter has the id or message id %q.", id)
}
