// Package payload turns events and jobs into JSON and back, without the silent changes that encoding/json makes.
package payload

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"unicode/utf8"
)

// Encode returns the value as JSON. It refuses one that would not be whole when it is decoded.
func Encode[T any](value T) ([]byte, error) {
	encoded, err := EncodeAnswer(value) // first, since it refuses a value that holds itself
	if err != nil {
		return nil, err
	}
	return encoded, findLoss(reflect.ValueOf(value))
}

// EncodeAnswer returns the value as JSON, in which "<" stays one byte. It refuses text that is not UTF-8, which
// encoding/json would change.
func EncodeAnswer[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	encoded := bytes.TrimSuffix(out.Bytes(), []byte("\n"))
	if !utf8.Valid(encoded) {
		return nil, errors.New("a MarshalJSON method or a json.RawMessage gave bytes that are not UTF-8")
	}

	mayHaveReplaced := bytes.Contains(encoded, []byte(`\ufffd`)) || bytes.ContainsRune(encoded, utf8.RuneError)
	if !mayHaveReplaced {
		return encoded, nil
	}
	if field := findBadText(reflect.ValueOf(value), "the value"); field != "" {
		return nil, fmt.Errorf("%s holds bytes that are not UTF-8; use a []byte for binary data", field)
	}
	return encoded, nil
}

// findBadText names the struct field that holds text which is not UTF-8, or returns "". It does not name map keys,
// which may be personal data.
func findBadText(v reflect.Value, field string) string {
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return ""
	}
	if _, writesItself := as[json.Marshaler](v); writesItself {
		return ""
	}
	if marshaler, ok := as[encoding.TextMarshaler](v); ok {
		text, _ := marshaler.MarshalText() // it has just succeeded for the encoder
		v = reflect.ValueOf(string(text))
	}

	switch v.Kind() {
	case reflect.String:
		if !utf8.ValidString(v.String()) {
			return field
		}
	case reflect.Pointer, reflect.Interface:
		return findBadText(v.Elem(), field)
	case reflect.Slice, reflect.Array, reflect.Map:
		for key, element := range v.Seq2() {
			if found := cmp.Or(findBadText(key, field), findBadText(element, field)); found != "" {
				return found
			}
		}
	case reflect.Struct:
		for member, value := range v.Fields() {
			if !inJSON(member) {
				continue
			}
			if found := findBadText(value, "the field "+member.Name); found != "" {
				return found
			}
		}
	}
	return ""
}

func inJSON(field reflect.StructField) bool {
	return (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-"
}

// as returns v as an I, if encoding/json would find that it is one.
func as[I any](v reflect.Value) (found I, ok bool) {
	if !v.IsValid() || !v.CanInterface() || v.Kind() == reflect.Interface {
		return found, false
	}
	if v.CanAddr() && v.Kind() != reflect.Pointer {
		v = v.Addr()
	}
	return reflect.TypeAssert[I](v)
}
