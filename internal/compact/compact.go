// Package compact writes JSON for programs. encoding/json's default spells "<" in six bytes, for the sake of HTML.
package compact

import (
	"bytes"
	"encoding/json"
)

// JSON is json.Marshal without that.
func JSON[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
