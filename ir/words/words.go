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
	return append([]string(nil), Append(make([]string, 0, 32), name)...) // gathered on the stack
}

// Append adds the words of [Split] to a list.
func Append(words []string, name string) []string {
	if IsASCII(name) {
		return appendASCII(words, name)
	}
	return append(words, splitUnicode(name)...)
}

func splitUnicode(name string) []string {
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

// appendASCII cuts all the words out of one lower-case copy, whose offsets are the name's.
func appendASCII(words []string, name string) []string {
	lower := lowerASCII(name)
	for i := 0; i < len(name); i++ {
		if !isAlphanumeric(name[i]) {
			continue
		}
		start := i
		for i+1 < len(name) && isAlphanumeric(name[i+1]) && (!isCapital(name[i+1]) || isCapital(name[i]) && !startsLowerWord(name[i+2:])) {
			i++
		}
		words = append(words, lower[start:i+1])
	}
	return words
}

func lowerASCII(name string) string {
	lower := append(make([]byte, 0, 128), name...) // on the stack
	for i, c := range lower {
		if isCapital(c) {
			lower[i] = c - 'A' + 'a'
		}
	}
	if string(lower) == name {
		return name
	}
	return string(lower)
}

// Key returns the words of a name with nothing between them, which makes its
// spellings alike: "page[size]", "pageSize" and "page_size" give "pagesize".
func Key(name string) string {
	key := make([]byte, 0, 64) // on the stack
	for i := range len(name) {
		switch c := name[i]; {
		case c >= utf8.RuneSelf:
			return strings.Join(splitUnicode(name), "")
		case isCapital(c):
			key = append(key, c-'A'+'a')
		case isAlphanumeric(c):
			key = append(key, c)
		}
	}
	if string(key) == name {
		return name
	}
	return string(key)
}

// IsASCII reports whether text has only ASCII characters.
func IsASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func isCapital(c byte) bool { return 'A' <= c && c <= 'Z' }

func isAlphanumeric(c byte) bool { return 'a' <= c && c <= 'z' || isCapital(c) || '0' <= c && c <= '9' }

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
	size := 0
	for _, word := range words {
		size += len(word)
	}
	name.Grow(size)
	for _, word := range words {
		if first, size := utf8.DecodeRuneInString(word); size > 0 {
			name.WriteRune(unicode.ToUpper(first))
			name.WriteString(word[size:])
		}
	}
	return name.String()
}
