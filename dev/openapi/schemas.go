package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3gen"
	"github.com/google/uuid"
)

// schemas returns one for each of the document's types, and for each struct within those.
func (d document) schemas(comments comments) (openapi3.Schemas, error) {
	types := slices.Clone(d.types)
	for _, route := range d.routes {
		if types = append(types, route.Out); hasBody(route) {
			types = append(types, route.In)
		}
	}
	sources := map[*openapi3.Schema]reflect.Type{}
	generator := openapi3gen.NewGenerator(openapi3gen.SchemaCustomizer(
		func(_ string, t reflect.Type, tag reflect.StructTag, schema *openapi3.Schema) error {
			refine(t, tag, schema, comments)
			if len(schema.Properties) > 0 {
				sources[schema] = t
			}
			return nil
		}))
	for _, t := range types {
		if _, err := generator.GenerateSchemaRef(t); err != nil {
			return nil, err
		}
	}

	schemas := openapi3.Schemas{}
	for ref := range generator.SchemaRefs {
		ref.Ref = ""
		t := sources[ref.Value]
		if t == nil {
			continue
		}
		name := d.nameOf(t)
		if other := schemas[name]; other != nil && sources[other.Value] != t {
			return nil, fmt.Errorf("%s and %s need different names", t, sources[other.Value])
		}
		schemas[name], ref.Ref = ref.Value.NewRef(), "#/components/schemas/"+name
	}
	return schemas, nil
}

// refine adds what the generator does not read: the comments, the enum tags, and the options of the json tags.
func refine(t reflect.Type, tag reflect.StructTag, schema *openapi3.Schema, comments comments) {
	switch {
	case t == reflect.TypeFor[uuid.UUID]():
		*schema = *openapi3.NewUUIDSchema()
	case t == reflect.TypeFor[json.RawMessage]():
		*schema = *openapi3.NewObjectSchema()
	case strings.HasSuffix(tag.Get("json"), ",string"):
		*schema = *openapi3.NewStringSchema()
	}
	for value := range strings.FieldsSeq(tag.Get("enum")) {
		schema.Enum = append(schema.Enum, value)
	}
	if len(schema.Properties) == 0 {
		return
	}
	schema.Description = comments.ofType(t)
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := schema.Properties[name]
		if property == nil {
			continue
		}
		if mayBeAbsent := strings.Contains(options, "omit"); mayBeAbsent {
			property.Value.Nullable = false
		} else {
			schema.Required = append(schema.Required, name)
		}
		if isShared := len(property.Value.Properties) > 0; !isShared {
			property.Value.Description = cmp.Or(comments.ofField(t, field), field.Tag.Get("help"))
		}
	}
}
