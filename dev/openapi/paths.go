package main

import (
	"net/http"
	"reflect"
	"regexp"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stoewer/go-strcase"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
)

func (d document) paths() map[string]*openapi3.PathItem {
	paths := map[string]*openapi3.PathItem{}
	for _, route := range d.routes {
		words := regexp.MustCompile(`\W+`).ReplaceAllString(route.Method+strings.TrimPrefix(route.Path, "/api"), " ")
		op := &openapi3.Operation{OperationID: strcase.LowerCamelCase(strings.TrimSpace(words)), Summary: route.Summary, Responses: d.responses(route)}
		for _, field := range route.Parameters() {
			op.AddParameter(parameter(route, field))
		}
		if hasBody(route) {
			op.RequestBody = &openapi3.RequestBodyRef{Value: openapi3.NewRequestBody().WithJSONSchemaRef(d.reference(route.In))}
		}
		paths[route.Path] = &openapi3.PathItem{}
		paths[route.Path].SetOperation(route.Method, op)
	}
	return paths
}

func hasBody(route endpoint.Description) bool {
	return route.Method == http.MethodPost && len(route.Parameters()) < len(reflect.VisibleFields(route.In))
}

func parameter(route endpoint.Description, field reflect.StructField) *openapi3.Parameter {
	name := endpoint.NameOf(field)
	p := &openapi3.Parameter{Name: name, In: openapi3.ParameterInQuery, AllowEmptyValue: true}
	if strings.Contains(route.Path, "{"+name+"}") {
		p = openapi3.NewPathParameter(name)
	}
	schema := openapi3.NewStringSchema()
	switch field.Type.Kind() {
	case reflect.Bool:
		schema = openapi3.NewBoolSchema()
	case reflect.Int, reflect.Int64:
		schema = openapi3.NewIntegerSchema()
	case reflect.Slice:
		schema = openapi3.NewArraySchema().WithItems(schema)
	}
	return p.WithDescription(field.Tag.Get("help")).WithSchema(schema)
}

func (d document) responses(route endpoint.Description) *openapi3.Responses {
	responses := openapi3.NewResponsesWithCapacity(3)
	responses.Set("default", &openapi3.ResponseRef{Ref: "#/components/responses/Problem"})
	if route.Out == reflect.TypeFor[endpoint.None]() {
		responses.Set("204", &openapi3.ResponseRef{Value: openapi3.NewResponse().WithDescription("Done.")})
		return responses
	}
	answer := d.reference(route.Out)
	if operation := reflect.TypeFor[opsapi.Operation](); d.hasOperations && route.Acts {
		responses.Set("202", &openapi3.ResponseRef{Ref: "#/components/responses/Started"})
		if route.Out != operation {
			answer = (&openapi3.Schema{AnyOf: openapi3.SchemaRefs{answer, d.reference(operation)}}).NewRef()
		}
	}
	responses.Set("200", &openapi3.ResponseRef{Value: openapi3.NewResponse().WithDescription("The answer.").WithJSONSchemaRef(answer)})
	return responses
}

func (d document) reference(t reflect.Type) *openapi3.SchemaRef {
	if t.Kind() == reflect.Slice {
		return (&openapi3.Schema{Type: &openapi3.Types{openapi3.TypeArray}, Items: d.reference(t.Elem())}).NewRef()
	}
	return &openapi3.SchemaRef{Ref: "#/components/schemas/" + d.nameOf(t)}
}

// nameOf writes a Page[Job] as JobPage.
func (d document) nameOf(t reflect.Type) string {
	if name := d.renamed[t]; name != "" {
		return name
	}
	return regexp.MustCompile(`^(\w+)\[.*\.(\w+)\]$`).ReplaceAllString(strings.Replace(t.Name(), "Counted[", "List[", 1), "$2$1")
}
