package broker

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	amqp "github.com/rabbitmq/amqp091-go"

	"example.com/orderflow/internal/text"
)

// HeaderForeign never goes on the wire. In a Message it holds, as JSON, what another client set and the library has
// no field for, so that it is stored with the other headers and comes back on every copy.
const HeaderForeign = "x-foreign"

// maxForeign keeps headers far below a frame. Those that do not fit are counted in headerLeftOut.
const (
	maxForeign    = 16 << 10
	headerLeftOut = "x-headers-left-out"
)

type foreign struct {
	ContentEncoding string           `json:"content_encoding,omitempty"`
	ReplyTo         string           `json:"reply_to,omitempty"`
	AppID           string           `json:"app_id,omitempty"`
	Priority        uint8            `json:"priority,omitempty"`
	Headers         map[string]field `json:"headers,omitempty"`
}

// ContentEncoding is as its publisher set it, such as "gzip".
func (m Message) ContentEncoding() string {
	return readForeign(m.Headers[HeaderForeign]).ContentEncoding
}

// AllHeaders returns every header that the message came with, as text.
func (m Message) AllHeaders() map[string]string {
	all := maps.Clone(m.Headers)
	delete(all, HeaderForeign)
	for name, f := range readForeign(m.Headers[HeaderForeign]).Headers {
		all[name] = header(amqp.Table{name: f.value()}, name)
	}
	return all
}

func readForeign(stored string) (f foreign) {
	if stored != "" {
		_ = json.Unmarshal([]byte(stored), &f)
	}
	return f
}

// keepForeign adds to kept whatever else the delivery has.
func keepForeign(raw amqp.Delivery, kept map[string]string) {
	var others amqp.Table
	add := func(name string, value any) {
		if others == nil {
			others = amqp.Table{}
		}
		others[name] = value
	}
	for name, value := range raw.Headers {
		if _, have := kept[name]; !have && !IsLibraryHeader(name) && !mustNotBeCopied(name) {
			add(name, value)
		}
	}
	// The broker would refuse a copy under another's user id, and would expire it out of its retry or dead-letter queue.
	if raw.UserId != "" {
		add("x-original-user-id", raw.UserId)
	}
	if raw.Expiration != "" {
		add("x-original-expiration", raw.Expiration)
	}
	if others == nil && raw.ContentEncoding == "" && raw.ReplyTo == "" && raw.AppId == "" && raw.Priority == 0 {
		return
	}
	encoded, _ := json.Marshal(foreign{
		ContentEncoding: text.Bounded(raw.ContentEncoding, MaxName),
		ReplyTo:         text.Bounded(raw.ReplyTo, MaxName),
		AppID:           text.Bounded(raw.AppId, MaxName),
		Priority:        raw.Priority,
		Headers:         thoseThatFit(others),
	})
	kept[HeaderForeign] = string(encoded)
}

// mustNotBeCopied is true of the broker's headers and of our own failures. An x-death would trip the broker's cycle
// detection, and a CC would fan the message out again.
func mustNotBeCopied(name string) bool {
	for _, prefix := range []string{"x-first-death-", "x-last-death-", "x-failed-"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return slices.Contains([]string{"x-death", "x-delivery-count", "x-acquired-count", "x-received-from", "CC", "BCC"}, name)
}

func thoseThatFit(headers amqp.Table) map[string]field {
	fitting, size, leftOut := map[string]field{}, 0, int64(0)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		f := newField(headers[name])
		if needs := len(name) + len(f.Type) + len(f.Value); f.Value != nil && utf8.ValidString(name) && size+needs <= maxForeign {
			fitting[name], size = f, size+needs
		} else {
			leftOut++
		}
	}
	if leftOut > 0 {
		fitting[headerLeftOut] = newField(leftOut)
	}
	return fitting
}

func (f foreign) restore(p *amqp.Publishing) {
	p.ContentEncoding, p.ReplyTo, p.AppId, p.Priority = f.ContentEncoding, f.ReplyTo, f.AppID, f.Priority
	for name, header := range f.Headers {
		p.Headers[name] = header.value()
	}
}

// field is a header's value with its AMQP type, which JSON alone would lose. Value is nil if JSON cannot hold it.
type field struct {
	Type  string          `json:"type"`
	Value json.RawMessage `json:"value"`
}

func newField(value any) field {
	kind := fmt.Sprintf("%T", value)
	switch typed := value.(type) {
	case string:
		if !utf8.ValidString(typed) {
			kind, value = "binary string", []byte(typed)
		}
	case []any:
		fields := make([]field, len(typed))
		for i, element := range typed {
			fields[i] = newField(element)
		}
		kind, value = "array", fields
	case amqp.Table:
		fields := map[string]field{}
		for name, member := range typed {
			fields[name] = newField(member)
		}
		kind, value = "table", fields
	}
	encoded, _ := json.Marshal(value)
	return field{kind, encoded}
}

func (f field) value() any {
	switch f.Type {
	case "binary string":
		return string(decode[[]byte](f))
	case "array":
		array := []any{}
		for _, element := range decode[[]field](f) {
			array = append(array, element.value())
		}
		return array
	case "table":
		table := amqp.Table{}
		for name, member := range decode[map[string]field](f) {
			table[text.Bounded(name, MaxName)] = member.value()
		}
		return table
	}
	for _, sample := range []any{
		"", []byte{}, false, int8(0), uint8(0), int16(0), uint16(0), int32(0), uint32(0), int64(0),
		float32(0), float64(0), amqp.Decimal{}, time.Time{},
	} {
		if f.Type == fmt.Sprintf("%T", sample) {
			value := reflect.New(reflect.TypeOf(sample))
			_ = json.Unmarshal(f.Value, value.Interface())
			return value.Elem().Interface()
		}
	}
	return nil
}

func decode[T any](f field) (value T) {
	_ = json.Unmarshal(f.Value, &value)
	return value
}
