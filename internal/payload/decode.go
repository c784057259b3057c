package payload

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
)

const (
	// largestExact is where a float64 stops holding every integer.
	largestExact = 1 << 53
	// exactDigits is how many digits an integer can have and be sure to stay below that.
	exactDigits = 15
)

// Decode is json.Unmarshal, except for an integer beyond 2^53 that lands in an any. A float64 would round it, so it
// becomes an int64, a uint64 or, if neither holds it, a json.Number.
func Decode[T any](encoded []byte, into *T) error {
	if !hasLongNumber(encoded) || !json.Valid(encoded) {
		return json.Unmarshal(encoded, into)
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	narrowNumbers(reflect.ValueOf(into))
	return nil
}

func hasLongNumber(encoded []byte) bool {
	digits := 0
	for _, b := range encoded {
		if b < '0' || b > '9' {
			digits = 0
		} else if digits++; digits > exactDigits {
			return true
		}
	}
	return false
}

// narrowNumbers replaces each json.Number that the decoder has put in an any.
func narrowNumbers(v reflect.Value) {
	if !v.IsValid() {
		return
	}
	if _, readsItself := as[json.Unmarshaler](v); readsItself {
		return
	}
	switch v.Kind() {
	case reflect.Interface:
		if number, ok := as[json.Number](v.Elem()); ok {
			v.Set(narrow(number))
			return
		}
		narrowNumbers(v.Elem())
	case reflect.Pointer:
		narrowNumbers(v.Elem())
	case reflect.Slice, reflect.Array:
		for _, element := range v.Seq2() {
			narrowNumbers(element)
		}
	case reflect.Map:
		for key, element := range v.Seq2() {
			settable := reflect.New(element.Type()).Elem()
			settable.Set(element)
			narrowNumbers(settable)
			v.SetMapIndex(key, settable)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if inJSON(field) {
				narrowNumbers(value)
			}
		}
	}
}

func narrow(number json.Number) reflect.Value {
	written := number.String()
	float, outOfRange := number.Float64()
	isInteger := !strings.ContainsAny(written, ".eE")
	if outOfRange == nil && !isInteger {
		return reflect.ValueOf(float)
	}
	if signed, err := number.Int64(); err == nil {
		if signed >= -largestExact && signed <= largestExact {
			return reflect.ValueOf(float)
		}
		return reflect.ValueOf(signed)
	}
	if unsigned, err := strconv.ParseUint(written, 10, 64); err == nil {
		return reflect.ValueOf(unsigned)
	}
	if wasAFloat := strconv.FormatFloat(float, 'f', -1, 64) == written; wasAFloat {
		return reflect.ValueOf(float)
	}
	return reflect.ValueOf(number)
}
