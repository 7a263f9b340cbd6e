package engine

import (
	"bytes"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// A source is parsed JavaScript. The names and literals of its tree are slices of its text.
type source struct {
	text []byte
	tree *js.AST
}

func parseSource(code string) (s source, err error) {
	s.text = append(make([]byte, 0, len(code)+1), code...) // with room for the parser's NUL, it makes no copy
	s.tree, err = js.Parse(parse.NewInputBytes(s.text), js.Options{Inline: true})
	return s, err
}

// offset returns where a literal of the tree starts.
func (s source) offset(literal []byte) int {
	return int(reflect.ValueOf(literal).Pointer() - reflect.ValueOf(s.text).Pointer())
}

// A visitor is called for each node, after those below it.
type visitor func(js.INode)

func (v visitor) Enter(n js.INode) js.IVisitor {
	if name, ok := n.(*js.ClassElementName); ok { // js.Walk stops at it
		js.Walk(v, &name.PropertyName)
	}
	return v
}

func (v visitor) Exit(n js.INode) { v(n) }

type token struct {
	js.TokenType
	text      string
	end, line int
}

// tokens returns those that are neither space nor comment.
func (s source) tokens() (tokens []token) {
	patterns := map[int]bool{} // only the parser can tell one from a division
	js.Walk(visitor(func(n js.INode) {
		if literal, ok := n.(*js.LiteralExpr); ok && literal.TokenType == js.RegExpToken {
			patterns[s.offset(literal.Data)] = true
		}
	}), s.tree)
	lexer := js.NewLexer(parse.NewInputBytes(s.text))
	for offset, line := 0, 1; ; {
		kind, text := lexer.Next()
		if patterns[offset] {
			kind, text = lexer.RegExp()
		}
		offset += len(text)
		switch kind {
		case js.ErrorToken:
			return tokens
		case js.WhitespaceToken, js.LineTerminatorToken, js.CommentToken, js.CommentLineTerminatorToken:
		default:
			tokens = append(tokens, token{kind, string(text), offset, line})
		}
		line += bytes.Count(text, []byte("\n"))
	}
}

var mayNeedNotes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\d_]{16}|throw`) })

// annotate makes a BigInt of each integer that a number would round, as it is when an API sends it. It also has
// each throw note its line, which only an Error would carry. It leaves alone what it cannot parse.
func annotate(code string) string {
	if !mayNeedNotes().MatchString(code) {
		return code
	}
	s, err := parseSource(code)
	if err != nil {
		return code
	}
	var out strings.Builder
	tokens, copied := s.tokens(), 0
	for i, t := range tokens {
		note := ""
		if isUnsafeInteger(t) {
			note = "n"
		} else if t.TokenType == js.ThrowToken && i+1 < len(tokens) && isThrown(tokens[i+1]) && !strings.HasSuffix(tokens[i-1].text, ".") {
			note = fmt.Sprintf(" $tangram_throwsAt(%d),", t.line)
		}
		out.WriteString(code[copied:t.end] + note)
		copied = t.end
	}
	return out.String() + code[copied:]
}

func isUnsafeInteger(t token) bool {
	digits := strings.ReplaceAll(t.text, "_", "")
	if t.text[0] == '0' || strings.Trim(digits, "0123456789") != "" || !js.IsNumeric(t.TokenType) {
		return false
	}
	n, _ := strconv.ParseUint(digits, 10, 64) // the largest, if it is out of range
	return n >= 1<<53
}

// isThrown reports whether t starts a value, so that the "throw" before it is not the name of a member.
func isThrown(t token) bool {
	return js.IsIdentifier(t.TokenType) || js.IsNumeric(t.TokenType) || t.TokenType == js.NullToken || strings.ContainsAny(t.text[:1], "\"'`{[")
}
