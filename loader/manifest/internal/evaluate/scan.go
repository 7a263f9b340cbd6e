package evaluate

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A source is the outline of a Pkl module: enough to find where a value was
// written, which Pkl itself does not tell.
type source struct {
	file   *tree.File
	text   string
	tokens []token
	blocks []*block // in order of opening; the first is the module
}

type token struct {
	text         string // of a string, its value
	quoted       bool
	line, column int32
}

// A span is a range of a source's tokens.
type span struct {
	in       *source
	from, to int
}

// A block is the body of an object.
type block struct {
	span
	start   int    // the token that begins its expression
	class   string // the word before its brace
	members map[string]*member
}

// A member is a property or an entry, from its name to the end of its value.
type member struct {
	span
	literal  *token // its value, if that is one string
	variable bool   // its value is one name, and so was written elsewhere
}

func scan(name, text string) *source {
	s := &source{file: &tree.File{Name: name}, text: text, tokens: tokenize(text)}
	s.scanBlock(0, 0, "")
	return s
}

// is reports whether the token at i is the given word or mark.
func (s *source) is(i int, text string) bool {
	return i >= 0 && i < len(s.tokens) && !s.tokens[i].quoted && s.tokens[i].text == text
}

// scanBlock records the block whose first token is at i, and returns its end.
func (s *source) scanBlock(i, start int, class string) int {
	b := &block{span: span{s, i, len(s.tokens)}, start: start, class: class, members: map[string]*member{}}
	s.blocks = append(s.blocks, b)
	last, depth := &member{}, 0
	for ; i < len(s.tokens) && !s.is(i, "}"); i++ {
		switch name, value := s.memberAt(i); {
		case s.is(i, "{") && i > 0:
			i = s.scanBlock(i+1, s.expressionStart(i), s.tokens[i-1].text)
		case s.is(i, "("):
			depth++
		case s.is(i, ")"):
			depth--
		case depth == 0 && value > 0:
			last.to, last = i, &member{span: span{s, i, i}, literal: s.literalAt(value), variable: s.isVariable(value)}
			if !s.is(i-1, "local") && !s.is(i-2, "local") {
				b.members[name] = last
			}
			i = value - 1
		}
	}
	b.to = min(i, len(s.tokens))
	last.to = b.to
	return i
}

// memberAt recognises `name =`, `name {`, `name: Type =` and `["name"] =`, and
// returns where the value starts, or 0.
func (s *source) memberAt(i int) (name string, value int) {
	t, next := s.tokens[i], i+1
	first, _ := utf8.DecodeRuneInString(t.text)
	switch {
	case s.is(i, "[") && s.is(i+2, "]"):
		t, next = s.tokens[i+1], i+3
	case t.quoted || !isWord(first) || t.text == "new" || s.is(i-1, "new") || s.is(i-1, "."):
		return "", 0
	case s.is(next, ":"):
		for next < len(s.tokens) && s.tokens[next].line == t.line && !s.is(next, "=") {
			next++
		}
	}
	switch {
	case s.is(next, "{"):
		return t.text, next
	case s.is(next, "=") && !s.is(next+1, "="):
		return t.text, next + 1
	}
	return "", 0
}

func (s *source) literalAt(i int) *token {
	if i < len(s.tokens) && s.tokens[i].quoted && !s.is(i+1, "+") && !s.is(i+1, ".") {
		return &s.tokens[i]
	}
	return nil
}

func (s *source) isVariable(i int) bool {
	return i < len(s.tokens) && !s.tokens[i].quoted && strings.TrimFunc(s.tokens[i].text, isWord) == "" &&
		!s.is(i, "new") && !s.is(i+1, "(") && !s.is(i+1, ".")
}

// expressionStart returns the `new` that a brace belongs to, or else the token before it.
func (s *source) expressionStart(brace int) int {
	for _, back := range []int{1, 2, 4} { // new {, new Class {, new module.Class {
		if s.is(brace-back, "new") {
			return brace - back
		}
	}
	return brace - 1
}

// endOfCall returns the end of the call that has an argument at i, with the
// body that amends its result, if there is one.
func (s *source) endOfCall(i int) int {
	end := s.pastClosing(i)
	next := end
	if s.is(next, ".") && s.is(next+2, "(") { // such as .toDynamic()
		next = s.pastClosing(next + 3)
	}
	if s.is(next, ")") && s.is(next+1, "{") {
		return s.pastClosing(next + 2)
	}
	return end
}

// pastClosing returns the token after the bracket that closes around i.
func (s *source) pastClosing(i int) int {
	for depth := 1; depth > 0 && i < len(s.tokens); i++ {
		if s.is(i, "(") || s.is(i, "{") {
			depth++
		} else if s.is(i, ")") || s.is(i, "}") {
			depth--
		}
	}
	return i
}

// afterIndent returns the position that is offset characters past a line's indentation.
func (s *source) afterIndent(line, offset int) ir.Position {
	if lines := strings.Split(s.text, "\n"); line >= 1 && line <= len(lines) {
		offset += len(lines[line-1]) - len(strings.TrimLeft(lines[line-1], " \t"))
	}
	return ir.Position{File: s.file.Name, Line: line, Column: offset + 1}
}

func tokenize(text string) []token {
	var tokens []token
	line, column := int32(1), int32(1)
	for text != "" {
		t, size := nextToken(text)
		if t.text != "" || t.quoted {
			t.line, t.column = line, column
			tokens = append(tokens, t)
		}
		for _, r := range text[:size] {
			if column++; r == '\n' {
				line, column = line+1, 1
			}
		}
		text = text[size:]
	}
	return tokens
}

// nextToken returns the first token of text, which is empty for a space or a comment.
func nextToken(text string) (token, int) {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case unicode.IsSpace(r):
		return token{}, size
	case strings.HasPrefix(text, "//"):
		return token{}, past(text, 2, "\n")
	case strings.HasPrefix(text, "/*"):
		return token{}, past(text, 2, "*/")
	case r == '`':
		size = past(text, 1, "`")
		return token{text: strings.Trim(text[:size], "`")}, size
	case strings.HasPrefix(strings.TrimLeft(text, "#"), `"`):
		return nextString(text)
	case isWord(r):
		size = len(text) - len(strings.TrimLeftFunc(text, isWord))
	}
	return token{text: text[:size]}, size
}

// nextString reads a string. One whose value takes work to find, as with
// interpolation, becomes an unquoted token that matches nothing.
func nextString(text string) (token, int) {
	pounds := text[:strings.IndexByte(text, '"')]
	quote := `"`
	if strings.HasPrefix(text[len(pounds):], `"""`) {
		quote = `"""`
	}
	escape, end := `\`+pounds, quote+pounds
	i := len(pounds) + len(quote)
	for i < len(text) && !strings.HasPrefix(text[i:], end) {
		switch {
		case strings.HasPrefix(text[i:], escape+"("):
			i += len(escape) + parenthesized(text[i+len(escape):])
		case strings.HasPrefix(text[i:], escape):
			i += len(escape) + 1
		default:
			i++
		}
	}
	size := min(i+len(end), len(text))
	if value, err := strconv.Unquote(text[:size]); err == nil {
		return token{text: value, quoted: true}, size
	}
	return token{text: `"`}, size
}

// parenthesized returns the size of the expression in parentheses that text starts with.
func parenthesized(text string) int {
	i := 1
	for depth := 1; depth > 0 && i < len(text); {
		t, size := nextToken(text[i:])
		if !t.quoted && t.text == "(" {
			depth++
		} else if !t.quoted && t.text == ")" {
			depth--
		}
		i += size
	}
	return i
}

// past returns the offset after the first end that follows from.
func past(text string, from int, end string) int {
	if i := strings.Index(text[from:], end); i >= 0 {
		return from + i + len(end)
	}
	return len(text)
}

func isWord(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) }
