package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// importKeys makes each line's idempotency key, so that a file is safe to import again.
type importKeys struct{ seen map[[sha256.Size]byte]int }

// importKey is one line's.
type importKey struct {
	name string
	// byReference means that it comes from the order's reference, and not from its content.
	byReference bool
	// repeated means that an earlier line of this file has the same reference.
	repeated bool
}

// next gives one order for each reference. Without a reference, equal lines are separate orders, told apart by how
// many came before.
func (k importKeys) next(line []byte) importKey {
	var order struct {
		Reference string `json:"reference"`
	}
	_ = json.Unmarshal(line, &order) // the API reports what is wrong with a bad line
	if reference := strings.Trim(order.Reference, " "); reference != "" {
		hash := sha256.Sum256([]byte(reference))
		k.seen[hash]++
		return importKey{name: fmt.Sprintf("import:reference:%x", hash), byReference: true, repeated: k.seen[hash] > 1}
	}

	canonical := jsontext.Value(bytes.Clone(line))
	_ = canonical.Format(jsontext.ReorderRawObjects(true))
	hash := sha256.Sum256(canonical)
	k.seen[hash]++
	return importKey{name: fmt.Sprintf("import:%x:%d", hash, k.seen[hash])}
}
