package tree

import (
	"strings"
	"unicode/utf8"
)

// unexpected reports that something other than want stands at pos.
func (s *scanner) unexpected(want string) *fault {
	rest := s.src[s.pos:]
	if strings.HasPrefix(rest, "/*") {
		return cutOff(s.src, "comment", s.here())
	}
	if rest == "" {
		return s.unclosed()
	}
	found, _ := utf8.DecodeRuneInString(rest)
	f := syntax(s.here(), "expected %s but found %q; %s", want, found, s.remedy(want, found))
	f.maybeYAML = found == '#'
	return f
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
func (s *scanner) notValue(word string) *fault {
	switch {
	case word == "":
		f := s.unexpected("a value")
		f.maybeYAML = s.pos < len(s.src) && strings.IndexByte(",:]}", s.src[s.pos]) < 0
		return f
	case s.pos+len(word) == len(s.src) && len(s.open) > 0:
		s.pos = len(s.src)
		return s.unclosed()
	}
	return syntax(s.here(), "%s is not a JSON value; put text in double quotes, and write true, false, null or a plain decimal number otherwise", quote(word)).orYAML()
}

// unclosed reports the end of the text inside the innermost container.
func (s *scanner) unclosed() *fault {
	if len(s.open) == 0 {
		return empty("holds only comments")
	}
	last := s.open[len(s.open)-1]
	if last.char == '[' {
		return cutOff(s.src, "array", last.place)
	}
	return cutOff(s.src, "object", last.place)
}

// trailing reports text after the root value.
func (s *scanner) trailing(root *Node) *fault {
	switch s.src[s.pos] {
	case '{', '[':
		return syntax(s.here(), "a second JSON value starts here; keep one value, or make them the items of an array")
	case '}', ']', ',':
		return syntax(s.here(), "the value that opens at %s is already closed here; remove the extra closing bracket or comma", placeOf(root))
	}
	return syntax(s.here(), "text follows the end of the JSON value; remove it").orYAML()
}
