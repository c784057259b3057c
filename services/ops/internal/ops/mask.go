package ops

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

const (
	masked = "•••"
	// maxDepth bounds how deep a body is shown. Indenting costs the square of the depth.
	maxDepth = 12
)

// mask shows a body's shape, and the values of the few fields that are known not to be personal. An
// allow-list keeps the fields of a new event hidden until someone has thought about them.
func mask(body []byte) string {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	var value any
	if !json.Valid(body) || decoder.Decode(&value) != nil {
		return fmt.Sprintf("(%d bytes that are not JSON, masked)", len(body))
	}
	shown, _ := json.MarshalIndent(maskValue("", value, 0), "", "  ")
	return string(shown)
}

func maskValue(field string, value any, depth int) any {
	if depth > maxDepth {
		return masked
	}
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			value[name] = maskValue(name, member, depth+1)
		}
		return value
	case []any:
		for i, element := range value {
			value[i] = maskValue(field, element, depth+1)
		}
		return value
	}
	if value == nil || slices.Contains([]string{"id", "order_id", "status", "version", "currency", "sku", "quantity", "created_at", "updated_at"}, field) ||
		strings.HasSuffix(field, "_amount") {
		return value
	}
	return masked
}

// indent lays a body out for reading, if it is JSON and not deeply nested.
func indent(body []byte) string {
	var out bytes.Buffer
	if bytes.Count(body, []byte("{"))+bytes.Count(body, []byte("[")) > 1000 || json.Indent(&out, body, "", "  ") != nil {
		return strings.ToValidUTF8(string(body), "\uFFFD")
	}
	return out.String()
}
