// Package scrub takes personal data out of JSON documents and out of text.
package scrub

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Erased stands where something was.
const Erased = "[erased]"

// Fields erases the values at the paths, such as "customer.email". A path passes through arrays, and may begin at
// any depth. Text becomes Erased and a number 0, so that the document still decodes. Every other byte stays, as does
// whatever follows a point at which the document stops being JSON.
func Fields(document []byte, paths []string) []byte {
	var scrubbed []byte
	copied, start := 0, max(bytes.IndexAny(document, "{["), 0) // past any byte-order mark
	decoder := jsontext.NewDecoder(bytes.NewReader(document[start:]), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		kind := decoder.PeekKind()
		if isScalarValue := (kind == '"' || kind == '0') && !atName(decoder); !isScalarValue {
			if _, err := decoder.ReadToken(); err != nil {
				break
			}
			continue
		}
		value, err := decoder.ReadValue()
		if err != nil {
			break
		}
		if string(value) != `""` && isAt(placeOf(decoder), paths) {
			end := start + int(decoder.InputOffset())
			scrubbed = append(append(scrubbed, document[copied:end-len(value)]...), replacement(kind)...)
			copied = end
		}
	}
	if copied == 0 {
		return document
	}
	return append(scrubbed, document[copied:]...)
}

func replacement(kind jsontext.Kind) string {
	if kind == '0' {
		return "0"
	}
	return `"` + Erased + `"`
}

func atName(decoder *jsontext.Decoder) bool {
	kind, tokens := decoder.StackIndex(decoder.StackDepth())
	return kind == '{' && tokens%2 == 0
}

// placeOf ignores case, as Go's decoder does.
func placeOf(decoder *jsontext.Decoder) string {
	place, depth := ".", 0
	for step := range decoder.StackPointer().Tokens() {
		depth++
		if kind, _ := decoder.StackIndex(depth); kind == '{' {
			place += strings.ToLower(step) + "."
		}
	}
	return place
}

func isAt(place string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(place, "."+strings.ToLower(path)+".") })
}

// Mentions finds an email address in any case, but not as a part of a longer one.
type Mentions struct{ pattern *regexp.Regexp }

// MentionsOf returns the Mentions of an address.
func MentionsOf(address string) Mentions {
	const (
		// An apostrophe after a letter is a part of an address, as in o'ann@example.com. Any other is a quotation mark.
		before = `(^|[^\pL\pN\pM._+'-]|(?:^|[^\pL\pN])'|\\u003c|\\[nt])`
		after  = `($|[^\pL\pN\pM.-]|\.$|\.[^\pL\pN])`
	)
	return Mentions{regexp.MustCompile(`(?i)` + before + regexp.QuoteMeta(address) + after)}
}

// ForPostgres returns the same search for the operator ~*.
func (m Mentions) ForPostgres() string {
	return strings.NewReplacer(`(?i)`, ``, `\pL\pN\pM`, `[:alnum:]`, `\pL\pN`, `[:alnum:]`).Replace(m.pattern.String())
}

// In reports whether the text has one.
func (m Mentions) In(text []byte) bool { return m.pattern.Match(text) }

// InKey is In for a key, in which a prefix such as "welcome-" may be joined to the address. Someone else's address can
// look the same, so use it only for a key of the person's own aggregate.
func (m Mentions) InKey(key string) bool {
	for i, r := range key {
		startsAPart := i == 0 || r == '-' || r == '_'
		if startsAPart && m.In([]byte(strings.TrimLeft(key[i:], "-_"))) {
			return true
		}
	}
	return false
}

// Erase puts Erased in place of each.
func (m Mentions) Erase(text []byte) []byte {
	for range 2 { // one character between two mentions can be a part of only one match
		text = m.pattern.ReplaceAll(text, []byte("${1}"+Erased+"${2}"))
	}
	return text
}
