package store

import (
	"maps"
	"strconv"
	"time"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/lineage"
)

// Envelope is an outbox row as it goes on the wire. docs/events.md describes it.
func Envelope(source string, row ClaimOutboxRow) broker.Message {
	id := row.MessageID.String()
	headers := map[string]string{
		broker.HeaderCausationID:   row.CausationID,
		broker.HeaderSchemaVersion: strconv.Itoa(int(row.SchemaVersion)),
		broker.HeaderTraceparent:   row.Traceparent,
		broker.HeaderID:            id,
		broker.HeaderType:          row.Type,
		broker.HeaderSource:        source,
		broker.HeaderSubject:       row.AggregateID,
		broker.HeaderTime:          row.CreatedAt.UTC().Format(time.RFC3339Nano),
		broker.HeaderSpecVersion:   "1.0",
	}
	if row.Tracestate != "" {
		headers[broker.HeaderTracestate] = row.Tracestate
	}
	maps.Copy(headers, lineage.DecodeHeaders(row.Headers))
	return broker.Message{
		ID:            id,
		Type:          row.Type,
		CorrelationID: row.CorrelationID,
		ContentType:   "application/json",
		Timestamp:     row.CreatedAt,
		Headers:       headers,
		Body:          row.Body,
	}
}
