// Package lineage carries, in a context, where the work in that context came from.
package lineage

import (
	"context"
	"encoding/json"

	"github.com/google/uuid"
)

// Lineage is handed on from a request to its events, and from an event to whatever its handler starts.
type Lineage struct {
	CorrelationID string
	// CausationID is empty for work that a request started.
	CausationID string
	// AggregateID is what the work is about, if that is known.
	AggregateID string
	// AggregateOwner is the service that made that aggregate. It is empty for this service.
	AggregateOwner string
	// Headers are the caller's own. The map is shared, so copy it before changing it.
	Headers map[string]string
}

// OwnerOf is what to store as the owner of new work about an aggregate. A UUID needs none.
func (l Lineage) OwnerOf(aggregateID string) string {
	if aggregateID != l.AggregateID || uuid.Validate(aggregateID) == nil {
		return ""
	}
	return l.AggregateOwner
}

type key struct{}

// With returns a context that carries l.
func With(ctx context.Context, l Lineage) context.Context { return context.WithValue(ctx, key{}, l) }

// From returns the context's lineage, which may be empty.
func From(ctx context.Context) Lineage {
	l, _ := ctx.Value(key{}).(Lineage)
	return l
}

// EncodeHeaders returns the stored form of headers: a JSON object, or "" for none.
func EncodeHeaders(headers map[string]string) string {
	if len(headers) == 0 {
		return ""
	}
	encoded, _ := json.Marshal(headers) // a map of strings always encodes
	return string(encoded)
}

// DecodeHeaders undoes EncodeHeaders. Anything else gives no headers.
func DecodeHeaders(stored string) map[string]string {
	if stored == "" {
		return nil
	}
	var headers map[string]string
	_ = json.Unmarshal([]byte(stored), &headers)
	return headers
}
