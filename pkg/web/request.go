package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/go-chi/chi/v5"
	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/orderflow/internal/text"
)

const (
	// MaxBody is the largest request body, in bytes as sent.
	MaxBody      = 1 << 20
	defaultLimit = 50
	// MaxLimit is the largest page.
	MaxLimit = 200
)

// Body returns the request's body as UTF-8, honouring a byte-order mark.
func Body(r *http.Request) ([]byte, error) {
	body, err := RawBody(r)
	if err != nil {
		return nil, err
	}
	if body, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), body); err != nil {
		return nil, Refuse(http.StatusBadRequest, "The body could not be read: %v.", err)
	}
	return body, nil
}

// RawBody returns the request's body as it was sent, which a signature needs.
func RawBody(r *http.Request) ([]byte, error) {
	tooLarge := func() error { return Refuse(http.StatusRequestEntityTooLarge, "The body is over the limit of 1 MiB.") }
	if r.ContentLength > MaxBody {
		return nil, tooLarge()
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, MaxBody))
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return nil, tooLarge()
	case err != nil:
		return nil, Refuse(http.StatusBadRequest, "The body could not be read: %v.", err)
	}
	return body, nil
}

// Decode reads a JSON body into a T, and refuses fields that T lacks.
func Decode[T any](r *http.Request) (value T, err error) {
	body, err := Body(r)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(body, &value, json.RejectUnknownMembers(true)); err != nil {
		return value, Refuse(http.StatusBadRequest, "The body is not what this route takes: %v.", err)
	}
	return value, nil
}

// Param returns a path parameter, or else the query parameter of that name.
func Param(r *http.Request, name string) (string, error) {
	value := chi.URLParam(r, name)
	if value == "" {
		value = r.URL.Query().Get(name)
	} else if r.URL.RawPath != "" { // chi then matched on the escaped path
		value, _ = url.PathUnescape(value)
	}
	if !text.Storable(value) {
		return "", Refuse(http.StatusBadRequest, "%s holds NUL or bytes that are not UTF-8.", name)
	}
	return value, nil
}

// Page is one page of any list. NextCursor is null on the last.
type Page[T any] struct {
	Items      []T     `json:"items"`
	NextCursor *string `json:"next_cursor"`
}

// Paging is a request for a page. Its cursor is the key of the last row already seen.
type Paging[K any] struct {
	Limit  int
	Cursor K
}

// ReadPaging reads ?limit= and ?cursor=. Without a cursor, the list starts from first.
func ReadPaging[K any](r *http.Request, first K, parse func(string) (K, error)) (p Paging[K], err error) {
	p = Paging[K]{Limit: defaultLimit, Cursor: first}
	query := r.URL.Query()
	if limit := query.Get("limit"); limit != "" {
		if p.Limit, err = strconv.Atoi(limit); err != nil || p.Limit < 1 || p.Limit > MaxLimit {
			return p, Refuse(http.StatusBadRequest, "limit must be a whole number from 1 to %d.", MaxLimit)
		}
	}
	if cursor := query.Get("cursor"); cursor != "" {
		if p.Cursor, err = parse(cursor); err != nil {
			return p, Refuse(http.StatusBadRequest, "cursor must be the next_cursor of an earlier page.")
		}
	}
	return p, nil
}

// Fetch is how many rows to ask for: one more than the limit shows whether another page follows.
func (p Paging[K]) Fetch() int32 { return int32(p.Limit) + 1 }

// NewPage turns fetched rows into a page. show returns a row's item and its cursor.
func NewPage[Row, Item, K any](p Paging[K], rows []Row, show func(Row) (Item, K)) Page[Item] {
	page := Page[Item]{Items: []Item{}}
	for i, row := range rows[:min(len(rows), p.Limit)] {
		item, key := show(row)
		page.Items = append(page.Items, item)
		if i == p.Limit-1 && len(rows) > p.Limit {
			page.NextCursor = new(fmt.Sprint(key))
		}
	}
	return page
}

// ParseInt reads a numeric cursor.
func ParseInt(s string) (int64, error) { return strconv.ParseInt(s, 10, 64) }
