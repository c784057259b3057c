package testkit

import (
	"encoding/json"
	"reflect"
	"time"
)

// sampleDepth ends a type that contains itself.
const sampleDepth = 8

// Sample returns a T in which every text is "a", every number is 1, and every list has one element. It fills embedded
// and nested structs too, so an event gets an aggregate id wherever it keeps one.
func Sample[T any]() (value T) {
	fill(reflect.ValueOf(&value).Elem(), sampleDepth)
	return value
}

func fill(v reflect.Value, depth int) {
	switch kind := v.Kind(); {
	case depth == 0:
	case kind == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
		for _, field := range v.Fields() {
			fill(field, depth-1)
		}
	case !v.CanSet():
	case kind == reflect.Struct:
		v.Set(reflect.ValueOf(time.Now().UTC()))
	case kind == reflect.String && v.Type() != reflect.TypeFor[json.Number]():
		v.SetString("a")
	case v.CanInt() || v.CanUint() || v.CanFloat():
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), depth-1)
	case kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8: // bytes may have to be JSON
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), depth-1)
	case kind == reflect.Array:
		for _, element := range v.Seq2() {
			fill(element, depth-1)
		}
	}
}
