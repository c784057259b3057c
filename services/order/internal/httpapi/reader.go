package httpapi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/web"
)

// reader walks a JSON body and collects every bad field, where Unmarshal would stop at the first.
// Each method consumes one value, and treats null as absent.
type reader struct {
	decoder *jsontext.Decoder
	faults  []web.FieldError
	faulted map[string]bool
	// stopped is why the rest of the body is not being read.
	stopped error
}

var errGaveUp = errors.New("over a limit")

func readBody[T any](r *http.Request, read func(*reader) T) (value T, err error) {
	body, err := web.Body(r)
	if err != nil {
		return value, err
	}
	return parse(body, read)
}

// readNoBody accepts nothing, or an object with no fields.
func readNoBody(r *http.Request) error {
	body, err := web.Body(r)
	if err != nil || len(bytes.TrimSpace(body)) == 0 {
		return err
	}
	_, err = parse(body, func(r *reader) bool { return r.object(func(string) { r.unknown("none") }) })
	return err
}

func parse[T any](body []byte, read func(*reader) T) (value T, err error) {
	if len(bytes.TrimSpace(body)) == 0 {
		return value, web.Refuse(http.StatusBadRequest, "The body is empty. Send a JSON object.")
	}
	if bytes.IndexByte(body, 0) >= 0 {
		return value, web.Refuse(http.StatusBadRequest, "The body holds NUL bytes. Send UTF-8, or UTF-16 with a byte-order mark.")
	}
	r := &reader{decoder: jsontext.NewDecoder(bytes.NewBuffer(body)), faulted: map[string]bool{}}
	if r.decoder.PeekKind() == 'n' {
		r.fault("must be an object")
	}
	value = read(r)
	if r.stopped == nil {
		if _, err := r.decoder.ReadToken(); !errors.Is(err, io.EOF) {
			r.stopped = errors.New("something follows the first value")
		}
	}
	if r.stopped != nil && !errors.Is(r.stopped, errGaveUp) {
		return value, web.Refuse(http.StatusBadRequest, "The body is not valid JSON: %s.", strings.TrimPrefix(r.stopped.Error(), "jsontext: "))
	}
	if len(r.faults) > 0 {
		problem := web.Refuse(http.StatusUnprocessableEntity, "%s %s.", cmp.Or(r.faults[0].Pointer, "The body"), r.faults[0].Detail)
		if len(r.faults) > 1 {
			problem.Detail += fmt.Sprintf(" See errors for all %d bad fields.", len(r.faults))
		}
		problem.Errors = r.faults
		return value, problem
	}
	return value, nil
}

// fault blames the value that was just read.
func (r *reader) fault(detail string) { r.faultAt(string(r.decoder.StackPointer()), detail) }

func (r *reader) faultAt(pointer, detail string) {
	if !r.faulted[pointer] && r.stopped == nil {
		r.faulted[pointer] = true
		r.faults = append(r.faults, web.FieldError{Pointer: pointer, Detail: detail})
	}
}

// require blames a field of the object that was just read, unless it is present or already at fault.
func (r *reader) require(field string, present bool) {
	if !present {
		r.faultAt(string(r.decoder.StackPointer())+field, "is required")
	}
}

func (r *reader) giveUp(pointer, detail string) {
	r.faultAt(pointer, detail)
	r.stopped = errGaveUp
}

func (r *reader) unknown(known string) {
	r.stopped = r.decoder.SkipValue()
	r.fault("is an unknown field; the fields here are " + known)
}

// open reads the first token of a value of the wanted kind. It skips a value of any other.
func (r *reader) open(kind jsontext.Kind, want string) (token jsontext.Token, ok bool) {
	if found := r.decoder.PeekKind(); found != kind {
		if r.stopped = r.decoder.SkipValue(); found != 'n' {
			r.fault("must be " + want)
		}
		return token, false
	}
	token, r.stopped = r.decoder.ReadToken()
	return token, r.stopped == nil
}

// until calls next up to the closing token.
func (r *reader) until(end jsontext.Kind, next func()) bool {
	for r.stopped == nil && r.decoder.PeekKind() != end {
		next()
	}
	if r.stopped == nil {
		_, r.stopped = r.decoder.ReadToken()
	}
	return r.stopped == nil
}

func (r *reader) object(field func(name string)) bool {
	_, ok := r.open('{', "an object")
	return ok && r.until('}', func() {
		var name jsontext.Token
		if name, r.stopped = r.decoder.ReadToken(); r.stopped == nil {
			field(name.String())
		}
	})
}

func (r *reader) array(element func()) bool {
	_, ok := r.open('[', "an array")
	return ok && r.until(']', element)
}

func (r *reader) text() (string, bool) {
	token, ok := r.open('"', "a string")
	if !ok {
		return "", false
	}
	value := token.String()
	if strings.ContainsRune(value, 0) {
		r.fault("must not hold NUL")
	}
	return value, true
}

// number returns a number as it was written.
func (r *reader) number(want string) (string, bool) {
	token, ok := r.open('0', want+", without quotes")
	if !ok {
		return "", false
	}
	return token.String(), true
}

func (r *reader) whole(number string, present bool, least int64, want string) (int64, bool) {
	value, err := strconv.ParseInt(number, 10, 64)
	switch {
	case !present:
	case value > events.MaxAmount:
		r.fault(fmt.Sprintf("must be at most %d", events.MaxAmount))
	case err != nil || value < least:
		r.fault("must be " + want)
	default:
		return value, true
	}
	return 0, false
}
