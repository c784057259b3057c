package orders

import (
	"bytes"
	"encoding/json"
)

// JSON writes a value as the body of an event is written, in which "<" stays one byte.
func JSON[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
