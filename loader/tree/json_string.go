package tree

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// quoted reads the string at pos. Raw tabs and line breaks in it are kept.
func (s *scanner) quoted() (string, *fault) {
	src, start, opened := s.src, s.pos+1, s.here()
	escaped := false
	for i := start; i < len(src); i++ {
		c := src[i]
		if c > '"' && c < utf8.RuneSelf && c != '\\' {
			continue
		}
		switch {
		case c == '"':
			s.pos = i + 1
			if s.line != opened.line && !s.endsValue() {
				return "", syntax(opened, "this string is not closed on its line; add the missing quotation mark")
			}
			if escaped {
				return s.unescape(src[start:i], opened)
			}
			return src[start:i], nil
		case c == '\\':
			escaped = true
			if i+1 < len(src) && (src[i+1] == '"' || src[i+1] == '\\') {
				i++
			}
		case c == '\n':
			s.line, s.margin = s.line+1, i+1
		case !utf8.RuneStart(c):
			s.margin++
		}
	}
	s.pos = len(src)
	return "", cutOff(src, "string", opened)
}

// endsValue reports whether what comes next may follow a value. After a string
// of several lines, anything else means that its first line lacks a quote.
func (s *scanner) endsValue() bool {
	ahead := *s
	return strings.IndexByte(",]}\x00", ahead.peek()) >= 0
}

// unescape decodes the inside of a string that opened at the given place.
func (s *scanner) unescape(raw string, opened place) (string, *fault) {
	var out strings.Builder
	out.Grow(len(raw))
	for rest := raw; ; {
		i := strings.IndexByte(rest, '\\')
		if i < 0 {
			out.WriteString(rest)
			return out.String(), nil
		}
		out.WriteString(rest[:i])
		rest = rest[i:]
		r, size := escape(rest)
		if size == 0 {
			at := opened.after(`"` + raw[:len(raw)-len(rest)])
			return "", syntax(at, `this backslash starts no JSON escape; write \\ for a backslash itself`)
		}
		out.WriteRune(r)
		rest = rest[size:]
	}
}

// escape decodes the escape that text starts with. Its size is 0 if there is none.
func escape(text string) (r rune, size int) {
	if len(text) < 2 {
		return 0, 0
	}
	if i := strings.IndexByte(`n"\/trbf'`, text[1]); i >= 0 {
		return rune("\n\"\\/\t\r\b\f'"[i]), 2
	}
	r, ok := codeUnit(text)
	if !ok {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, unitLength
	}
	low, _ := codeUnit(text[unitLength:])
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return r, unitLength
	}
	return r, 2 * unitLength
}

const unitLength = len(`\u0000`)

func codeUnit(text string) (rune, bool) {
	if len(text) < unitLength || text[:2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(text[2:unitLength], 16, 16)
	return rune(unit), err == nil
}
