// Package evaluate runs the Pkl modules of a package in a sandbox, and returns
// their values as trees that know where each part was written.
package evaluate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/apple/pkl-go/pkl"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A Request says what to evaluate, and how.
type Request struct {
	FS      fs.FS                    // the package: all that Pkl can read
	Name    func(path string) string // what findings call a file of FS
	Lock    *tree.Node               // manifests/PklProject.deps.json
	Entries []Entry

	Program  string // empty: look for it
	CacheDir string // empty: Pkl's own
	Fetch    bool
	Timeout  time.Duration
	Memory   int64 // bytes
}

// An Entry is a module whose value is wanted.
type Entry struct {
	Path     string // in the package
	Property string // empty for the whole module
}

// A Result holds the value of each entry, by its path.
type Result struct {
	Values map[string]*tree.Node
	// BuiltIn is the lock's entry for the schema, if ours stood in for it.
	BuiltIn *tree.Node
}

// An Error says why evaluation failed, and where.
type Error struct {
	At      ir.Position
	Message string
}

// Error returns the message, without the position.
func (e *Error) Error() string { return e.Message }

// Run evaluates the project file and then all entries at once. No Pkl process
// is left when it returns.
func Run(ctx context.Context, req Request) (*Result, error) {
	program, err := findProgram(req.Program)
	if err != nil {
		return nil, err
	}
	cache := cacheAt(req.CacheDir)
	if req.Fetch {
		if err := cache.fetch(ctx, program, req.Lock); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, req.Timeout, fmt.Errorf(
		"evaluation timed out after %v; look for a loop or a recursion that does not end", req.Timeout))
	defer cancel()
	r := &run{Request: req, program: program, cache: cache}
	lock, builtIn := r.lock()
	r.builtIn, r.files = builtIn, newSandbox(req.FS, lock)
	texts, err := r.render(ctx)
	if err != nil {
		return nil, err
	}
	return r.parse(texts)
}

type run struct {
	Request
	program string
	cache   cache
	files   *sandbox
	builtIn *tree.Node
}

// render returns the JSON of each entry. Pkl must be told a project's
// dependencies before it can evaluate the file that declares them, so it starts
// with those that the lock implies, and again in the rare case that they differ.
func (r *run) render(ctx context.Context) (texts []string, err error) {
	implied := impliedBy(r.Lock)
	p, err := start(r.program, r.Memory, r.files.options, r.inProject(implied))
	if err != nil {
		return nil, err
	}
	defer p.close()
	declared, err := readProject(ctx, p)
	if err != nil {
		return nil, r.explain(err, Entry{Path: projectFile})
	}
	if !sameDependencies(declared, implied) {
		p.close()
		p, err = start(r.program, r.Memory, r.files.options, r.inProject(declared))
		if err != nil {
			return nil, err
		}
		defer p.close()
	}
	if err := p.evaluate(ctx, driver(r.Entries), &texts); err != nil {
		return nil, r.explain(err, r.Entries[failedLine(err, len(r.Entries))])
	}
	return texts, nil
}

func (r *run) parse(texts []string) (*Result, error) {
	result := &Result{Values: map[string]*tree.Node{}, BuiltIn: r.builtIn}
	for i, entry := range r.Entries {
		file, findings := tree.ParseJSON(r.Name(entry.Path), []byte(texts[i]))
		if file == nil {
			return nil, &Error{
				At:      ir.Position{File: r.Name(entry.Path)},
				Message: "the module does not render as JSON (" + findings[0].Message + "); remove its `output` property",
			}
		}
		locate(file.Root, entry.Property, r.sources(entry.Path))
		result.Values[entry.Path] = file.Root
	}
	return result, nil
}

// driver returns a module that renders each entry as Tangram does, one to a
// line, so that an error's last frame tells which entry failed.
func driver(entries []Entry) string {
	lines := make([]string, len(entries))
	for i, entry := range entries {
		module := fmt.Sprintf("import(%q)", packageURI+entry.Path)
		if entry.Property == "" {
			lines[i] = module + ".output.text"
		} else {
			lines[i] = "new JsonRenderer { omitNullProperties = false }.renderValue(" + module + "." + entry.Property + ")"
		}
	}
	return "result = List(" + strings.Join(lines, ",\n") + ")"
}

// sources returns the package's modules that Pkl has read, the given one first.
func (r *run) sources(first string) []*source {
	sources := []*source{r.source(first)}
	for _, path := range r.files.modules() {
		if path != first {
			sources = append(sources, r.source(path))
		}
	}
	return sources
}

func (r *run) source(path string) *source {
	return r.files.scanned(path, r.Name(path))
}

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
		if at, ok := findObjectWithout(r.sources(entry.Path), class, property); ok {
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
