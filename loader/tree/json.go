package tree

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A scanner reads JSON, with the comments and trailing commas that editors
// allow. Keys and values are substrings of src unless they hold an escape.
type scanner struct {
	*builder
	src  string
	pos  int
	line int32
	// lineStart is the offset of the line's start plus the UTF-8 continuation
	// bytes passed since, so that a column is one subtraction.
	lineStart int
	open      []bracket // the containers being read, outermost first
	stack     []Node    // their items so far
	deepest   int       // the most containers that have been open at once
	ahead     *lookahead
	recent    recentTexts
}

// A bracket is the position where an array or object opened.
type bracket struct {
	position
	char byte
}

func (b *builder) json(src string) (*Node, *parseError) {
	s := scanner{builder: b, src: src, line: 1}
	s.ahead, s.recent = startLookahead(b.file, src), newRecentTexts(len(src))
	defer s.ahead.stop()
	return s.document()
}

func (s *scanner) document() (*Node, *parseError) {
	s.peek()
	root := s.node()
	perr := s.value(&root)
	if perr == nil && (s.peek() != 0 || s.pos < len(s.src)) {
		perr = s.trailing(&root)
	}
	if perr != nil {
		perr.afterString = strings.Contains(s.src[:s.pos], `"`)
		return nil, perr
	}
	return &root, nil
}

func (s *scanner) here() position { return position{s.line, int32(s.pos - s.lineStart + 1)} }

func (s *scanner) node() Node {
	return Node{File: s.file, Line: s.line, Column: int32(s.pos - s.lineStart + 1)}
}

// peek skips space and comments and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	if s.pos < len(s.src) {
		if c := s.src[s.pos]; startsToken[c] {
			return c
		}
	}
	return s.skipSpace()
}

// startsToken marks the bytes that can begin neither space nor a comment.
var startsToken = func() (marks [256]bool) {
	for c := '!'; c <= '~'; c++ {
		marks[c] = c != '/'
	}
	return marks
}()

func (s *scanner) skipSpace() byte {
	src := s.src
	for i := s.pos; i < len(src); i++ {
		switch c := src[i]; {
		case c == ' ' || c == '\t':
		case c == '\n':
			s.line, s.lineStart = s.line+1, i+1
			i = endOfIndent(src, i+1) - 1
		case c == '/' || c >= utf8.RuneSelf:
			s.pos = i
			n := ignorableLength(src[i:])
			if n == 0 {
				return c
			}
			s.advance(n)
			i += n - 1
		default:
			s.pos = i
			return c
		}
	}
	s.pos = len(src)
	return 0
}

// ignorableLength returns the length of the comment, or of the invisible
// character pasted from a web page, that text starts with.
func ignorableLength(text string) int {
	switch r, size := utf8.DecodeRuneInString(text); {
	case r == '\u00a0' || r == '\u200b' || r == '\ufeff':
		return size
	case strings.HasPrefix(text, "//"):
		comment, _, _ := strings.Cut(text, "\n")
		return len(comment)
	case strings.HasPrefix(text, "/*"):
		if end := strings.Index(text[2:], "*/"); end >= 0 {
			return end + len("/**/")
		}
	}
	return 0
}

// advance passes n bytes of any kind.
func (s *scanner) advance(n int) {
	text, end := s.src[s.pos:s.pos+n], s.pos+n
	if lines := strings.Count(text, "\n"); lines > 0 {
		text = text[strings.LastIndexByte(text, '\n')+1:]
		s.line, s.lineStart = s.line+int32(lines), end-len(text)
	}
	s.pos, s.lineStart = end, s.lineStart+continuations(text)
}

func (s *scanner) value(n *Node) (perr *parseError) {
	c := s.peek()
	if s.ahead.reaches(s.pos) && s.adopt(n) {
		return nil
	}
	switch c {
	case '"':
		n.Kind = String
		n.Text, perr = s.quoted()
	case '{':
		n.Kind = Object
		n.Items, perr = s.container(c, '}')
		if perr == nil && mayRepeatKey(n.Items) {
			n.Items, perr = s.dedupeKeys(n.Items)
		}
	case '[':
		n.Kind = Array
		n.Items, perr = s.container(c, ']')
	default:
		perr = s.literal(n)
	}
	return perr
}

func (s *scanner) container(opener, closer byte) ([]Node, *parseError) {
	if len(s.open) == maxDepth {
		return nil, tooDeep(s.here())
	}
	s.open = append(s.open, bracket{s.here(), opener})
	s.deepest = max(s.deepest, len(s.open))
	s.pos++
	base := len(s.stack)
	for s.peek() != closer {
		if perr := s.item(opener == '{'); perr != nil {
			return nil, perr
		}
		if c := s.peek(); c == ',' {
			s.pos++
		} else if c != closer {
			return nil, s.unexpected(`"," or "` + string(closer) + `"`)
		}
	}
	s.pos++
	items := s.allocate(len(s.stack) - base)
	copy(items, s.stack[base:])
	s.stack, s.open = s.stack[:base], s.open[:len(s.open)-1]
	return items, nil
}

// item reads an array's item or an object's member onto the stack.
func (s *scanner) item(keyed bool) (perr *parseError) {
	s.values++
	if s.values > maxValues || len(s.stack) == maxItems {
		return tooMany(s.here())
	}
	n := s.node()
	if keyed {
		if s.peek() != '"' {
			return s.unexpected("a key in double quotes").orYAML()
		}
		n.Key, perr = s.quoted()
		if perr != nil {
			return perr
		}
		if s.peek() != ':' {
			return s.unexpected(`":" after the key`)
		}
		s.pos++
	}
	perr = s.value(&n)
	if perr == nil {
		s.stack = append(s.stack, n)
	}
	return perr
}

// literal reads a number, true, false or null.
func (s *scanner) literal(n *Node) *parseError {
	word := s.word()
	switch {
	case word == "true" || word == "false":
		n.Kind, n.Text = Bool, word
	case word == "null":
	case IsJSONNumber(word):
		n.Kind, n.Text = Number, word
	default:
		return s.notValue(word)
	}
	s.pos += len(word)
	return nil
}

// word returns the run of characters at pos that a literal could consist of.
func (s *scanner) word() string {
	end := s.pos
	for ; end < len(s.src); end++ {
		c := s.src[end]
		if !isDigit(c) && (c|0x20 < 'a' || c|0x20 > 'z') && c != '-' && c != '+' && c != '.' && c != '_' {
			break
		}
	}
	return s.src[s.pos:end]
}

// quoted reads the string at pos. Raw tabs and line breaks in it are kept.
func (s *scanner) quoted() (string, *parseError) {
	src, start, opened := s.src, s.pos+1, s.here()
	escaped := false
	for i := endOfPlain(src, start); i < len(src); i = endOfPlain(src, i+1) {
		switch c := src[i]; {
		case c == '"':
			s.pos = i + 1
			if s.line != opened.line && !s.endsValue() {
				return "", syntaxError(opened, "this string is not closed on its line; add the missing quotation mark")
			}
			if escaped {
				return s.unescape(src[start:i], opened)
			}
			return s.recent.intern(src, start, i), nil
		case c == '\\':
			escaped = true
			if i+1 < len(src) && (src[i+1] == '"' || src[i+1] == '\\') {
				i++
			}
		case c == '\n':
			s.line, s.lineStart = s.line+1, i+1
		case !utf8.RuneStart(c):
			s.lineStart++
		}
	}
	s.pos = len(src)
	return "", truncated(src, "string", opened)
}

// endsValue reports whether what comes next may follow a value. After a string
// of several lines, anything else means that its first line lacks a quote.
func (s *scanner) endsValue() bool {
	ahead := *s
	return strings.IndexByte(",]}\x00", ahead.peek()) >= 0
}

// unescape decodes the inside of a string that opened at the given position.
func (s *scanner) unescape(raw string, opened position) (string, *parseError) {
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
			return "", syntaxError(at, `this backslash starts no JSON escape; write \\ for a backslash itself`)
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
	r = utf16.DecodeRune(r, low)
	if r == utf8.RuneError {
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

// unexpected reports that something other than want stands at pos.
func (s *scanner) unexpected(want string) *parseError {
	rest := s.src[s.pos:]
	if strings.HasPrefix(rest, "/*") {
		return truncated(s.src, "comment", s.here())
	}
	if rest == "" {
		return s.unclosed()
	}
	found, _ := utf8.DecodeRuneInString(rest)
	perr := syntaxError(s.here(), "expected %s but found %q; %s", want, found, s.remedy(want, found))
	perr.maybeYAML = found == '#'
	return perr
}

func (s *scanner) remedy(want string, found rune) string {
	switch {
	case strings.ContainsRune("'‘’“”", found):
		return `write strings in straight double quotes ("), and check that your shell leaves them in`
	case found == ',':
		return "remove this comma, or add what is missing before it"
	case strings.HasPrefix(want, `","`) && (found == '}' || found == ']'):
		return "close the bracket that opens at " + s.open[len(s.open)-1].String() + " first"
	case strings.HasPrefix(want, `","`):
		return `add the missing comma, or write a quotation mark inside a string as \"`
	case strings.HasPrefix(want, "a key"):
		return "put the key in double quotes, and check that your shell leaves them in"
	}
	return "add what is missing here"
}

// notValue reports a word that is no JSON value.
func (s *scanner) notValue(word string) *parseError {
	switch {
	case word == "":
		perr := s.unexpected("a value")
		perr.maybeYAML = s.pos < len(s.src) && strings.IndexByte(",:]}", s.src[s.pos]) < 0
		return perr
	case s.pos+len(word) == len(s.src) && len(s.open) > 0:
		s.pos = len(s.src)
		return s.unclosed()
	}
	return syntaxError(s.here(), "%s is not a JSON value; put text in double quotes, and write true, false, null or a plain decimal number otherwise", quote(word)).orYAML()
}

// unclosed reports the end of the text inside the innermost container.
func (s *scanner) unclosed() *parseError {
	if len(s.open) == 0 {
		return emptyError("holds only comments")
	}
	last := s.open[len(s.open)-1]
	if last.char == '[' {
		return truncated(s.src, "array", last.position)
	}
	return truncated(s.src, "object", last.position)
}

// trailing reports text after the root value.
func (s *scanner) trailing(root *Node) *parseError {
	switch s.src[s.pos] {
	case '{', '[':
		return syntaxError(s.here(), "a second JSON value starts here; keep one value, or make them the items of an array")
	case '}', ']', ',':
		return syntaxError(s.here(), "the value that opens at %s is already closed here; remove the extra closing bracket or comma", positionOf(root))
	}
	return syntaxError(s.here(), "text follows the end of the JSON value; remove it").orYAML()
}
