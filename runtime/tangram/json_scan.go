package tangram

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// A scanner reads JSON piece by piece. Its first error sticks and moves it to
// the end of the data, so callers check once, in finish.
type scanner struct {
	data     []byte
	pos      int
	depth    int
	maxDepth int
	err      error
}

// newScanner skips a byte order mark, as RFC 8259 allows.
func newScanner(data []byte, maxDepth int) scanner {
	rest := bytes.TrimPrefix(data, []byte("\uFEFF"))
	return scanner{data: data, pos: len(data) - len(rest), maxDepth: maxDepth}
}

func (s *scanner) fail(reason string) {
	if s.err == nil {
		s.err = fmt.Errorf("invalid JSON at byte %d: %s", s.pos, reason)
	}
	s.pos = len(s.data)
}

func (s *scanner) expected(what string) {
	found := "the end"
	if s.pos < len(s.data) {
		r, _ := utf8.DecodeRune(s.data[s.pos:])
		found = fmt.Sprintf("%q", r)
	}
	s.fail("expected " + what + ", found " + found)
}

// finish demands the end of the data and returns the first error.
func (s *scanner) finish() error {
	s.peek()
	if s.pos < len(s.data) {
		s.expected("the end")
	}
	return s.err
}

// peek skips white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.pos < len(s.data); s.pos++ {
		if c := s.data[s.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// accept consumes c if it is the very next byte.
func (s *scanner) accept(c byte) bool {
	if s.pos < len(s.data) && s.data[s.pos] == c {
		s.pos++
		return true
	}
	return false
}

// enter consumes the bracket that peek found and reports whether an element
// follows it. Arrays and objects are read as
//
//	for more := s.enter(']'); more; more = s.next(']') { ... }
func (s *scanner) enter(closer byte) bool {
	if s.depth >= s.maxDepth {
		s.fail(fmt.Sprintf("nested more than %d levels deep", s.maxDepth))
		return false
	}
	s.pos++
	if s.peek() == closer {
		s.pos++
		return false
	}
	s.depth++
	return true
}

// next consumes what follows an element and reports whether another comes.
func (s *scanner) next(closer byte) bool {
	if s.peek() == ',' {
		s.pos++
		return true
	}
	if !s.accept(closer) {
		s.expected("',' or '" + string(rune(closer)) + "'")
	}
	s.depth--
	return false
}

// key consumes a member's name and the colon after it.
func (s *scanner) key() []byte {
	if s.peek() != '"' {
		s.expected("a name in double quotes")
		return nil
	}
	name := s.text()
	if s.peek() != ':' {
		s.expected("':'")
		return nil
	}
	s.pos++
	return name
}

// skip checks and consumes a value, and returns its text.
func (s *scanner) skip() []byte {
	c := s.peek()
	start := s.pos
	switch c {
	case '{':
		for more := s.enter('}'); more; more = s.next('}') {
			s.key()
			s.skip()
		}
	case '[':
		for more := s.enter(']'); more; more = s.next(']') {
			s.skip()
		}
	case '"':
		s.skipText()
	case 't', 'f':
		s.boolean()
	case 'n':
		s.literal("null")
	default:
		s.number()
	}
	return s.data[start:s.pos:s.pos]
}

func (s *scanner) literal(word string) {
	if end := s.pos + len(word); end <= len(s.data) && string(s.data[s.pos:end]) == word {
		s.pos = end
		return
	}
	s.expected("a value")
}

func (s *scanner) boolean() bool {
	if s.peek() == 't' {
		s.literal("true")
		return true
	}
	s.literal("false")
	return false
}

func (s *scanner) number() []byte {
	start := s.pos
	s.accept('-')
	if !s.accept('0') {
		s.digits("a value")
	}
	if s.accept('.') {
		s.digits("a digit")
	}
	if s.accept('e') || s.accept('E') {
		_ = s.accept('+') || s.accept('-')
		s.digits("a digit")
	}
	return s.data[start:s.pos]
}

func (s *scanner) digits(what string) {
	start := s.pos
	for s.pos < len(s.data) && isDecimalDigit(s.data[s.pos]) {
		s.pos++
	}
	if s.pos == start {
		s.expected(what)
	}
}

func isDecimalDigit(c byte) bool { return '0' <= c && c <= '9' }

// skipPlain moves past the bytes of a string that stand for themselves in
// ASCII. It tests eight at a time: most of a JSON text is such bytes.
func (s *scanner) skipPlain() {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	data, i := s.data, s.pos
	for ; i+8 <= len(data); i += 8 {
		w := binary.LittleEndian.Uint64(data[i:])
		control, quote, backslash := w-ones*' ', (w^ones*'"')-ones, (w^ones*'\\')-ones
		if special := (w | control | quote | backslash) & highs; special != 0 {
			s.pos = i + bits.TrailingZeros64(special)/8
			return
		}
	}
	for i < len(data) && isPlainByte(data[i]) {
		i++
	}
	s.pos = i
}

func isPlainByte(c byte) bool { return c >= ' ' && c < utf8.RuneSelf && c != '"' && c != '\\' }

// text consumes the string that peek found and returns its content, which may
// be a part of the data. What is not Unicode becomes U+FFFD.
func (s *scanner) text() []byte {
	start := s.pos + 1
	if s.skipText() {
		return s.data[start : s.pos-1]
	}
	if s.err != nil {
		return nil
	}
	content := make([]byte, 0, s.pos-start)
	for s.pos = start; ; {
		run := s.pos
		s.skipPlain()
		content = append(content, s.data[run:s.pos]...)
		if s.accept('"') {
			return content
		}
		r, _ := s.specialRune()
		content = utf8.AppendRune(content, r)
	}
}

// skipText consumes a string and reports whether its content is as written.
func (s *scanner) skipText() (verbatim bool) {
	s.pos++
	for verbatim = true; s.err == nil; {
		s.skipPlain()
		if s.accept('"') {
			return verbatim
		}
		if _, same := s.specialRune(); !same {
			verbatim = false
		}
	}
	return false
}

// specialRune consumes a character that skipPlain stopped at.
func (s *scanner) specialRune() (r rune, verbatim bool) {
	if s.accept('\\') {
		return s.escape(), false
	}
	if s.pos == len(s.data) || s.data[s.pos] < ' ' {
		s.expected(`a closing '"'`)
		return 0, false
	}
	r, size := utf8.DecodeRune(s.data[s.pos:])
	s.pos += size
	return r, size > 1
}

// escape consumes what follows a backslash.
func (s *scanner) escape() rune {
	const letters, meanings = `"\/nrtbf`, "\"\\/\n\r\t\b\f"
	for i := range len(letters) {
		if s.accept(letters[i]) {
			return rune(meanings[i])
		}
	}
	if !s.accept('u') {
		s.expected("an escape sequence")
		return 0
	}
	r := s.codeUnit()
	if end := s.pos; utf16.IsSurrogate(r) {
		if s.accept('\\') && s.accept('u') {
			if pair := utf16.DecodeRune(r, s.codeUnit()); pair != utf8.RuneError || s.err != nil {
				return pair
			}
		}
		s.pos, r = end, utf8.RuneError
	}
	return r
}

func (s *scanner) codeUnit() (r rune) {
	for range 4 {
		digit := -1
		if s.pos < len(s.data) {
			digit = bytes.IndexByte([]byte("0123456789abcdefABCDEF"), s.data[s.pos])
		}
		if digit < 0 {
			s.expected("a hexadecimal digit")
			return 0
		}
		if digit >= 16 {
			digit -= 6
		}
		r = r<<4 | rune(digit)
		s.pos++
	}
	return r
}
