package tree

import (
	"strings"
	"unicode/utf8"
)

// A scanner reads JSON, with the comments and trailing commas that editors
// allow. Keys and values are substrings of src unless they hold an escape.
type scanner struct {
	*builder
	src  string
	pos  int
	line int32
	// margin is the offset of the line's start plus the UTF-8 continuation
	// bytes passed since, so that a column is one subtraction.
	margin int
	open   []bracket // the containers being read, outermost first
	stack  []Node    // their items so far
}

// A bracket is the place where an array or object opened.
type bracket struct {
	place
	char byte
}

func (b *builder) json(src string) (*Node, *fault) {
	s := scanner{builder: b, src: src, line: 1}
	s.peek()
	root := s.node()
	f := s.value(&root)
	if f == nil && (s.peek() != 0 || s.pos < len(src)) {
		f = s.trailing(&root)
	}
	if f != nil {
		f.afterString = strings.Contains(src[:s.pos], `"`)
		return nil, f
	}
	return &root, nil
}

func (s *scanner) here() place { return place{s.line, int32(s.pos - s.margin + 1)} }

func (s *scanner) node() Node {
	return Node{File: s.file, Line: s.line, Column: int32(s.pos - s.margin + 1)}
}

// peek skips space and comments and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	src := s.src
	for i := s.pos; i < len(src); i++ {
		switch c := src[i]; {
		case c == ' ' || c == '\t':
		case c == '\n':
			s.line, s.margin = s.line+1, i+1
		case c == '/' || c >= utf8.RuneSelf:
			s.pos = i
			n := fillerLength(src[i:])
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

// fillerLength returns the length of the comment, or of the invisible
// character pasted from a web page, that text starts with.
func fillerLength(text string) int {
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
	for end := s.pos + n; s.pos < end; s.pos++ {
		if c := s.src[s.pos]; c == '\n' {
			s.line, s.margin = s.line+1, s.pos+1
		} else if !utf8.RuneStart(c) {
			s.margin++
		}
	}
}

func (s *scanner) value(n *Node) (f *fault) {
	switch c := s.peek(); c {
	case '"':
		n.Kind = String
		n.Text, f = s.quoted()
	case '{':
		n.Kind = Object
		n.Items, f = s.container(c, '}')
		if f == nil {
			n.Items, f = s.distinct(n.Items)
		}
	case '[':
		n.Kind = Array
		n.Items, f = s.container(c, ']')
	default:
		f = s.literal(n)
	}
	return f
}

func (s *scanner) container(opener, closer byte) ([]Node, *fault) {
	if len(s.open) == maxDepth {
		return nil, tooDeep(s.here())
	}
	s.open = append(s.open, bracket{s.here(), opener})
	s.pos++
	base := len(s.stack)
	for s.peek() != closer {
		if f := s.item(opener == '{'); f != nil {
			return nil, f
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
func (s *scanner) item(keyed bool) (f *fault) {
	n := s.node()
	if s.values++; s.values > maxValues || len(s.stack) == maxItems {
		return tooMany(s.here())
	}
	if keyed {
		if s.peek() != '"' {
			return s.unexpected("a key in double quotes").orYAML()
		}
		if n.Key, f = s.quoted(); f != nil {
			return f
		}
		if s.peek() != ':' {
			return s.unexpected(`":" after the key`)
		}
		s.pos++
	}
	if f = s.value(&n); f == nil {
		s.stack = append(s.stack, n)
	}
	return f
}

// literal reads a number, true, false or null.
func (s *scanner) literal(n *Node) *fault {
	word := s.word()
	switch {
	case word == "true" || word == "false":
		n.Kind, n.Text = Bool, word
	case word == "null":
	case isJSONNumber(word):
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
