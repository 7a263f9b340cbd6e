package tree

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/ir"
)

// The codes of this package's findings.
const (
	codeRead      = "source.read"
	codeEmpty     = "source.empty"
	codeKind      = "source.kind"
	codeEncoding  = "source.encoding"
	codeSyntax    = "source.syntax"
	codeLimit     = "source.limit"
	codeDuplicate = "source.duplicate_key"
	codeDocuments = "source.documents"
	codeTag       = "source.tag"
)

// A position is a line and a column, in characters, of the file being read.
type position struct{ line, column int32 }

var fileStart = position{1, 1}

func positionOf(n *Node) position { return position{n.Line, n.Column} }

func (p position) String() string { return fmt.Sprintf("line %d, column %d", p.line, p.column) }

// after returns the position that follows text, if text starts at p.
func (p position) after(text string) position {
	if i := strings.LastIndexByte(text, '\n'); i >= 0 {
		p = position{p.line + int32(strings.Count(text, "\n")), 1}
		text = text[i+1:]
	}
	p.column += int32(utf8.RuneCountInString(text))
	return p
}

func (p position) in(name string) ir.Position {
	return ir.Position{File: name, Line: int(p.line), Column: int(p.column)}
}

// A parseError is the one reason why a file cannot be read.
type parseError struct {
	at            position
	code, message string
	maybeYAML     bool // what is wrong as JSON may be right as YAML
	afterString   bool // a JSON string came before it
}

func newError(at position, code, format string, args ...any) *parseError {
	return &parseError{at: at, code: code, message: fmt.Sprintf(format, args...)}
}

func (e *parseError) orYAML() *parseError {
	e.maybeYAML = true
	return e
}

func (e *parseError) findings(name string) ir.Findings {
	var findings ir.Findings
	findings.Add(ir.Error, e.at.in(name), e.code, "%s", e.message)
	return findings
}

func syntaxError(at position, format string, args ...any) *parseError {
	return newError(at, codeSyntax, format, args...)
}

func emptyError(how string) *parseError {
	return newError(fileStart, codeEmpty, "the input %s; check the download or the command that wrote it", how)
}

// truncated reports that text ends inside something.
func truncated(text, what string, opened position) *parseError {
	return syntaxError(fileStart.after(strings.TrimRight(text, " \t\n")),
		"the text looks cut off: it ends inside the %s that opens at %s; get a complete copy, or close the %[1]s", what, opened)
}

func tooLarge() *parseError {
	return newError(position{}, codeLimit, "the input is larger than the limit of %d MiB; check that it is the right file, or remove the parts you do not need", MaxSize>>20)
}

func tooDeep(at position) *parseError {
	return newError(at, codeLimit, "values are nested deeper than the limit of %d levels; flatten them, for example with $ref", maxDepth)
}

func tooMany(at position) *parseError {
	return newError(at, codeLimit, "the input holds more than the limit of %d million values, or %d million in one list; remove large examples or split it into several files", maxValues/million, maxItems/million)
}

// quote returns users' text in a form that is short and safe to print.
func quote(text string) string {
	const most = 60
	if utf8.RuneCountInString(text) > most {
		return fmt.Sprintf("%.*q...", most, text)
	}
	return strconv.Quote(text)
}
