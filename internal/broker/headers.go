package broker

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"

	"example.com/orderflow/internal/text"
)

// The library's headers. They and the caller's own travel with a message through every retry and replay.
const (
	HeaderCausationID   = "causation_id"
	HeaderSchemaVersion = "schema_version"
	HeaderTraceparent   = "traceparent"
	HeaderTracestate    = "tracestate"
	HeaderID            = "ce-id"
	HeaderType          = "ce-type"
	HeaderSource        = "ce-source"
	HeaderSubject       = "ce-subject"
	HeaderTime          = "ce-time"
	HeaderSpecVersion   = "ce-specversion"
	// These two are on events that have a number within their aggregate.
	HeaderSequence = "sequence"
	HeaderBegan    = "aggregate_began"
	// HeaderOwner is on an event about another service's aggregate, unless its id is a UUID.
	HeaderOwner = "aggregate_owner"
)

// Headers that nearly fill a frame block their queue once the broker adds x-death, so they are kept small.
const (
	maxHeader     = 512
	maxOwnName    = 64
	maxOwnHeaders = 16
)

// IsLibraryHeader reports whether the library itself writes the header.
func IsLibraryHeader(name string) bool {
	switch name {
	case HeaderCausationID, HeaderSchemaVersion, HeaderTraceparent, HeaderTracestate,
		HeaderID, HeaderType, HeaderSource, HeaderSubject, HeaderTime, HeaderSpecVersion,
		HeaderSequence, HeaderBegan, HeaderOwner:
		return true
	}
	return false
}

// CheckOwnHeaders says why headers cannot be a caller's own, if they cannot.
func CheckOwnHeaders(headers map[string]string) error {
	if len(headers) > maxOwnHeaders {
		return fmt.Errorf("there are %d headers; the limit is %d", len(headers), maxOwnHeaders)
	}
	for name, value := range headers {
		switch {
		case reserved(name):
			return fmt.Errorf("the header name %q is reserved, as are all that start with x- or ce-", name)
		case !fits(name, value):
			return fmt.Errorf("header %.70q needs a name of 1 to %d bytes and a value of at most %d, both of text",
				name, maxOwnName, maxHeader)
		}
	}
	return nil
}

func reserved(name string) bool {
	brokers := strings.HasPrefix(name, "x-") || name == "CC" || name == "BCC"
	return brokers || strings.HasPrefix(name, "ce-") || IsLibraryHeader(name)
}

func fits(name, value string) bool {
	smallEnough := len(name) <= maxOwnName && len(value) <= maxHeader
	return name != "" && smallEnough && text.Storable(name) && text.Storable(value)
}

// OwnHeaders returns the caller's own headers, or nil if there are none.
func (m Message) OwnHeaders() (own map[string]string) {
	for name, value := range m.Headers {
		if IsLibraryHeader(name) || name == HeaderForeign {
			continue
		}
		if own == nil {
			own = map[string]string{}
		}
		own[name] = value
	}
	return own
}

// readHeaders keeps the library's headers, and those others that a caller could have set.
func readHeaders(table amqp.Table) map[string]string {
	kept := make(map[string]string, len(table))
	var own map[string]string
	for name, raw := range table {
		value, isText := raw.(string)
		switch {
		case IsLibraryHeader(name):
			if value := header(table, name); value != "" {
				kept[name] = value[:min(len(value), maxHeader)]
			}
		case isText && !reserved(name) && fits(name, value):
			if own == nil {
				own = map[string]string{}
			}
			own[name] = value
		}
	}
	names := slices.Sorted(maps.Keys(own))
	for _, name := range names[:min(len(names), maxOwnHeaders)] {
		kept[name] = own[name]
	}
	return kept
}

// header reads a value of any type as text.
func header(headers amqp.Table, name string) string {
	switch value := headers[name].(type) {
	case nil:
		return ""
	case string:
		return value
	case []byte:
		return string(value)
	default:
		return fmt.Sprint(value)
	}
}
