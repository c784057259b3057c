// Package text makes foreign strings safe to store and to show.
package text

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
)

// Storable reports whether PostgreSQL accepts s as text.
func Storable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsRune(s, 0)
}

// Bounded returns s as storable text of at most limit bytes.
func Bounded(s string, limit int) string {
	const ellipsis = "…"
	s = strings.ToValidUTF8(strings.ReplaceAll(s[:min(len(s), limit+1)], "\x00", "\uFFFD"), "\uFFFD")
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit-len(ellipsis)], "") + ellipsis
}

// Inert spells out the characters that would let s move a cursor, start a line or reverse its neighbours.
func Inert(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// InertLines is Inert for text that is meant to have several lines.
func InertLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Inert(strings.ReplaceAll(line, "\t", "    "))
	}
	return strings.Join(lines, "\n")
}

// Spellings lists what an id may be stored as: as it was typed, without spaces around it, and if it is a UUID, in the
// usual lower case. It is empty for a blank id.
func Spellings(id string) (spellings []string) {
	trimmed := strings.TrimSpace(id)
	if trimmed == "" {
		return nil
	}
	spellings = []string{id, trimmed}
	if parsed, err := uuid.Parse(trimmed); err == nil {
		spellings = append(spellings, parsed.String())
	}
	return slices.Compact(spellings)
}
