package tree

import (
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
)

// maxYAMLValues keeps the library's tree, whose nodes are twice the size of
// ours, under 1 GiB.
const maxYAMLValues = 3_500_000

func (b *builder) yaml(text string) (*Node, *fault) {
	if estimateValues(text) > maxYAMLValues {
		return nil, newFault(place{}, codeLimit, "the input holds more than the limit of %.1f million YAML keys and values; use its JSON form, or split it into several files", float64(maxYAMLValues)/million)
	}
	masked, mask := applyMask(withoutVersion(text))
	documents, err := b.composeMended(masked)
	if err != nil {
		return nil, yamlFault(text, err)
	}
	c := converter{builder: b, mask: mask, lines: sync.OnceValue(func() []string { return strings.Split(text, "\n") }), allowance: aliasAllowance(text)}
	var roots []Node
	for _, document := range documents {
		root := c.node(document)
		if f := c.value(&root, document, 0); f != nil {
			return nil, f
		}
		roots = append(roots, root)
	}
	if len(roots) > 0 && lacksLastValue(text, &roots[len(roots)-1]) {
		return nil, syntax(placeOf(roots[len(roots)-1].Last()), "the text looks cut off: it ends before this value; get a complete copy, or write the value (null for none)")
	}
	return b.choose(roots)
}

// lacksLastValue reports whether text ends in a key or a dash. YAML reads a null there, which hides that the rest is lost.
func lacksLastValue(text string, root *Node) bool {
	text = strings.TrimRight(text, " \t\n")
	last := root.Last()
	if last == root || !last.Is(Null) || !strings.HasSuffix(text, ":") && !strings.HasSuffix(text, "-") {
		return false
	}
	return int(last.Line) == strings.Count(text, "\n")+1 && !strings.Contains(lineAt(text, last.Line), " #")
}

// estimateValues counts the marks that can each announce a value.
func estimateValues(text string) (n int) {
	for _, mark := range []string{"\n", ":\n", ": ", "- ", "? ", "[", "{"} {
		n += strings.Count(text, mark)
	}
	return n + 2*strings.Count(text, ",") // {a, b} has two keys and two nulls
}

// withoutVersion turns a %YAML directive, which the library refuses for 1.2,
// into a comment.
func withoutVersion(text string) string {
	offset := 0
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "%YAML") {
			return text[:offset] + "#" + text[offset+1:]
		}
		if !hasAnyPrefix(strings.TrimLeft(line, " \t"), "#", "%", "\n") {
			break
		}
		offset += len(line)
	}
	return text
}

// compose returns the root of each document in text that is not blank.
func compose(text string) ([]*yaml.Node, error) {
	loader, err := yaml.NewLoader(strings.NewReader(text))
	var roots []*yaml.Node
	for err == nil {
		var document yaml.Node
		if err = loader.Load(&document); err == nil {
			roots = append(roots, document.Content...)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return slices.DeleteFunc(roots, func(root *yaml.Node) bool {
		return root.Kind == yaml.ScalarNode && root.Style == 0 && root.Value == ""
	}), nil
}

// choose picks the document that a file stands for.
func (b *builder) choose(roots []Node) (*Node, *fault) {
	switch len(roots) {
	case 0:
		return nil, empty("holds only comments and separators")
	case 1:
		return &roots[0], nil
	}
	descriptions := slices.DeleteFunc(slices.Clone(roots), func(root Node) bool { return !isDescription(&root) })
	splitOff := slices.IndexFunc(roots, func(root Node) bool { return !isDescription(&root) && holdsAPI(&root) })
	if len(descriptions) == 1 && splitOff >= 0 {
		return nil, newFault(placeOf(&roots[splitOff]), codeDocuments, `a "---" line splits this part from the rest of the document; remove that line`)
	}
	if len(descriptions) == 1 {
		root := &descriptions[0]
		b.warn(placeOf(root), codeDocuments, `the file holds %d YAML documents, and only this one is read; remove the others, or the "---" lines between them if they belong to it`, len(roots))
		return root, nil
	}
	if what, remedy := otherFormat(&roots[0]); what != "" {
		return nil, wrongKind(placeOf(&roots[0]), what, remedy)
	}
	return nil, newFault(placeOf(&roots[1]), codeDocuments, `a second YAML document starts here, after "---"; put each in a file of its own`)
}

// holdsAPI reports whether a YAML document has a section or a path of an API description.
func holdsAPI(root *Node) bool {
	return slices.ContainsFunc(root.Items, func(m Node) bool {
		return m.Len() > 0 && hasAnyPrefix(m.Key, "/", "paths", "components", "definitions", "security", "servers")
	})
}
