package payload

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"
)

// findLoss names a field that holds something and that encoding/json leaves out without a word.
func findLoss(v reflect.Value) error {
	if !v.IsValid() || !mayLose(v.Type()) {
		return nil
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return findLoss(v.Elem())
	case reflect.Slice, reflect.Array, reflect.Map:
		for _, element := range v.Seq2() {
			if err := findLoss(element); err != nil {
				return err
			}
		}
	case reflect.Struct:
		for _, m := range membersOf(v.Type()) {
			value, err := v.FieldByIndexErr(m.Index)
			switch {
			case err != nil || value.IsZero(): // the error is an embedded pointer that is nil
			case m.lostBecause != "":
				return fmt.Errorf(`the field %s would be lost, because %s; if it is not meant to be stored, tag it json:"-"`, m.Name, m.lostBecause)
			default:
				if err := findLoss(value); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// member is a field of a struct, or of a struct that it embeds.
type member struct {
	reflect.StructField
	tag         string
	lostBecause string
}

func membersOf(t reflect.Type) []member {
	members := collect(t, nil, map[reflect.Type]bool{})
	for i, m := range members {
		for j, other := range members {
			sameName := i != j && cmp.Or(m.tag, m.Name) == cmp.Or(other.tag, other.Name)
			if sameName && len(m.Index) == len(other.Index) && (m.tag == "" || other.tag != "") {
				members[i].lostBecause = "another field has the same name in JSON"
			}
		}
		if !m.IsExported() {
			members[i].lostBecause = "it is not exported"
		}
	}
	return members
}

func collect(t reflect.Type, within []int, seen map[reflect.Type]bool) (members []member) {
	seen[t] = true
	defer delete(seen, t)
	for field := range t.Fields() {
		field.Index = append(within[:len(within):len(within)], field.Index...)
		tag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		inner := field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch isEmbedded := field.Anonymous && inner.Kind() == reflect.Struct; {
		case field.Tag.Get("json") == "-", isBookkeeping(inner), isEmbedded && seen[inner]:
		case isEmbedded && (tag == "" || !field.IsExported()):
			members = append(members, collect(inner, field.Index, seen)...)
		default:
			members = append(members, member{StructField: field, tag: tag})
		}
	}
	return members
}

// isBookkeeping reports a lock, or the state that generated code keeps, neither of which is data.
func isBookkeeping(t reflect.Type) bool {
	return t.PkgPath() == "sync" || strings.HasPrefix(t.PkgPath(), "google.golang.org/protobuf/")
}

// losing remembers the answers of mayLose, so that an ordinary value is not looked into at all.
var losing sync.Map

func mayLose(t reflect.Type) bool {
	known, found := losing.Load(t)
	if !found {
		known, _ = losing.LoadOrStore(t, hasLossyPart(t, map[reflect.Type]bool{}))
	}
	return known.(bool)
}

func hasLossyPart(t reflect.Type, seen map[reflect.Type]bool) bool {
	pointer := reflect.PointerTo(t)
	writesItself := pointer.Implements(reflect.TypeFor[json.Marshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]())
	if seen[t] || writesItself {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Interface:
		return true
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return hasLossyPart(t.Elem(), seen)
	case reflect.Struct:
		for _, m := range membersOf(t) {
			if m.lostBecause != "" || hasLossyPart(m.Type, seen) {
				return true
			}
		}
	}
	return false
}
