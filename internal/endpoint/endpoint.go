// Package endpoint declares each operation of an HTTP API once. Its server, its client and its OpenAPI document all follow from that.
//
// The request is a struct. A field with a query tag is in the path, if that names it, or else in the query. So is every field
// of a GET, under its JSON name. The rest is the JSON body.
package endpoint

import (
	"context"
	"net/http"
	"reflect"

	"github.com/go-chi/chi/v5"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/web"
)

// None is a request with nothing in it, or the answer 204.
type None struct{}

// Description is an operation without its Go types.
type Description struct {
	Method, Path, Summary string
	In, Out               reflect.Type
	// Acts means that it changes something, and may take long.
	Acts bool
}

// Table lists an API's operations.
type Table []Description

// Route is one operation.
type Route[In, Out any] struct{ Description }

func declare[In, Out any](api *Table, d Description) Route[In, Out] {
	d.In, d.Out = reflect.TypeFor[In](), reflect.TypeFor[Out]()
	*api = append(*api, d)
	return Route[In, Out]{d}
}

// Get declares a GET.
func Get[In, Out any](api *Table, path, summary string) Route[In, Out] {
	return declare[In, Out](api, Description{Method: http.MethodGet, Path: path, Summary: summary})
}

// Post declares a POST that is as quick as a GET.
func Post[In, Out any](api *Table, path, summary string) Route[In, Out] {
	return declare[In, Out](api, Description{Method: http.MethodPost, Path: path, Summary: summary})
}

// Act declares a POST that acts.
func Act[In, Out any](api *Table, path, summary string) Route[In, Out] {
	return declare[In, Out](api, Description{Method: http.MethodPost, Path: path, Summary: summary, Acts: true})
}

// Path is the route's. It is typed by the request alone, for code that does not care about the answer.
type Path[In any] string

// Where returns its Path.
func (route Route[In, Out]) Where() Path[In] { return Path[In](route.Path) }

// Serve adds the route.
func (route Route[In, Out]) Serve(router chi.Router, answer func(context.Context, In) (Out, error)) {
	router.Method(route.Method, route.Path, web.Handle(func(w http.ResponseWriter, r *http.Request) error {
		in, err := Read[In](r)
		if err != nil {
			return err
		}
		switch out, err := answer(r.Context(), in); {
		case postgres.BadData(err):
			return web.Refuse(http.StatusUnprocessableEntity, "The request holds a value that cannot be stored, such as NUL.")
		case err != nil:
			return err
		default:
			route.Write(w, out)
			return nil
		}
	}))
}

// Write sends the answer.
func (route Route[In, Out]) Write(w http.ResponseWriter, out Out) {
	if route.Out == reflect.TypeFor[None]() {
		w.WriteHeader(http.StatusNoContent)
	} else {
		web.Write(w, http.StatusOK, out)
	}
}

// Call makes the request.
func (route Route[In, Out]) Call(ctx context.Context, client web.Client, in In) (Out, error) {
	if route.Method == http.MethodGet {
		return web.Get[Out](ctx, client, route.Address(in))
	}
	return web.Post[Out](ctx, client, route.Address(in), in)
}

// Changed is the answer of an action that has changed so many rows.
func Changed(rows int64, err error, ifNone string) (None, error) {
	if err == nil && rows == 0 {
		return None{}, web.Refuse(http.StatusNotFound, "%s", ifNone)
	}
	return None{}, err
}

// Page asks for one page of a list.
type Page struct {
	Limit  int    `json:"-" query:"limit" default:"200" help:"How many to list, up to 200."`
	Cursor string `json:"-" query:"cursor" help:"Go on from an earlier page."`
}

// Paging reads the cursor. Without one, the list starts from first.
func Paging[K any](page Page, first K, parse func(string) (K, error)) (paging web.Paging[K], err error) {
	paging = web.Paging[K]{Limit: page.Limit, Cursor: first}
	if page.Cursor != "" {
		if paging.Cursor, err = parse(page.Cursor); err != nil {
			return paging, web.Refuse(http.StatusBadRequest, "cursor must be the next_cursor of an earlier page.")
		}
	}
	return paging, nil
}

// Text is Paging for a cursor that is any text.
func (p Page) Text() web.Paging[string] { return web.Paging[string]{Limit: p.Limit, Cursor: p.Cursor} }
