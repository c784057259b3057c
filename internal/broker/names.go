package broker

import (
	"fmt"
	"unicode/utf8"

	"example.com/orderflow/internal/text"
)

// MaxMessageID is in characters.
const MaxMessageID = 128

// ValidMessageID reports whether an inbox can hold the id.
func ValidMessageID(id string) bool {
	return id != "" && text.Storable(id) && utf8.RuneCountInString(id) <= MaxMessageID
}

// CheckName refuses a name that the broker or the database could not carry.
func CheckName(what, name string) error {
	if name == "" || len(name) > MaxName || !text.Storable(name) {
		return fmt.Errorf("%s must be text of 1 to %d bytes", what, MaxName)
	}
	return nil
}
