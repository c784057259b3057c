package broker

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"example.com/orderflow/internal/scrub"
	"example.com/orderflow/internal/text"
)

// Headers that a consumer adds to a retry or a dead letter.
const (
	headerAttempts = "x-failed-attempts"
	headerQueue    = "x-failed-queue"
	headerReason   = "x-failed-reason"
	headerError    = "x-failed-error"
)

// Why a message was dead-lettered.
const (
	ReasonFailed     = "failed"
	ReasonUnreadable = "unreadable"
	ReasonOverflowed = "overflowed"
	ReasonExpired    = "expired"
	ReasonUnroutable = "unroutable"
)

const (
	// MaxName is AMQP's limit for ids, routing keys and names. Passing it closes the connection.
	MaxName = 255
	// MaxError bounds an error text. Headers that nearly fill a frame block their queue once the broker adds x-death.
	MaxError    = 1024
	maxAttempts = 1 << 20
)

// Message is what stays the same wherever a message goes. Its strings are as they arrived, so they may be any bytes.
type Message struct {
	ID            string
	Type          string
	CorrelationID string
	ContentType   string
	Timestamp     time.Time
	Headers       map[string]string
	Body          []byte
}

// Correlation is the correlation id, as text that can be stored.
func (m Message) Correlation() string { return text.Bounded(m.CorrelationID, MaxName) }

// Causation is the causation id, as text that can be stored.
func (m Message) Causation() string { return text.Bounded(m.Headers[HeaderCausationID], MaxName) }

// Owner is the service that made the aggregate which the message is about, or "" if it does not say.
func (m Message) Owner() string {
	return text.Bounded(cmp.Or(m.Headers[HeaderOwner], m.Headers[HeaderSource]), MaxName)
}

// Time is when the event was written, or zero if the message does not say.
func (m Message) Time() time.Time {
	if written, err := time.Parse(time.RFC3339Nano, m.Headers[HeaderTime]); err == nil {
		return written
	}
	return m.Timestamp
}

// SchemaVersion is 1 for a message that has none, and not ok for one whose version is not a number.
func (m Message) SchemaVersion() (version int, ok bool) {
	version, err := strconv.Atoi(cmp.Or(m.Headers[HeaderSchemaVersion], "1"))
	return version, err == nil
}

// Sequence is the event's number within its aggregate, and when that began. Each is zero if it is not given.
func (m Message) Sequence() (number int64, began time.Time) {
	number, _ = strconv.ParseInt(m.Headers[HeaderSequence], 10, 64)
	began, _ = time.Parse(time.RFC3339Nano, m.Headers[HeaderBegan])
	return number, began
}

// SetSequence fills in the headers of a message that had its number in its body only.
func (m *Message) SetSequence(aggregateID string, number int64) {
	if m.Headers == nil {
		m.Headers = map[string]string{}
	}
	m.Headers[HeaderSubject], m.Headers[HeaderSequence] = aggregateID, strconv.FormatInt(number, 10)
}

// EraseOrigin takes out what the caller behind a message chose, for an aggregate that has been erased.
func (m *Message) EraseOrigin(aggregateID string) {
	headers := map[string]string{}
	for name, value := range m.Headers {
		switch {
		case name == HeaderTracestate, name == HeaderForeign && strings.Contains(value, "@"):
		case IsLibraryHeader(name):
			headers[name] = value
		default:
			headers[name] = scrub.Header(value)
		}
	}
	correlationID, causationID := scrub.Lineage(m.CorrelationID, headers[HeaderCausationID], aggregateID)
	if causationID != "" {
		headers[HeaderCausationID] = causationID
	}
	m.CorrelationID, m.Headers = correlationID, headers
}

// Failure is a message's history of going wrong.
type Failure struct {
	Queue    string
	Reason   string
	Error    string
	Attempts int
}

// Delivery is a message as it came from a queue.
type Delivery struct {
	Message
	Failure Failure
	// Exchange and RoutingKey are those of the last hop.
	Exchange    string
	RoutingKey  string
	Redelivered bool

	// These belong to its Stream, which reads no other field: the rest are the consumer's to change.
	tag      uint64
	size     int
	received time.Time
	written  time.Time
	settled  bool
}

// Attempt comes from our own header. The broker's redelivered flag is also set on messages that were only prefetched.
func (d *Delivery) Attempt() int { return d.Failure.Attempts + 1 }

// Read takes what it can from a delivery. No content makes it fail.
func Read(raw amqp.Delivery) *Delivery {
	headers := readHeaders(raw.Headers)
	keepForeign(raw, headers)
	return &Delivery{
		Message: Message{
			ID:            raw.MessageId,
			Type:          cmp.Or(raw.Type, raw.RoutingKey),
			CorrelationID: raw.CorrelationId,
			ContentType:   raw.ContentType,
			Timestamp:     raw.Timestamp,
			Headers:       headers,
			Body:          raw.Body,
		},
		Failure:     readFailure(raw.Headers),
		Exchange:    raw.Exchange,
		RoutingKey:  raw.RoutingKey,
		Redelivered: raw.Redelivered,
	}
}

// readFailure prefers the broker's x-death to our own headers: republishing strips it, so one that is there
// is the later news.
func readFailure(headers amqp.Table) Failure {
	attempts, _ := strconv.Atoi(header(headers, headerAttempts))
	f := Failure{
		Queue:    text.Bounded(header(headers, headerQueue), MaxName),
		Reason:   header(headers, headerReason),
		Error:    text.Bounded(header(headers, headerError), MaxError),
		Attempts: min(max(attempts, 0), maxAttempts),
	}
	if deaths, _ := headers["x-death"].([]any); len(deaths) > 0 {
		death, _ := deaths[0].(amqp.Table)
		f.Queue = text.Bounded(header(death, "queue"), MaxName)
		switch reason := header(death, "reason"); reason {
		case "maxlen":
			f.Reason = ReasonOverflowed
		case "expired":
			f.Reason = ReasonExpired
		default:
			f.Reason, f.Error = ReasonFailed, text.Bounded("dead-lettered by the broker: "+reason, MaxError)
		}
	} else if f.Reason != ReasonFailed && f.Reason != ReasonUnreadable {
		f.Queue, f.Reason = "", ReasonUnroutable
	}
	return f
}

// Outgoing is a message with somewhere to go. An empty exchange with a queue's name as the key reaches that
// queue alone.
type Outgoing struct {
	Message
	Exchange   string
	RoutingKey string
	Failure    *Failure
}

func (o Outgoing) publishing() amqp.Publishing {
	headers := make(amqp.Table, len(o.Headers))
	for name, value := range o.Headers {
		headers[name] = value
	}
	delete(headers, HeaderForeign)
	if f := o.Failure; f != nil {
		headers[headerAttempts], headers[headerQueue] = int64(f.Attempts), f.Queue
		headers[headerReason], headers[headerError] = f.Reason, text.Bounded(f.Error, MaxError)
	}
	p := amqp.Publishing{
		DeliveryMode: amqp.Persistent, MessageId: o.ID, Type: o.Type, CorrelationId: o.CorrelationID,
		ContentType: o.ContentType, Timestamp: o.Timestamp, Headers: headers, Body: o.Body,
	}
	readForeign(o.Headers[HeaderForeign]).restore(&p)
	return p
}

// check refuses what would close the whole connection if it were sent.
func (o Outgoing) check() error {
	if max(len(o.ID), len(o.Type), len(o.CorrelationID), len(o.Exchange), len(o.RoutingKey)) > MaxName {
		return fmt.Errorf("%w: its id, type, correlation id or destination is over %d bytes", ErrNeverAccepted, MaxName)
	}
	for name, value := range o.Headers {
		if len(value) > maxHeader && name != HeaderForeign {
			return fmt.Errorf("%w: its %s header is over %d bytes", ErrNeverAccepted, name, maxHeader)
		}
	}
	return nil
}
