package engine

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
)

// In a plan, a mutation returns a placeholder. A proxy can refuse nearly every use of one, but JavaScript
// asks no object whether it is true, null, of a type or the same as another. So each operand
// of such a question is passed through a function of planned.js, which refuses a placeholder.
const (
	helperPrefix = "$tangram_"
	knownHelper  = helperPrefix + "known"
	textHelper   = helperPrefix + "text" // a template's tag
	globalHelper = helperPrefix + "global"
	addHelper    = helperPrefix + "add"
	chainHelper  = helperPrefix + "chain"    // what stands before ?.
	defaultsKey  = helperPrefix + "defaults" // a pattern with a default reads it first
)

// guard returns code with those checks, and with each line where it was.
func guard(code string) (string, error) {
	original, err := parseSource(code)
	if err != nil {
		return "", unreadable(err)
	}
	written := original.tokens()
	for _, t := range written {
		if t.TokenType == js.AndEqToken { // its target cannot be looked at without evaluating it twice
			return "", &lineError{t.line, errors.New("a plan cannot have &&=; write an if")}
		}
	}
	js.Walk(visitor(original.addChecks), original.tree)
	printed, err := parseSource(original.tree.JSString())
	if err != nil {
		return "", unreadable(err)
	}
	return layOut(printed.tokens(), written)
}

func unreadable(err error) error {
	line, reason := 0, err.Error()
	if e, ok := errtype.As[*parse.Error](err); ok {
		line, reason = e.Line, e.Message
	}
	return &lineError{line, fmt.Errorf("this cannot be checked for a plan (%s); write it more plainly", reason)}
}

func (s source) addChecks(node js.INode) {
	switch n := node.(type) {
	case *js.IfStmt:
		check(&n.Cond)
	case *js.WhileStmt:
		check(&n.Cond)
	case *js.DoWhileStmt:
		check(&n.Cond)
	case *js.ForStmt:
		check(&n.Cond)
	case *js.CondExpr:
		check(&n.Cond)
	case *js.SwitchStmt:
		check(&n.Init)
	case *js.CaseClause:
		check(&n.Cond)
	case *js.UnaryExpr:
		checkUnary(n)
	case *js.BinaryExpr:
		checkBinary(n)
	case *js.DotExpr:
		if n.Optional {
			n.X = callOf(chainHelper, n.X)
		}
	case *js.IndexExpr:
		if n.Optional {
			n.X = callOf(chainHelper, n.X)
		}
	case *js.BindingObject:
		checkDefaults(n)
	case *js.TemplateExpr:
		if n.Tag == nil && len(n.List) > 0 {
			n.Tag = helper(textHelper)
		}
	case *js.PropertyName:
		s.restoreQuotes(&n.Literal)
	case *js.ClassDecl:
		for i := range n.List { // js.Walk visits copies of its fields
			s.restoreQuotes(&n.List[i].Name.Literal)
		}
	}
}

func helper(name string) js.IExpr { return &js.Var{Data: []byte(name)} }

func callOf(name string, args ...js.IExpr) js.IExpr {
	call := &js.CallExpr{X: helper(name)}
	for _, arg := range args {
		call.Args.List = append(call.Args.List, js.Arg{Value: &js.GroupExpr{X: arg}})
	}
	return call
}

func check(e *js.IExpr) {
	if *e != nil {
		*e = callOf(knownHelper, *e)
	}
}

// checkDefaults puts "defaultsKey: {} = defaultsKey()", which binds nothing, into a pattern that has a default.
func checkDefaults(n *js.BindingObject) {
	if slices.ContainsFunc(n.List, func(item js.BindingObjectItem) bool { return item.Value.Default != nil }) {
		n.List = slices.Insert(n.List, 0, js.BindingObjectItem{
			Key:   &js.PropertyName{Literal: js.LiteralExpr{TokenType: js.IdentifierToken, Data: []byte(defaultsKey)}},
			Value: js.BindingElement{Binding: &js.BindingObject{}, Default: callOf(defaultsKey)},
		})
	}
}

func checkUnary(n *js.UnaryExpr) {
	if v, ok := ungrouped(n.X).(*js.Var); ok && n.Op == js.TypeofToken && !isDeclared(v) {
		n.X = &js.DotExpr{X: helper(globalHelper), Y: v} // typeof takes a name that does not exist
	}
	if n.Op == js.NotToken || n.Op == js.TypeofToken {
		check(&n.X)
	}
}

func ungrouped(e js.IExpr) js.IExpr {
	if group, ok := e.(*js.GroupExpr); ok {
		return ungrouped(group.X)
	}
	return e
}

func isDeclared(v *js.Var) bool {
	for v.Link != nil {
		v = v.Link
	}
	return v.Decl != js.NoDecl || string(v.Data) == "arguments"
}

func checkBinary(n *js.BinaryExpr) {
	switch n.Op {
	case js.EqEqToken, js.NotEqToken, js.EqEqEqToken, js.NotEqEqToken:
		check(&n.X)
		check(&n.Y)
	case js.AndToken, js.OrToken, js.NullishToken:
		check(&n.X)
	case js.OrEqToken, js.NullishEqToken: // a placeholder in the target would be the result
		n.X = enclosed{n.X, knownHelper + "(", ""}
		n.Y = enclosed{n.Y, "", ")"}
	case js.AddToken:
		n.Op, n.X, n.Y = js.CommaToken, enclosed{n.X, addHelper + "(", ""}, enclosed{n.Y, "", ")"}
	case js.AddEqToken:
		if _, isName := n.X.(*js.Var); isName { // another target would be evaluated twice
			n.Op, n.Y = js.EqToken, callOf(addHelper, n.X, n.Y)
		}
	}
}

// An enclosed expression is printed between two texts. A visitor cannot replace a node, so it encloses one through its operands.
type enclosed struct {
	js.IExpr
	before, after string
}

func (e enclosed) JS(w io.Writer) {
	_, _ = io.WriteString(w, e.before) // to a buffer
	e.IExpr.JS(w)
	_, _ = io.WriteString(w, e.after)
}

// restoreQuotes undoes the parser's reading of the key "1.0" as the number 1.0, which is another key.
func (s source) restoreQuotes(key *js.LiteralExpr) {
	at := s.offset(key.Data)
	if len(key.Data) > 0 && key.TokenType != js.StringToken && at > 0 && at < len(s.text) && (s.text[at-1] == '"' || s.text[at-1] == '\'') {
		*key = js.LiteralExpr{TokenType: js.StringToken, Data: s.text[at-1 : at+len(key.Data)+1]}
	}
}

// isFiller reports whether printing a tree may add or drop such a token.
func isFiller(t token) bool {
	return len(t.text) == 1 && strings.Contains("(){};,:.+=", t.text) || t.text == "+=" || t.text == "return" || strings.HasPrefix(t.text, helperPrefix)
}

// layOut puts the printed tokens on the lines of the written ones. It fails if they are not the same program.
func layOut(printed, written []token) (string, error) {
	if err := takeLines(printed, written); err != nil {
		return "", err
	}
	var out strings.Builder
	line, previous := 1, ""
	for _, t := range printed {
		if t.line > line && mayBreak(previous, t.text) {
			out.WriteString(strings.Repeat("\n", t.line-line))
			line = t.line
		}
		out.WriteString(t.text + " ")
		line, previous = line+strings.Count(t.text, "\n"), t.text
	}
	return out.String(), nil
}

// takeLines gives each printed token the line of the same written one, or 0.
func takeLines(printed, written []token) error {
	for i := range printed {
		printed[i].line = 0
	}
	have, want := essentials(printed), essentials(written)
	for i, t := range want {
		if i == len(have) || have[i].text != t.text || i == len(want)-1 && len(have) > len(want) {
			return &lineError{t.line, errors.New("this cannot be checked for a plan; write it more plainly")}
		}
		have[i].line = t.line
	}
	for i := len(printed) - 2; i >= 0; i-- { // no line may end after return, so it goes with its value
		if printed[i].text == "return" {
			printed[i].line = printed[i+1].line
		}
	}
	return nil
}

// essentials leaves out the fillers, and the second of two that are alike, since {a: a} is printed as {a}.
func essentials(tokens []token) (kept []*token) {
	for i, t := range tokens {
		if !isFiller(t) && (len(kept) == 0 || kept[len(kept)-1].text != t.text) {
			kept = append(kept, &tokens[i])
		}
	}
	return kept
}

// mayBreak reports whether a line can end between two tokens without ending the statement.
func mayBreak(before, after string) bool {
	switch before {
	case "return", "throw", "yield", "async", "break", "continue":
		return false
	case ";", "{", "}":
		return true
	}
	return after != "=>" && after != "++" && after != "--"
}
