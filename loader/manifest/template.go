package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// splitExpressions yields each "{{expression}}" of a template with the text before
// it, and last the remaining text with "". An unclosed one runs to the end.
func splitExpressions(template string) iter.Seq2[string, string] {
	return func(yield func(text, expression string) bool) {
		for {
			at := expressionPattern().FindStringIndex(template)
			if at == nil {
				yield(template, "")
				return
			}
			if !yield(template[:at[0]], template[at[0]:at[1]]) {
				return
			}
			template = template[at[1]:]
		}
	}
}

var (
	expressionPattern = pattern(`(?s)\{\{(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|.)*?(?:\}\}|$)`)
	tokenPattern      = pattern(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[\pL_][\pL\pN_.-]*|\S`)
	escapePattern     = pattern(`\\(['"\\])`)
)

// An expression is the part of Jinja that connectors use: names, strings,
// parentheses, "~" to concatenate, and the filter b64encode.
type expression struct {
	tokens  []string
	resolve func(name string) (id string, err error)
	err     error
}

// maxTokens bounds how deep an expression can nest.
const maxTokens = 200

func parseExpression(text string, resolve func(string) (string, error)) ([]ir.Part, error) {
	inner, closed := strings.CutSuffix(text[len("{{"):], "}}")
	if !closed {
		return nil, errors.New(`has a "{{" that is never closed; close it with "}}"`)
	}
	e := expression{tokens: tokenPattern().FindAllString(inner, maxTokens+1), resolve: resolve}
	if len(e.tokens) > maxTokens {
		return nil, errors.New("has an expression that is too long; shorten it")
	}
	parts := e.concatenation()
	if len(e.tokens) > 0 {
		e.unexpected(e.next())
	}
	return parts, e.err
}

func (e *expression) next() (token string) {
	if len(e.tokens) > 0 {
		token, e.tokens = e.tokens[0], e.tokens[1:]
	}
	return token
}

func (e *expression) take(token string) bool {
	return len(e.tokens) > 0 && e.tokens[0] == token && e.next() != ""
}

// fail records the first error.
func (e *expression) fail(err error) { e.err = cmp.Or(e.err, err) }

func (e *expression) unexpected(token string) {
	const remedy = "write names and quoted text, joined by ~, with parentheses and the filter b64encode"
	if token == "" {
		e.fail(errors.New("has an expression that ends too soon; " + remedy))
	}
	e.fail(fmt.Errorf("has an unexpected %s in an expression; %s", token, remedy))
}

func (e *expression) concatenation() []ir.Part {
	parts := e.filtered()
	for e.take("~") || e.take("+") {
		parts = append(parts, e.filtered()...)
	}
	return parts
}

func (e *expression) filtered() []ir.Part {
	parts := e.operand()
	for e.take("|") {
		if filter := e.next(); filter != "b64encode" || e.take("(") && !e.take(")") {
			e.unexpected(filter)
		}
		parts = []ir.Part{{Base64: parts}}
	}
	return parts
}

func (e *expression) operand() []ir.Part {
	switch token := e.next(); {
	case token == "(":
		parts := e.concatenation()
		if !e.take(")") {
			e.unexpected(e.next())
		}
		return parts
	case len(token) > 1 && (token[0] == '\'' || token[0] == '"'):
		return []ir.Part{{Text: escapePattern().ReplaceAllString(token[1:len(token)-1], "$1")}}
	case len(token) > 1:
		if e.take("[") { // secrets['a name']
			key := e.next()
			token += "." + strings.Trim(key, `'"`)
			if !e.take("]") {
				e.unexpected(key)
			}
		}
		id, err := e.resolve(token)
		e.fail(err)
		return []ir.Part{{Value: id}}
	default:
		e.unexpected(token)
		return nil
	}
}
