package adminapi

import "strings"

// TopicMatches reports whether the key fits the pattern, in which * stands for one word and # for any number.
func TopicMatches(pattern, key string) bool {
	return wordsMatch(strings.Split(pattern, "."), strings.Split(key, "."))
}

func wordsMatch(pattern, words []string) bool {
	switch {
	case len(pattern) == 0:
		return len(words) == 0
	case pattern[0] == "#":
		return wordsMatch(pattern[1:], words) || len(words) > 0 && wordsMatch(pattern, words[1:])
	case len(words) == 0:
		return false
	}
	firstFits := pattern[0] == "*" || pattern[0] == words[0]
	return firstFits && wordsMatch(pattern[1:], words[1:])
}
