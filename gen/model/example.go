package model

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

// exampleNote returns the paragraph of a doc comment that shows an example of s as JSON, or "".
func (b *builder) exampleNote(label string, s *ir.Schema, example ir.Value) Text {
	const longest, longestInline = 400, 72
	if len(example) > longest || !describe.Teaches(b.graph, s, example) {
		return ""
	}
	text := describe.EscapeInvisible(string(example))
	// Prose is wrapped, and gofmt rewrites its quotes. Code stays as it is.
	if len(text) <= longestInline && !strings.Contains(text, "`") && !strings.Contains(text, "''") {
		return Text(label + ": `" + text + "`")
	}
	var indented bytes.Buffer
	if len(text) > width && json.Indent(&indented, []byte(text), "", "  ") == nil {
		text = indented.String()
	}
	return Text(label + ":\n```\n" + strings.ReplaceAll(text, "```", `\u0060\u0060\u0060`) + "\n```")
}

// fieldExample leaves the example of a type that has a declaration to that.
func (b *builder) fieldExample(s *ir.Schema) Text {
	if s.Example == "" && s.Ref != "" && b.decls[s.Ref] != nil {
		return ""
	}
	return b.exampleNote("Example", s, b.graph.ExampleOf(s))
}
