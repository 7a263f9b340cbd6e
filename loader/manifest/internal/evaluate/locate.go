package evaluate

import (
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// locate gives each part of an entry's value the position where it was most
// likely written. A part that was computed takes that of the nearest part
// around it that was not. The entry's own module is the first source.
func locate(value *tree.Node, property string, sources []*source) {
	l := locator{sources}
	module := sources[0].blocks[0]
	value.File, value.Line, value.Column = sources[0].file, 1, 1
	if property == "" {
		l.members(value, module, module.span)
	} else if m := module.members[property]; m != nil {
		m.mark(value, m.from)
		l.inside(value, m.span)
	} else {
		l.inside(value, module.span)
	}
}

type locator struct{ sources []*source }

// inside places the parts of n, which is itself placed and was written in scope.
func (l locator) inside(n *tree.Node, scope span) {
	if n.Is(tree.Object) {
		l.object(n, &scope)
	}
	for item := range n.Elements() {
		inherit(item, n)
		if item.Is(tree.Object) {
			if home, start, ok := l.object(item, &scope); ok {
				home.mark(item, start)
			}
			continue
		}
		if i, ok := scope.find(item); ok {
			scope.mark(item, i)
			scope.from = i + 1
		}
		l.inside(item, scope)
	}
}

// object places the members of n, moves scope past it, and returns where it starts.
func (l locator) object(n *tree.Node, scope *span) (home span, start int, ok bool) {
	b := scope.blockOf(n)
	// A function's result is found by the argument that names it.
	if i, ok := scope.find(identity(n)); ok && (b == nil || i < b.start) {
		call := span{scope.in, i + 1, min(scope.in.endOfCall(i), scope.to)}
		l.members(n, &block{span: span{in: scope.in}, start: i}, call)
		scope.from = call.to
		return call, i, true
	}
	if b != nil {
		scope.from = b.to
		l.members(n, b, b.span)
		return b.span, b.start, true
	}
	if b := l.bestBlock(n); b != nil {
		l.members(n, b, *scope)
		return b.span, b.start, true
	}
	l.members(n, &block{}, *scope)
	return span{}, 0, false
}

// bestBlock looks everywhere for an object that is used away from its
// declaration. A reference to it may have its name too, but has fewer members.
func (l locator) bestBlock(n *tree.Node) (best *block) {
	if identity(n) == nil {
		return nil
	}
	most := 0
	for _, s := range l.sources {
		end := 0
		for _, b := range s.blocks[1:] {
			if b.from < end { // it is a part of another object
				continue
			}
			end = b.to
			if b.declared(n) > most {
				best, most = b, b.declared(n)
			}
		}
	}
	return best
}

// members places each member of n where b declares it, and the others at b.
// The parts of a value that b does not spell out are sought in rest.
func (l locator) members(n *tree.Node, b *block, rest span) {
	isCall := b.in != nil && b.members == nil
	for child := range n.Members() {
		m, scope := b.members[child.Key], rest
		if isCall {
			m = rest.amendment(child.Key)
		}
		inherit(child, n)
		switch {
		case m != nil:
			m.mark(child, m.from)
			if !m.variable {
				scope = m.span
			}
		case b.in != nil && b != b.in.blocks[0]:
			b.mark(child, b.start)
		}
		l.inside(child, scope)
	}
}

func inherit(n, from *tree.Node) { n.File, n.Line, n.Column = from.File, from.Line, from.Column }

func (s span) mark(n *tree.Node, i int) {
	n.File, n.Line, n.Column = s.in.file, s.in.tokens[i].line, s.in.tokens[i].column
}

// find returns the first literal in s that spells the string n.
func (s span) find(n *tree.Node) (int, bool) {
	for i := s.from; i < s.to && n.Is(tree.String); i++ {
		if t := s.in.tokens[i]; t.quoted && t.text == n.Text {
			return i, true
		}
	}
	return 0, false
}

// amendment returns a member of the body that ends a call, as in (f("a")) { b = 1 }.
func (s span) amendment(key string) *member {
	for _, b := range s.blocksIn() {
		if b.to+1 == s.to {
			return b.members[key]
		}
	}
	return nil
}

// blocksIn returns the blocks that open within s.
func (s span) blocksIn() []*block {
	blocks := s.in.blocks[1:]
	after := func(token int) int {
		return sort.Search(len(blocks), func(i int) bool { return blocks[i].from > token })
	}
	return blocks[after(s.from):after(max(s.from, s.to))]
}

// blockOf returns the first block in s that could be the body of n.
func (s span) blockOf(n *tree.Node) *block {
	for _, b := range s.blocksIn() {
		if b.declared(n) > 0 {
			return b
		}
	}
	return nil
}

// declared counts the members of n that b declares. It is 0 if b cannot be n's body.
func (b *block) declared(n *tree.Node) (count int) {
	if id := identity(n); id != nil {
		if m := b.members[id.Key]; m == nil || m.literal == nil || m.literal.text != id.Text {
			return 0
		}
	}
	for name, m := range b.members {
		value := n.Get(name)
		if m.literal != nil && value.Str() != m.literal.text {
			return 0
		}
		if value != nil {
			count++
		}
	}
	return count
}

// identity returns the member that tells n from its siblings, or nil.
func identity(n *tree.Node) *tree.Node {
	for _, key := range []string{"name", "operationId", "version"} {
		if id := n.Get(key); id.Is(tree.String) {
			return id
		}
	}
	return nil
}

// findObjectWithout finds the first object of a class that does not set a property.
func findObjectWithout(sources []*source, class, property string) (ir.Position, bool) {
	for _, s := range sources {
		for _, b := range s.blocks[1:] {
			if b.class == class && b.members[property] == nil {
				var n tree.Node
				b.mark(&n, b.start)
				return n.Position(), true
			}
		}
	}
	return ir.Position{}, false
}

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
			column++
			if r == '\n' {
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
