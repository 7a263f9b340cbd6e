package words

import "unicode/utf8"

// Append adds the words of [Split] to a list.
func Append(words []string, name string) []string {
	lower, ok := lowerASCII(name)
	if !ok {
		return append(words, Split(name)...)
	}
	start := 0 // the words are cut from lower, so they need no memory of their own
	for i := range len(name) {
		separates := !('a' <= lower[i] && lower[i] <= 'z' || '0' <= lower[i] && lower[i] <= '9')
		upper := name[i] != lower[i]
		if !separates && (!upper || i > 0 && name[i-1] != lower[i-1] && !startsLowerWord(name[i+1:])) {
			continue
		}
		if start < i {
			words = append(words, lower[start:i])
		}
		if start = i; separates {
			start++
		}
	}
	if start < len(name) {
		words = append(words, lower[start:])
	}
	return words
}

func lowerASCII(name string) (lower string, isASCII bool) {
	changed := make([]byte, 0, 128)
	for i := range len(name) {
		c := name[i]
		if c >= utf8.RuneSelf {
			return "", false
		}
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		changed = append(changed, c)
	}
	if string(changed) == name {
		return name, true
	}
	return string(changed), true
}
