package webhook

import (
	"encoding/json"
	"reflect"
	"time"

	"example.com/orderflow/internal/payload"
)

// Event is the body that the specification recommends, and that [Send] writes.
type Event[T any] struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      T         `json:"data"`
}

// UnmarshalJSON also takes a timestamp that is a number of seconds or milliseconds since 1970, as many senders write it.
func (e *Event[T]) UnmarshalJSON(body []byte) error {
	var sent struct {
		Type      string    `json:"type"`
		Timestamp timestamp `json:"timestamp"`
		Data      T         `json:"data"`
	}
	err := payload.Decode(body, &sent)
	*e = Event[T]{Type: sent.Type, Timestamp: sent.Timestamp.Time, Data: sent.Data}
	return err
}

type timestamp struct{ time.Time }

func (t *timestamp) UnmarshalJSON(text []byte) error {
	const mostSeconds = 1e11 // which is in the year 5138, or in 1973 as milliseconds
	var number json.Number
	if json.Unmarshal(text, &number) != nil || number == "" {
		return t.Time.UnmarshalJSON(text)
	}
	count, err := number.Float64()
	if count < mostSeconds {
		count *= 1000
	}
	t.Time = time.UnixMilli(int64(count)).UTC()
	return err
}

// onlyType is the type of event that T stands for, or "" if it names none.
func (Event[T]) onlyType() string {
	data := reflect.TypeFor[T]()
	if data.Kind() == reflect.Pointer {
		data = data.Elem()
	}
	if named, ok := reflect.TypeAssert[interface{ EventType() string }](reflect.New(data)); ok {
		return named.EventType()
	}
	return ""
}

// otherType returns the type of a webhook, if a route that takes a T is not meant for it.
func otherType[T any](body []byte) (name string, isOther bool) {
	route, isEvent := any(new(T)).(interface{ onlyType() string })
	var sent struct {
		Type string `json:"type"`
	}
	if !isEvent || route.onlyType() == "" || payload.Decode(body, &sent) != nil {
		return "", false
	}
	return sent.Type, sent.Type != route.onlyType()
}
