package machine

import (
	"encoding/json"
	"fmt"
	"reflect"
	"sync"

	"github.com/stoewer/go-strcase"

	"example.com/orderflow/internal/payload"
)

// Message is something that has happened, in the form in which it can be stored.
type Message struct {
	Name string          `json:"name"`
	Body json.RawMessage `json:"body"`
	// ID is that of the event, if it is one.
	ID string `json:"id,omitempty"`
	// Source is set unless it is an event or a signal.
	Source Source `json:"source,omitempty"`
	// Call is the kind of the call that it is the end of.
	Call string `json:"call,omitempty"`
}

// Source is where a message comes from.
type Source string

// The sources other than an event or a signal.
const (
	FromTimer    Source = "timer"
	FromAnswer   Source = "answer"
	FromGivingUp Source = "giving up"
	FromOperator Source = "operator"
)

// The actions for a message that no rule could take.
const (
	DeliverAgain = "deliver-again"
	DropMessage  = "drop-message"
)

// NoStart names the timer that runs while messages wait for a start. It is not among an instance's timers.
const NoStart = "no start"

// NameOf is an event's type, a message's own MessageName, or else the name of its Go type, as in "try-again".
func NameOf(message any) string {
	switch named := message.(type) {
	case interface{ MessageName() string }:
		return named.MessageName()
	case interface{ EventType() string }:
		return named.EventType()
	case nil:
		return "nil"
	}
	messageType := reflect.Indirect(reflect.ValueOf(message)).Type()
	name, known := typeNames.Load(messageType)
	if !known {
		name, _ = typeNames.LoadOrStore(messageType, strcase.KebabCase(messageType.Name()))
	}
	return name.(string)
}

// typeNames remembers the name of each type, because every step looks through its state's rules by name.
var typeNames sync.Map

// Encode returns a message from the source.
func Encode(value any, source Source) (Message, error) {
	body, err := payload.Encode(value)
	if err != nil {
		err = fmt.Errorf("encode %s: %w", NameOf(value), err)
	}
	return Message{Name: NameOf(value), Body: body, Source: source}, err
}

// Decode returns a message's body as the given type.
func Decode(body []byte, as reflect.Type) (any, error) {
	into := reflect.New(as)
	target := into.Interface()
	err := payload.Decode(body, &target)
	return into.Elem().Interface(), err
}

// GaveUpName is the name of the message which says that a call has been parked.
func GaveUpName(call string) string { return "gave-up-on-" + call }

// GaveUp returns that message.
func GaveUp(call, cause string) Message {
	body, _ := json.Marshal(map[string]string{"cause": cause})
	return Message{Name: GaveUpName(call), Body: body, Source: FromGivingUp, Call: call}
}
