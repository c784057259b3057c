package endpoint

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-playground/form/v4"

	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
)

// NameOf is a field's name in a query or a form.
func NameOf(field reflect.StructField) string {
	name, _, _ := strings.Cut(cmp.Or(field.Tag.Get("query"), field.Tag.Get("json")), ",")
	return name
}

// Parameters lists the fields of the request that are not in its body.
func (d Description) Parameters() []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(d.In), func(field reflect.StructField) bool {
		return field.Anonymous || d.Method != http.MethodGet && field.Tag.Get("query") == ""
	})
}

var codecs = sync.OnceValues(func() (*form.Encoder, *form.Decoder) {
	encoder, decoder := form.NewEncoder(), form.NewDecoder()
	encoder.RegisterTagNameFunc(func(field reflect.StructField) string { return NameOf(field) + ",omitempty" })
	encoder.RegisterCustomTypeFunc(func(t any) ([]string, error) { return []string{t.(time.Time).Format(time.RFC3339Nano)}, nil }, time.Time{})
	decoder.RegisterTagNameFunc(NameOf)
	return encoder, decoder
})

// Address is the path and the query of a request.
func (route Route[In, Out]) Address(in In) string {
	encoder, _ := codecs()
	all, _ := encoder.Encode(in) // it is a struct
	path, query := route.Path, url.Values{}
	for _, field := range route.Parameters() {
		if name := NameOf(field); strings.Contains(path, "{"+name+"}") {
			path = strings.Replace(path, "{"+name+"}", url.PathEscape(all.Get(name)), 1)
		} else if all.Has(name) {
			query[name] = all[name]
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

// Read returns a request from its body, its query and its path.
func Read[In any](r *http.Request) (In, error) { return read[In](r, r.URL.Query()) }

// ReadTrimmed is Read for a query that a person has typed. It leaves an id as it is, since that may have spaces of its own.
func ReadTrimmed[In any](r *http.Request) (In, error) {
	query := r.URL.Query()
	for name, values := range query {
		for i, value := range values {
			if name != "id" && name != "cursor" {
				values[i] = strings.TrimSpace(value)
			}
		}
	}
	return read[In](r, query)
}

func read[In any](r *http.Request, query url.Values) (in In, err error) {
	if r.Method == http.MethodPost && r.ContentLength != 0 {
		if in, err = web.Decode[In](r); err != nil {
			return in, err
		}
	}
	return in, Fill(r, query, &in)
}

// Fill sets a request's fields from a query or a form, and from the path.
func Fill[In any](r *http.Request, values url.Values, in *In) error {
	paging, err := web.ReadPaging(r, "", func(string) (string, error) { return "", nil })
	if err != nil {
		return err
	}
	if own, hasOwn := any(in).(interface{ DefaultLimit() int }); hasOwn && !values.Has("limit") {
		paging.Limit = own.DefaultLimit()
	}
	values.Set("limit", strconv.Itoa(paging.Limit))
	for _, name := range chi.RouteContext(r.Context()).URLParams.Keys {
		value, err := web.Param(r, name)
		if values.Set(name, value); err != nil {
			return err
		}
	}
	for name, all := range values {
		if !text.Storable(name + strings.Join(all, "")) {
			return web.Refuse(http.StatusBadRequest, "%s holds NUL or bytes that are not UTF-8.", text.Bounded(name, 100))
		}
	}
	_, decoder := codecs()
	if wrong, isWrong := errors.AsType[form.DecodeErrors](decoder.Decode(in, values)); isWrong {
		name := slices.Min(slices.Collect(maps.Keys(wrong)))
		return web.Refuse(http.StatusBadRequest, "%s cannot be read: %v.", name, wrong[name])
	}
	return nil
}
