package broker

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"example.com/orderflow/internal/text"
)

// Headers that travel with a message through every retry and replay. Nothing else is copied: an x-death
// would trip the broker's cycle detection, and a CC would fan the message out again.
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
	maxHeader   = 512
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
	raw         amqp.Delivery
}

// Ack settles the delivery, and with earlier every one before it on its channel.
func (d Delivery) Ack(earlier bool) error { return d.raw.Ack(earlier) }

// Read takes what it can from a delivery. No content makes it fail.
func Read(raw amqp.Delivery) Delivery {
	d := Delivery{
		Message: Message{
			ID: raw.MessageId, Type: cmp.Or(raw.Type, raw.RoutingKey), CorrelationID: raw.CorrelationId,
			ContentType: raw.ContentType, Timestamp: raw.Timestamp, Headers: map[string]string{}, Body: raw.Body,
		},
		Failure:  readFailure(raw.Headers),
		Exchange: raw.Exchange, RoutingKey: raw.RoutingKey, Redelivered: raw.Redelivered,
		raw: amqp.Delivery{Acknowledger: raw.Acknowledger, DeliveryTag: raw.DeliveryTag},
	}
	for _, name := range [...]string{HeaderCausationID, HeaderSchemaVersion, HeaderTraceparent, HeaderTracestate,
		HeaderID, HeaderType, HeaderSource, HeaderSubject, HeaderTime, HeaderSpecVersion} {
		if value := header(raw.Headers, name); value != "" {
			d.Headers[name] = value[:min(len(value), maxHeader)]
		}
	}
	return d
}

// readFailure prefers the broker's x-death to our own headers: republishing strips it, so one that is there is the later news.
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

// Outgoing is a message with somewhere to go. An empty exchange with a queue's name as the key reaches that queue alone.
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
	if f := o.Failure; f != nil {
		headers[headerAttempts], headers[headerQueue] = int64(f.Attempts), f.Queue
		headers[headerReason], headers[headerError] = f.Reason, text.Bounded(f.Error, MaxError)
	}
	return amqp.Publishing{
		DeliveryMode: amqp.Persistent, MessageId: o.ID, Type: o.Type, CorrelationId: o.CorrelationID,
		ContentType: o.ContentType, Timestamp: o.Timestamp, Headers: headers, Body: o.Body,
	}
}

// check refuses what would close the whole connection if it were sent.
func (o Outgoing) check() error {
	if max(len(o.ID), len(o.Type), len(o.CorrelationID), len(o.Exchange), len(o.RoutingKey)) > MaxName {
		return fmt.Errorf("%w: its id, type, correlation id or destination is over %d bytes", ErrNeverAccepted, MaxName)
	}
	for name, value := range o.Headers {
		if len(value) > maxHeader {
			return fmt.Errorf("%w: its %s header is over %d bytes", ErrNeverAccepted, name, maxHeader)
		}
	}
	return nil
}
