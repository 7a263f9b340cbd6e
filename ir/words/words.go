// Package words splits names into words and joins them again, the same way
// wherever a name is derived.
package words

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Split returns the lower-case words of a name written in any convention:
// "getHTTPHeaders", "get_http_headers" and "get http-headers" give the same
// three. Digits stay with the word before them, and all punctuation is dropped.
func Split(name string) []string {
	var words []string
	for field := range strings.FieldsFuncSeq(name, isSeparator) {
		runes, start := []rune(field), 0
		for i := 1; i <= len(runes); i++ {
			if i == len(runes) || startsWord(runes, i) {
				words = append(words, strings.ToLower(string(runes[start:i])))
				start = i
			}
		}
	}
	return words
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func startsWord(runes []rune, i int) bool {
	if !unicode.IsUpper(runes[i]) {
		return false
	}
	if !unicode.IsUpper(runes[i-1]) {
		return true
	}
	// In a run of capitals the last one starts the next word ("HTTPHeader"),
	// unless only a plural's "s" ("IDs") or a version's "v" ("IPv6") follows.
	lowerAt := func(j int) bool { return j < len(runes) && unicode.IsLower(runes[j]) }
	if !lowerAt(i + 1) {
		return false
	}
	return lowerAt(i+2) || runes[i+1] != 's' && runes[i+1] != 'v'
}

// Pascal joins words as "GetHttpHeaders".
func Pascal(words []string) string {
	var name strings.Builder
	for _, word := range words {
		if first, size := utf8.DecodeRuneInString(word); size > 0 {
			name.WriteRune(unicode.ToUpper(first))
			name.WriteString(word[size:])
		}
	}
	return name.String()
}
