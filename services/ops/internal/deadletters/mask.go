package deadletters

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

const (
	masked = "•••"
	// maxDepth bounds how deep a body is shown. Indenting costs the square of the depth.
	maxDepth = 12
)

// mask shows only what is at the public paths. A member's name can be personal too, so those that lead to no
// public path are only counted.
func mask(body []byte, public []string) string {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	var value any
	if !json.Valid(body) || decoder.Decode(&value) != nil {
		return fmt.Sprintf("(%d bytes that are not JSON, masked)", len(body))
	}
	root := &field{}
	for _, path := range public {
		root.declare(path)
	}
	shown, _ := json.MarshalIndent(root.mask(value, 0), "", "  ")
	return string(shown)
}

// field is a step on the way to some public paths, or the end of one.
type field struct {
	public  bool
	members map[string]*field
}

func (f *field) declare(path string) {
	for name := range strings.SplitSeq(path, ".") {
		if f.members == nil {
			f.members = map[string]*field{}
		}
		if f.members[name] == nil {
			f.members[name] = &field{}
		}
		f = f.members[name]
	}
	f.public = true
}

func (f *field) mask(value any, depth int) any {
	if depth > maxDepth {
		return masked
	}
	switch value := value.(type) {
	case map[string]any:
		shown := map[string]any{}
		for name, member := range f.members {
			if inner, present := value[name]; present {
				shown[name] = member.mask(inner, depth+1)
			}
		}
		if hidden := len(value) - len(shown); hidden > 0 {
			shown[masked] = fmt.Sprintf("%d masked", hidden)
		}
		return shown
	case []any:
		for i, element := range value {
			value[i] = f.mask(element, depth+1)
		}
		return value
	}
	if f.public {
		return value
	}
	return masked
}

// indent lays a body out for reading, if it is JSON and not deeply nested.
func indent(body []byte) string {
	var out bytes.Buffer
	mayBeDeep := bytes.Count(body, []byte("{"))+bytes.Count(body, []byte("[")) > 1000
	if mayBeDeep || json.Indent(&out, body, "", "  ") != nil {
		return strings.ToValidUTF8(string(body), "\uFFFD")
	}
	return out.String()
}
