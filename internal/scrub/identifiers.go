package scrub

import (
	"strings"

	"github.com/google/uuid"

	"example.com/orderflow/internal/lineage"
)

// These are for the rows of a person's own aggregates, where any text that they or their data shaped has to go.

// Text erases free text, such as an error, which can quote a name or a street in any form.
func Text(text string) string {
	if text == "" {
		return ""
	}
	return Erased
}

// Lineage replaces a correlation id that a caller chose with the aggregate's id, so that its messages stay linked. A UUID
// says nothing of anyone, and stays. The first message of a chain has the correlation id as its causation id too.
func Lineage(correlationID, causationID, aggregateID string) (correlation, causation string) {
	if correlationID == "" || uuid.Validate(correlationID) == nil {
		return correlationID, causationID
	}
	if causationID == correlationID {
		return aggregateID, aggregateID
	}
	return aggregateID, causationID
}

// Header erases a value that holds an email address. Others stay, since work that is unfinished may need them.
func Header(value string) string {
	if strings.Contains(value, "@") {
		return Erased
	}
	return value
}

// Headers is Header for each of the values in their stored form.
func Headers(stored string) string {
	if !strings.Contains(stored, "@") {
		return stored
	}
	headers := lineage.DecodeHeaders(stored)
	for name, value := range headers {
		headers[name] = Header(value)
	}
	return lineage.EncodeHeaders(headers)
}
