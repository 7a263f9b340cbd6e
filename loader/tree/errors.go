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

// A place is a line and a column, in characters, of the file being read.
type place struct{ line, column int32 }

var top = place{1, 1}

func placeOf(n *Node) place { return place{n.Line, n.Column} }

func (p place) String() string { return fmt.Sprintf("line %d, column %d", p.line, p.column) }

// after returns the place that follows text, if text starts at p.
func (p place) after(text string) place {
	if i := strings.LastIndexByte(text, '\n'); i >= 0 {
		p = place{p.line + int32(strings.Count(text, "\n")), 1}
		text = text[i+1:]
	}
	p.column += int32(utf8.RuneCountInString(text))
	return p
}

func (p place) in(name string) ir.Position {
	return ir.Position{File: name, Line: int(p.line), Column: int(p.column)}
}

// A fault is the one reason why a file cannot be read.
type fault struct {
	at            place
	code, message string
	maybeYAML     bool // what is wrong as JSON may be right as YAML
	afterString   bool // a JSON string came before it
}

func newFault(at place, code, format string, args ...any) *fault {
	return &fault{at: at, code: code, message: fmt.Sprintf(format, args...)}
}

func (f *fault) orYAML() *fault {
	f.maybeYAML = true
	return f
}

func (f *fault) findings(name string) ir.Findings {
	var findings ir.Findings
	findings.Add(ir.Error, f.at.in(name), f.code, "%s", f.message)
	return findings
}

func syntax(at place, format string, args ...any) *fault {
	return newFault(at, codeSyntax, format, args...)
}

func empty(how string) *fault {
	return newFault(top, codeEmpty, "the input %s; check the download or the command that wrote it", how)
}

// cutOff reports that text ends inside something.
func cutOff(text, what string, opened place) *fault {
	return syntax(top.after(strings.TrimRight(text, " \t\n")),
		"the text looks cut off: it ends inside the %s that opens at %s; get a complete copy, or close the %[1]s", what, opened)
}

func tooLarge() *fault {
	return newFault(place{}, codeLimit, "the input is larger than the limit of %d MiB; check that it is the right file, or remove the parts you do not need", MaxSize>>20)
}

func tooDeep(at place) *fault {
	return newFault(at, codeLimit, "values are nested deeper than the limit of %d levels; flatten them, for example with $ref", maxDepth)
}

func tooMany(at place) *fault {
	return newFault(at, codeLimit, "the input holds more than the limit of %d million values, or %d million in one list; remove large examples or split it into several files", maxValues/million, maxItems/million)
}

// quote returns users' text in a form that is short and safe to print.
func quote(text string) string {
	const most = 60
	if utf8.RuneCountInString(text) > most {
		return fmt.Sprintf("%.*q...", most, text)
	}
	return strconv.Quote(text)
}
