package tree

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// A mask hides from the YAML library what real files hold and it refuses or
// misreads: control characters, the line separators of YAML 1.1, and JSON's
// escapes for a slash and for surrogate pairs. Each such character, or the
// backslash of such an escape, gives way to one private-use character, so that
// positions hold. A mask maps those back.
type mask map[rune]rune

const firstStandIn = 0xF0000

func applyMask(text string) (string, mask) {
	start := nextHidden(text)
	if start < 0 {
		return text, nil
	}
	m, standIns, taken, next := mask{}, map[rune]rune{}, privateRunes(text), rune(firstStandIn)
	var out strings.Builder
	out.Grow(len(text))
	for ; start >= 0; start = nextHidden(text) {
		r, size := utf8.DecodeRuneInString(text[start:])
		if standIns[r] == 0 {
			for taken[next] {
				next++
			}
			standIns[r], m[next], taken[next] = next, r, true
		}
		out.WriteString(text[:start])
		out.WriteRune(standIns[r])
		text = text[start+size:]
	}
	out.WriteString(text)
	return out.String(), m
}

// nextHidden returns the offset of the first character to hide, or -1.
func nextHidden(text string) int {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			rest := text[i:]
			if unit, _ := codeUnit(rest); 0xD800 <= unit && unit <= 0xDFFF || hasAnyPrefix(rest, `\/`, `\'`) {
				return i
			}
			if strings.HasPrefix(rest, `\\`) {
				i++
			}
		case ' ' <= c && c <= '~' || c == '\n' || c == '\t':
		default:
			r, size := utf8.DecodeRuneInString(text[i:])
			if r < 0xA0 || strings.ContainsRune("\u2028\u2029\ufeff\ufffe\uffff", r) {
				return i
			}
			i += size - 1
		}
	}
	return -1
}

// privateRunes returns the possible stand-ins that text uses itself.
func privateRunes(text string) map[rune]bool {
	const escapeLength = len(`\U00000000`)
	taken := map[rune]bool{}
	for i, r := range text {
		if r == '\\' && strings.HasPrefix(text[i:], `\U`) && i+escapeLength <= len(text) {
			code, _ := strconv.ParseInt(text[i+2:i+escapeLength], 16, 32)
			r = rune(code)
		}
		if r >= firstStandIn {
			taken[r] = true
		}
	}
	return taken
}

// lift restores a scalar's text. Escapes count only between double quotes.
func (m mask) lift(text string, doubleQuoted bool) string {
	if m == nil || !strings.ContainsFunc(text, func(r rune) bool { return r >= firstStandIn }) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if hidden, ok := m[r]; ok {
			if r = hidden; r == '\\' && doubleQuoted {
				r, size = maskedEscape(text[:size], text[size:])
			}
		}
		out.WriteRune(r)
		text = text[size:]
	}
	return out.String()
}

// maskedEscape decodes the escape whose backslash is standIn and which goes on in
// rest, and returns its size in the masked text.
func maskedEscape(standIn, rest string) (rune, int) {
	const longestPair = 2*unitLength + utf8.UTFMax
	r, size := escape(`\` + strings.Replace(rest[:min(len(rest), longestPair)], standIn, `\`, 1))
	backslashes := 1
	if size > unitLength {
		backslashes = 2
	}
	return r, max(size, 1) + backslashes*(len(standIn)-1)
}
