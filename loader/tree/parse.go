package tree

import (
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// Parse reads JSON or YAML, whichever data holds. The file is nil exactly when
// the findings hold an error.
func Parse(name string, data []byte) (*File, ir.Findings) { return parse(name, data, false) }

// ParseJSON is Parse for JSON alone.
func ParseJSON(name string, data []byte) (*File, ir.Findings) { return parse(name, data, true) }

func parse(name string, data []byte, strict bool) (*File, ir.Findings) {
	text := strings.TrimPrefix(string(data), "\ufeff")
	text = strings.ReplaceAll(text, "\r\n", "\n")
	b := &builder{file: &File{Name: name}, strict: strict}
	root, f := b.json(text)
	if f != nil && f.maybeYAML && !strict {
		root, f = b.yaml(text)
	}
	if f != nil {
		return nil, f.findings(name)
	}
	b.file.Root = root
	return b.file, b.warnings
}

// Identify says what a document that is not OpenAPI is, and what to do about it.
func Identify(*Node) string {
	return `this is not an OpenAPI document: it has no "openapi" or "swagger" field`
}
