// Package topic matches routing keys as an AMQP topic exchange does.
package topic

import "strings"

// Matches reports whether the key fits the pattern, in which * stands for one word and # for any number.
func Matches(pattern, key string) bool {
	return matches(strings.Split(pattern, "."), strings.Split(key, "."))
}

func matches(pattern, words []string) bool {
	switch {
	case len(pattern) == 0:
		return len(words) == 0
	case pattern[0] == "#":
		return matches(pattern[1:], words) || len(words) > 0 && matches(pattern, words[1:])
	case len(words) == 0:
		return false
	}
	firstFits := pattern[0] == "*" || pattern[0] == words[0]
	return firstFits && matches(pattern[1:], words[1:])
}
