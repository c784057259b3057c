package workflow

import (
	"cmp"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/workflow/internal/machine"
)

// fieldsOf lists what an operator fills in for an action. The library's own actions have no type, and no fields.
func fieldsOf(action reflect.Type) []adminapi.WorkflowField {
	fields := []adminapi.WorkflowField{}
	if action == nil {
		return fields
	}
	for _, field := range reflect.VisibleFields(action) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.IsExported() && !field.Anonymous && name != "-" {
			optional := strings.Contains(options, "omitempty") || strings.Contains(options, "omitzero")
			fields = append(fields, adminapi.WorkflowField{Name: cmp.Or(name, field.Name), Type: typeName(field.Type), Required: !optional})
		}
	}
	return fields
}

func typeName(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return typeName(t.Elem())
	case t.Kind() == reflect.Bool:
		return "boolean"
	case zero.CanInt() || zero.CanUint() || zero.CanFloat():
		return "number"
	}
	return "text"
}

// fillIn makes an action's JSON from what an operator has typed.
func fillIn(action reflect.Type, typed map[string]string) ([]byte, error) {
	refuse := func(format string, args ...any) ([]byte, error) {
		return nil, web.Refuse(http.StatusUnprocessableEntity, format, args...)
	}
	members, fields := map[string]json.RawMessage{}, fieldsOf(action)
	for name := range typed {
		if !slices.ContainsFunc(fields, func(field adminapi.WorkflowField) bool { return field.Name == name }) {
			return refuse("This action has no field %q.", name)
		}
	}
	for _, field := range fields {
		value := strings.TrimSpace(typed[field.Name])
		switch {
		case value == "" && field.Required:
			return refuse("This action needs the field %s.", field.Name)
		case value == "":
			continue
		case field.Type == "text":
			members[field.Name], _ = json.Marshal(value)
		default:
			members[field.Name] = json.RawMessage(strings.ToLower(value))
		}
		body, err := json.Marshal(members)
		if err == nil {
			_, err = machine.Decode(body, action)
		}
		if err != nil || string(members[field.Name]) == "null" {
			return refuse("%q is not a value for the field %s, which takes a %s.", value, field.Name, field.Type)
		}
	}
	return json.Marshal(members)
}

// helpOf says what an action does, and when to take it.
func helpOf(d *machine.Definition, action string) string {
	switch action {
	case machine.DeliverAgain:
		return "Gives the message to the workflow again. Take it once the cause is gone, as after a release that has a rule for it."
	case machine.DropMessage:
		return "Gives the message up for good. Take it if the message needs nothing done, or if you have done that by hand."
	}
	if t := d.TypeOf(action); t != nil {
		if described, has := reflect.Zero(t).Interface().(interface{ ActionHelp() string }); has {
			return described.ActionHelp()
		}
	}
	return ""
}
