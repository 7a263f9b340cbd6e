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
	start, afterUpper := 0, false
	cut := func(end int) {
		if start < end {
			words = append(words, strings.ToLower(name[start:end]))
		}
	}
	for i := 0; i < len(name); {
		r, size := utf8.DecodeRuneInString(name[i:])
		upper := unicode.IsUpper(r)
		if isSeparator(r) {
			cut(i)
			start = i + size
		} else if upper && (!afterUpper || startsLowerWord(name[i+size:])) {
			cut(i)
			start = i
		}
		i, afterUpper = i+size, upper
	}
	cut(len(name))
	return words
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// startsLowerWord reports whether the text after a run of capitals takes the
// last of them ("HTTPHeader"), which a plural's "s" ("IDs") or a version's "v"
// ("IPv6") does not.
func startsLowerWord(text string) bool {
	first, size := utf8.DecodeRuneInString(text)
	second, _ := utf8.DecodeRuneInString(text[size:])
	return unicode.IsLower(first) && (unicode.IsLower(second) || first != 's' && first != 'v')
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
