package services

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

// Source is one service's part of a list. Its name has no "@".
type Source[T any] struct {
	Name, Service string
	Read          func(endpoint.Page) (web.Page[T], error)
}

// List reads a page from the sources in turn. It asks each of them once, so that they can add up a total, and notes in the
// survey those that do not answer. A cursor is a source's name, an "@", and that source's own cursor.
func List[T any](s *Survey, page endpoint.Page, sources []Source[T]) (list opsapi.List[T], err error) {
	name, cursor, _ := strings.Cut(page.Cursor, "@")
	first := slices.IndexFunc(sources, func(source Source[T]) bool { return source.Name == name })
	if first < 0 && page.Cursor != "" {
		return list, web.Refuse(http.StatusBadRequest, "cursor must be the next_cursor of an earlier page.")
	}
	list.Items = []T{}
	for i, source := range sources {
		if s.Missed(source.Service) {
			continue
		}
		room := page.Limit - len(list.Items)
		asked := endpoint.Page{Limit: max(room, 1)}
		if i == first {
			asked.Cursor = cursor
		}
		found, err := source.Read(asked)
		switch _, isRefusal := errors.AsType[*web.Problem](err); {
		case isRefusal:
			return list, err
		case err != nil:
			s.Miss(source.Service, err)
		case i < first || list.NextCursor != nil || len(found.Items) == 0:
		case room == 0:
			list.NextCursor = new(source.Name + "@")
		default:
			if list.Items = append(list.Items, found.Items...); found.NextCursor != nil {
				list.NextCursor = new(source.Name + "@" + *found.NextCursor)
			}
		}
	}
	list.Unreachable = s.Unreachable
	return list, nil
}
