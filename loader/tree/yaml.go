package tree

import (
	"errors"
	"io"
	"slices"
	"strings"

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
	c := converter{builder: b, mask: mask, allowance: aliasAllowance(text)}
	var roots []Node
	for _, document := range documents {
		root := c.node(document)
		if f := c.value(&root, document, 0); f != nil {
			return nil, f
		}
		roots = append(roots, root)
	}
	return b.choose(roots)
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
