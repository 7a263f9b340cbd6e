package evaluate

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/apple/pkl-go/pkl"

	"github.com/tangram-gen/tangram-gen/ir"
)

// framePattern matches one frame of Pkl's stack traces:
//
//	12 | name = missing
//	            ^^^^^^^
//	at app#name (tangram:/package/manifests/app.pkl)
var framePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:│ )*( *(\d+) \| ).*\n(?:│ )*( *)\^+\n(?:│ )*at (.*) \(([^\s,]+)(?:, line \d+)?\)$`)
})

type frame struct {
	line, offset int // the offset counts from the line's first token
	member, uri  string
}

func frames(trace string) []frame {
	var all []frame
	for _, m := range framePattern().FindAllStringSubmatch(trace, -1) {
		line, _ := strconv.Atoi(m[2])
		all = append(all, frame{line, max(len(m[3])-len(m[1]), 0), m[4], m[5]})
	}
	return all
}

// failedLine returns the index of the driver's line at which err arose.
func failedLine(err error, lines int) int {
	for _, f := range frames(err.Error()) {
		if f.uri == "repl:text" {
			return min(max(f.line-1, 0), lines-1)
		}
	}
	return 0
}

// explain turns Pkl's stack trace into one line, placed in the author's code.
func (r *run) explain(err error, entry Entry) error {
	if !errors.As(err, new(*pkl.EvalError)) {
		return err
	}
	trace := err.Error()
	e := &Error{At: ir.Position{File: r.Name(entry.Path), Line: 1, Column: 1}, Message: summary(trace) + advice(trace)}
	all := frames(trace)
	own := append(r.files.modules(), projectFile)
	for _, f := range all {
		uri, _ := url.PathUnescape(f.uri)
		if path, ok := strings.CutPrefix(uri, packageURI); ok && slices.Contains(own, path) {
			e.At = r.source(path).afterIndent(f.line, f.offset)
			return e
		}
	}
	// Only the schema is in the trace when a property was never set.
	if len(all) > 0 {
		_, member, _ := strings.Cut(all[0].member, "#")
		class, property, _ := strings.Cut(member, ".")
		if at, ok := firstLacking(r.sources(entry.Path), class, property); ok {
			e.At = at
		}
	}
	return e
}

// summary returns what Pkl says before and after its first frame, on one line.
func summary(trace string) string {
	const limit = 600
	text := strings.TrimPrefix(strings.TrimSpace(trace), "–– Pkl Error ––")
	if spans := framePattern().FindAllStringIndex(text, 2); len(spans) == 1 {
		text = text[:spans[0][0]] + text[spans[0][1]:]
	} else if len(spans) == 2 {
		hint := text[spans[0][1]:spans[1][0]]
		if strings.ContainsAny(hint, "┌└") { // the frame around a recursion
			hint = ""
		}
		text = strings.Split(text[:spans[0][0]], "┌")[0] + hint
	}
	text = strings.NewReplacer("IOException: ", "", packageURI, "", schemaURI, "@tangram-app-manifest/", scheme+":/", "../").Replace(text)
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}

// advice says what to do about the errors that come from the sandbox.
func advice(trace string) string {
	switch {
	case strings.Contains(trace, "Refusing to read resource `https:") && !strings.Contains(trace, "read("):
		return " A dependency is not in Pkl's cache: fetch it, or run `pkl download-package`."
	case strings.Contains(trace, "Refusing to "):
		return " A manifest can read only the files of its package and the dependencies in PklProject."
	case strings.Contains(trace, "but its value is undefined"):
		return " Give it a value."
	}
	return ""
}
