package tree

import (
	"cmp"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// Parse reads JSON or YAML 1.2, whichever data holds and however it was saved
// (see [Decode]). Name is only for findings. The file is nil exactly when the
// findings are one error. No two nodes of the tree share their items.
func Parse(name string, data []byte) (*File, ir.Findings) {
	b := builder{file: &File{Name: name}}
	return b.parse(data, b.jsonOrYAML)
}

// ParseJSON is [Parse] for the input of a call, where a guess could send the
// wrong request: it never reads YAML, and a key that is repeated with another
// value is an error.
func ParseJSON(name string, data []byte) (*File, ir.Findings) {
	b := builder{file: &File{Name: name}, strict: true}
	return b.parse(data, b.json)
}

func (b *builder) parse(data []byte, read func(string) (*Node, *fault)) (*File, ir.Findings) {
	text, f := b.decode(data)
	if text = unfenced(text); f == nil && strings.TrimSpace(text) == "" {
		f = empty("is empty")
	}
	if f == nil {
		b.file.Root, f = read(text)
	}
	if f != nil {
		return nil, f.findings(b.file.Name)
	}
	return b.file, b.findings
}

// unfenced removes the Markdown fence that text was copied with. Its first line
// stays, empty, so that positions hold.
func unfenced(text string) string {
	const fence = "```"
	trimmed := strings.TrimSpace(text)
	if !strings.HasPrefix(trimmed, fence) || !strings.HasSuffix(trimmed, "\n"+fence) {
		return text
	}
	start := strings.Index(text, fence)
	body := text[start:strings.LastIndex(text, fence)]
	return text[:start] + body[strings.IndexByte(body, '\n'):]
}

func (b *builder) jsonOrYAML(text string) (root *Node, f *fault) {
	if f = foreignStart(text); f != nil {
		return nil, f
	}
	ahead := scanner{src: text}
	if c := ahead.peek(); c == '{' || c == '[' || c == 0 {
		root, f = b.jsonOrFlow(text)
	} else {
		root, f = b.yaml(text)
	}
	// YAML takes almost any text for one long string.
	if root.Is(String) || f != nil && f.code == codeSyntax {
		f = cmp.Or(foreignText(text), f)
	}
	return root, f
}

// jsonOrFlow reads text that opens with a bracket: JSON, or YAML's flow style.
func (b *builder) jsonOrFlow(text string) (*Node, *fault) {
	asYAML := *b
	root, notJSON := b.json(text)
	if notJSON == nil || !notJSON.maybeYAML || strings.Contains(text, "\n"+conflictMarker) {
		return root, notJSON
	}
	root, notYAML := asYAML.yaml(text)
	*b = asYAML
	switch {
	case !notJSON.afterString:
		return root, notYAML
	case notYAML != nil:
		return nil, notJSON
	}
	// It began as JSON, so this may be a slip that YAML gives a meaning to.
	b.warn(notJSON.at, codeSyntax, "the file is read as YAML, since it is not JSON: %s", notJSON.message)
	return root, nil
}
