package messaging

import (
	"time"

	"example.com/orderflow/internal/guard"
)

// Event is a fact that one service tells others. Its JSON form is the message body. Define it on a struct
// type with value receivers. More methods are optional:
//
//	SchemaVersion() int    the version of the body's shape (default 1); subscribers dead-letter a higher one
//	Validate() error       called on receipt; an error dead-letters the message as unreadable
//	Sequence() (number int64, began time.Time)
//	                       its number within its aggregate, from 1 with no gaps, and when that aggregate began;
//	                       [Options.InOrder] needs it
//	Exchange() string      where it goes, in place of Config.Exchange; a command names its receiver's
//	BusinessKey() string   a queue handles one message of each type and key, whatever their ids
type Event interface {
	// EventType is the routing key, such as "parcel.scanned". It must not depend on the value.
	EventType() string
	// AggregateID names the thing that changed. A process handles one aggregate's messages one at a time.
	AggregateID() string
}

func schemaVersion(event Event) int {
	if versioned, ok := event.(interface{ SchemaVersion() int }); ok {
		return versioned.SchemaVersion()
	}
	return 1
}

type sequenced interface {
	Sequence() (number int64, began time.Time)
}

func businessKey(event Event) string {
	if keyed, ok := event.(interface{ BusinessKey() string }); ok {
		return keyed.BusinessKey()
	}
	return ""
}

func validate(event Event) error {
	if validated, ok := event.(interface{ Validate() error }); ok {
		return guard.Defuse(validated.Validate())
	}
	return nil
}
