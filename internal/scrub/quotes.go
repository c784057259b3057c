package scrub

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// A sentence that a program has written for a person, such as the reason for a review, must outlive an erasure. Only what it
// has quoted from a document can be personal, so those places are noted when it is written.

// Quote is text that a sentence shares with a value of a document.
type Quote struct {
	Text string `json:"text"`
	// Place is the value's path, as in ".customer.name.".
	Place string `json:"place"`
	// Prose is a whole value of several words, which may itself quote anything.
	Prose bool `json:"prose,omitempty"`
}

// QuotesIn finds each value of the documents, and each word of a value, that is in the sentence. It never returns nil.
func QuotesIn(sentence string, documents ...[]byte) []Quote {
	quotes, lowerCase := []Quote{}, strings.ToLower(sentence)
	sentenceWords := wordsOf(lowerCase)
	for _, document := range documents {
		for place, value := range values(document) {
			value = strings.ToLower(strings.TrimSpace(value))
			words := wordsOf(value)
			if len(words) > 1 && strings.Contains(lowerCase, value) {
				quotes = append(quotes, Quote{Text: value, Place: place, Prose: strings.ContainsFunc(value, unicode.IsSpace)})
			}
			for _, word := range words {
				if quote := (Quote{Text: word, Place: place}); slices.Contains(sentenceWords, word) && !slices.Contains(quotes, quote) {
					quotes = append(quotes, quote)
				}
			}
		}
	}
	return quotes
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
}

// values yields each string and number of a document, with its place.
func values(document []byte) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		decoder := jsontext.NewDecoder(bytes.NewReader(document))
		for {
			kind := decoder.PeekKind()
			isValue := (kind == '"' || kind == '0') && !atName(decoder)
			token, err := decoder.ReadToken()
			if err != nil {
				return
			}
			if value := token.String(); isValue && !yield(placeOf(decoder), value) {
				return
			}
		}
	}
}

// Unquote erases from a sentence the person's address, and the quotes that are prose or come from personal fields. A short
// word alone stays, since a flat's number can also be an amount.
func (p Person) Unquote(sentence string, quotes []Quote) string {
	const shortWord = 2
	sentence = string(p.Mentions.Erase([]byte(sentence)))
	longestFirst := slices.SortedFunc(slices.Values(quotes), func(a, b Quote) int { return len(b.Text) - len(a.Text) })
	for _, quote := range longestFirst {
		isShortNumber := len(quote.Text) <= shortWord && strings.Trim(quote.Text, "0123456789") == ""
		if quote.Prose || isAt(quote.Place, p.Fields) && !isShortNumber {
			whole := regexp.MustCompile(`(?i)(^|[^\pL\pN\[])` + regexp.QuoteMeta(quote.Text) + `($|[^\pL\pN])`)
			sentence = string(Mentions{whole}.Erase([]byte(sentence)))
		}
	}
	return sentence
}
