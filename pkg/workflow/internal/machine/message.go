package machine

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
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
	// Call is the key of the call that it is the end of.
	Call string `json:"call,omitempty"`
	// Named is the name of the timer or call that it comes from, if that has one.
	Named string `json:"named,omitempty"`
	// From is the other workflow, if one has sent it.
	From *Ref `json:"from,omitempty"`
}

// Source is where a message comes from.
type Source string

// The sources other than an event or a signal.
const (
	FromTimer    Source = "timer"
	FromAnswer   Source = "answer"
	FromGivingUp Source = "giving up"
	FromOperator Source = "operator"
	// FromWithdrawal is the news that a call has been withdrawn in time, and FromTooLate that it has not.
	FromWithdrawal    Source = "withdrawal"
	FromTooLate       Source = "too late"
	FromParentToStart Source = "parent, to start"
	FromParent        Source = "parent"
	FromChild         Source = "child"
	FromChildAtEnd    Source = "child, at its end"
	FromAliases       Source = "aliases"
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

// GaveUp returns that message, for the call that has the key.
func GaveUp(call, cause string) Message {
	kind, _ := SplitKey(call)
	body, _ := json.Marshal(map[string]string{"cause": cause})
	return Message{Name: GaveUpName(kind), Body: body, Source: FromGivingUp, Call: call}
}

// WithdrawnName is the name of the message which says whether a call was withdrawn in time.
func WithdrawnName(call string) string { return "withdrew-" + call }

// Withdrawn returns that message, for the call that has the key.
func Withdrawn(call string, inTime bool) Message {
	kind, _ := SplitKey(call)
	m := Message{Name: WithdrawnName(kind), Body: fmt.Appendf(nil, `{"in_time":%t}`, inTime), Source: FromTooLate, Call: call}
	if inTime {
		m.Source = FromWithdrawal
	}
	return m
}

// nameMark comes before the name in a key.
const nameMark = " #"

// Key is what a workflow knows a timer or a call by: the timer's message or the call's kind, and then its name if it has one.
func Key(of, name string) string {
	if name == "" {
		return of
	}
	return of + nameMark + name
}

// SplitKey undoes Key.
func SplitKey(key string) (of, name string) {
	of, name, _ = strings.Cut(key, nameMark)
	return of, name
}
