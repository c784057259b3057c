package workflowtest

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// literal writes a value as Go code in the named package. Unlike %#v, it leaves out the fields that are zero.
func literal(v reflect.Value, inPackage string) string {
	var elements []string
	switch v.Kind() {
	case reflect.Interface:
		return literal(v.Elem(), inPackage)
	case reflect.Pointer:
		if v.IsNil() {
			return "nil"
		}
		return "new(" + literal(v.Elem(), inPackage) + ")"
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			return fmt.Sprintf("%#v", v)
		}
		for field, value := range v.Fields() {
			if !value.IsZero() {
				elements = append(elements, field.Name+": "+literal(value, inPackage))
			}
		}
	case reflect.Slice, reflect.Array:
		for _, element := range v.Seq2() {
			elements = append(elements, literal(element, inPackage))
		}
	case reflect.Map:
		for key, element := range v.Seq2() {
			elements = append(elements, literal(key, inPackage)+": "+literal(element, inPackage))
		}
		slices.Sort(elements)
	case reflect.Invalid:
		return "nil"
	default:
		return fmt.Sprintf("%#v", v)
	}
	name := v.Type().String()
	if inPackage != "" {
		name = regexp.MustCompile(`\b`+inPackage+`\.`).ReplaceAllString(name, "")
	}
	return name + "{" + strings.Join(elements, ", ") + "}"
}
