package tree

import (
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
)

// maxYAMLValues keeps the library's tree, whose nodes are twice the size of
// ours, under 1 GiB.
const maxYAMLValues = 3_500_000

func (b *builder) yaml(text string) (*Node, *parseError) {
	if estimateValues(text) > maxYAMLValues {
		return nil, newError(position{}, codeLimit, "the input holds more than the limit of %.1f million YAML keys and values; use its JSON form, or split it into several files", float64(maxYAMLValues)/million)
	}
	masked, mask := applyMask(withoutVersion(text))
	documents, err := b.composeLenient(masked)
	if err != nil {
		return nil, yamlError(text, err)
	}
	c := converter{builder: b, mask: mask, lines: sync.OnceValue(func() []string { return strings.Split(text, "\n") }), aliasBudget: aliasBudgetFor(text)}
	var roots []Node
	for _, document := range documents {
		root := c.node(document)
		if perr := c.value(&root, document, 0); perr != nil {
			return nil, perr
		}
		roots = append(roots, root)
	}
	if len(roots) > 0 && lacksLastValue(text, &roots[len(roots)-1]) {
		return nil, syntaxError(positionOf(roots[len(roots)-1].Last()), "the text looks cut off: it ends before this value; get a complete copy, or write the value (null for none)")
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
func (b *builder) choose(roots []Node) (*Node, *parseError) {
	switch len(roots) {
	case 0:
		return nil, emptyError("holds only comments and separators")
	case 1:
		return &roots[0], nil
	}
	descriptions := slices.DeleteFunc(slices.Clone(roots), func(root Node) bool { return !IsOpenAPI(&root) })
	splitOff := slices.IndexFunc(roots, func(root Node) bool { return !IsOpenAPI(&root) && hasAPISection(&root) })
	if len(descriptions) == 1 && splitOff >= 0 {
		return nil, newError(positionOf(&roots[splitOff]), codeDocuments, `a "---" line splits this part from the rest of the document; remove that line`)
	}
	if len(descriptions) == 1 {
		root := &descriptions[0]
		b.warn(positionOf(root), codeDocuments, `the file holds %d YAML documents, and only this one is read; remove the others, or the "---" lines between them if they belong to it`, len(roots))
		return root, nil
	}
	if what, remedy := otherFormat(&roots[0]); what != "" {
		return nil, wrongKind(positionOf(&roots[0]), what, remedy)
	}
	return nil, newError(positionOf(&roots[1]), codeDocuments, `a second YAML document starts here, after "---"; put each in a file of its own`)
}

// hasAPISection reports whether a YAML document has a section or a path of an API description.
func hasAPISection(root *Node) bool {
	return slices.ContainsFunc(root.Items, func(m Node) bool {
		return m.Len() > 0 && hasAnyPrefix(m.Key, "/", "paths", "components", "definitions", "security", "servers")
	})
}

// A converter turns the library's nodes into ours. Aliases become copies, so
// that a change to one part of the tree never shows in another.
type converter struct {
	*builder
	mask        mask
	lines       func() []string
	aliases     []*yaml.Node // being expanded, outermost first
	aliasBudget int          // how much more they may add, in bytes
}

// nodeCost is what a copied value counts for besides its text.
const nodeCost = 64

// aliasBudgetFor lets aliases add a million values to a small file, and more to a large one.
func aliasBudgetFor(text string) int { return min(nodeCost*million+8*len(text), MaxSize/2) }

func yamlPosition(y *yaml.Node) position { return position{int32(y.Line), int32(y.Column)} }

func (c *converter) node(y *yaml.Node) Node {
	return Node{File: c.file, Line: int32(y.Line), Column: int32(y.Column)}
}

// value fills in n, which has its key and position and lies in depth containers.
func (c *converter) value(n *Node, y *yaml.Node, depth int) (perr *parseError) {
	c.values++
	if len(c.aliases) > 0 {
		c.aliasBudget -= nodeCost + len(n.Key) + len(y.Value)
		if c.aliasBudget < 0 {
			return newError(yamlPosition(c.aliases[0]), codeLimit, "the aliases up to here expand to more data than the limit allows; use $ref for what is shared")
		}
	} else if y.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(y.Tag, "!!") && y.Tag != "!" {
		c.warn(yamlPosition(y), codeTag, "the YAML tag %s has no meaning here and is ignored; write the value itself, or use $ref for another file", quote(y.Tag))
	}
	switch {
	case y.Kind == yaml.AliasNode:
		return c.alias(n, y, depth)
	case y.Kind == yaml.ScalarNode:
		c.scalar(n, y)
	case depth >= maxDepth:
		return tooDeep(yamlPosition(y))
	case y.Kind == yaml.MappingNode:
		n.Kind = Object
		n.Items, perr = c.members(y.Content, depth)
	default:
		n.Kind, n.Items = Array, c.allocate(len(y.Content))
		for i := 0; i < len(n.Items) && perr == nil; i++ {
			if c.continuesWithDash(y.Content[i]) {
				return syntaxError(position{int32(y.Content[i].Line + 1), 1}, "this item is indented further than the one above, so the two are read as one text; line up their dashes, or put the text in quotes")
			}
			n.Items[i] = c.node(y.Content[i])
			perr = c.value(&n.Items[i], y.Content[i], depth+1)
		}
	}
	return perr
}

// continuesWithDash reports whether a list's unquoted item goes on in a line that starts with a dash.
func (c *converter) continuesWithDash(item *yaml.Node) bool {
	if item.Kind != yaml.ScalarNode || item.Style != 0 || !strings.Contains(item.Value, " - ") || item.Line >= len(c.lines()) {
		return false
	}
	const wrapWidth = 70 // a longer line was wrapped by a program
	line, next := c.lines()[item.Line-1], strings.TrimSpace(c.lines()[item.Line])
	_, own, _ := strings.Cut(line, "- ")
	return len(line) < wrapWidth && strings.HasPrefix(next, "- ") && strings.HasPrefix(item.Value, strings.TrimSpace(own)+" - ")
}

func (c *converter) alias(n *Node, y *yaml.Node, depth int) *parseError {
	if slices.Contains(c.aliases, y) {
		return syntaxError(yamlPosition(y), "the alias %s stands inside the value that it names, which has no end; use $ref for a recursive schema", quote("*"+y.Value))
	}
	c.aliases = append(c.aliases, y)
	reported := len(c.findings) // the warnings were given at the anchor
	perr := c.value(n, y.Alias, depth)
	c.aliases, c.findings = c.aliases[:len(c.aliases)-1], c.findings[:reported]
	return perr
}

// members converts a mapping's alternating keys and values.
func (c *converter) members(pairs []*yaml.Node, depth int) ([]Node, *parseError) {
	members := c.allocate(len(pairs) / 2)[:0]
	var merges []merge
	for pair := range slices.Chunk(pairs, 2) {
		member, key := c.node(pair[0]), target(pair[0])
		if key.Kind != yaml.ScalarNode {
			return nil, syntaxError(yamlPosition(pair[0]), "a list or a mapping is used as a key here; if this is text such as {{name}}, put it in quotes or fill in the template")
		}
		member.Key = c.text(key)
		if perr := c.value(&member, pair[1], depth+1); perr != nil {
			return nil, perr
		}
		if key.Value == "<<" && key.Style&quotedStyles == 0 && member.Kind >= Array {
			merges = append(merges, merge{len(members), member})
		} else {
			members = append(members, member)
		}
	}
	members, perr := c.dedupeKeys(members)
	if perr != nil || merges == nil {
		return members, perr
	}
	return merged(members, merges)
}

func target(y *yaml.Node) *yaml.Node {
	if y.Kind == yaml.AliasNode {
		return y.Alias
	}
	return y
}

// A merge is the value of a "<<" key, and how many other keys precede it.
type merge struct {
	index int
	value Node
}

// merged puts what each merge brings where its "<<" stood. A mapping's own
// keys win, and then the earlier of two merged ones.
func merged(own []Node, merges []merge) ([]Node, *parseError) {
	seen := make(map[string]bool, len(own))
	for i := range own {
		seen[own[i].Key] = true
	}
	var all []Node
	done := 0
	for _, m := range merges {
		index := min(m.index, len(own))
		all, done = append(all, own[done:index]...), index
		sources := m.value.Items
		if m.value.Kind == Object {
			sources = []Node{m.value}
		}
		for _, source := range sources {
			if source.Kind != Object {
				return nil, syntaxError(positionOf(&source), `only mappings can be merged with "<<"; remove this item`)
			}
			for member := range source.Members() {
				if !seen[member.Key] {
					seen[member.Key] = true
					all = append(all, *member)
				}
			}
		}
	}
	return slices.Clip(append(all, own[done:]...)), nil
}

const quotedStyles = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle | yaml.LiteralStyle | yaml.FoldedStyle

func (c *converter) text(y *yaml.Node) string {
	return c.mask.restore(y.Value, y.Style&yaml.DoubleQuotedStyle != 0)
}

// scalar types a scalar by YAML 1.2's core schema, where the library would
// follow 1.1. JSON has no .inf or .nan, so those stay text.
func (c *converter) scalar(n *Node, y *yaml.Node) {
	n.Kind, n.Text = String, c.text(y)
	if !isTyped(y) {
		return
	}
	switch y.Value {
	case "", "~", "null", "Null", "NULL":
		n.Kind, n.Text = Null, ""
		return
	case "true", "True", "TRUE", "false", "False", "FALSE":
		n.Kind, n.Text = Bool, strings.ToLower(y.Value)
	default:
		number, ok := yamlNumber(y.Value)
		if !ok {
			return
		}
		n.Kind, n.Text = Number, number
	}
	if n.Text != y.Value {
		if c.file.spellings == nil {
			c.file.spellings = map[position]string{}
		}
		c.file.spellings[positionOf(n)] = y.Value
	}
}

// isTyped reports whether a scalar may be something other than a string.
func isTyped(y *yaml.Node) bool {
	if y.Style&yaml.TaggedStyle != 0 {
		return y.Tag == "!!int" || y.Tag == "!!float" || y.Tag == "!!bool" || y.Tag == "!!null"
	}
	return y.Style&quotedStyles == 0
}

// yamlError turns the library's error into a position, a cause and a remedy.
func yamlError(text string, err error) *parseError {
	e, ok := errtype.As[*yaml.LoadError](err)
	if !ok {
		return syntaxError(fileStart, "this is not valid YAML (%v); check that it is the right file", err)
	}
	at := position{int32(max(e.Mark.Line, 1)), int32(max(e.Mark.Column, 1))}
	opened := position{int32(e.ContextMark.Line), int32(e.ContextMark.Column)}
	atEnd := isEnd(text, at)
	switch {
	case strings.Contains(e.Message, "max depth"):
		return tooDeep(at)
	case strings.Contains(e.ContextMsg, "quoted scalar") && strings.Contains(e.Message, "end of stream"):
		return truncated(text, "string", opened)
	case strings.Contains(e.ContextMsg, "flow") && atEnd:
		return truncated(text, "bracket", opened)
	case strings.Contains(e.ContextMsg, "simple key") && atEnd && !strings.HasSuffix(text, "\n"):
		return syntaxError(opened, `the text looks cut off: it ends in a key that has no ":"; get a complete copy, or finish the line`)
	case strings.Contains(e.ContextMsg, "simple key"):
		return syntaxError(opened, `this line has no ": " after its key; add it, or indent the line further if it continues a text`)
	case strings.Contains(indentation(lineAt(text, at.line)), "\t") && strings.Contains(text, "\n "):
		return syntaxError(at, "this line is indented with a tab and others with spaces, so its level is unclear; indent it with spaces")
	}
	return syntaxError(at, "%s", yamlAdvice(e, opened))
}

func yamlAdvice(e *yaml.LoadError, opened position) string {
	switch {
	case strings.Contains(e.Message, "mapping values are not allowed"):
		return `": " cannot stand here; put a text that holds it in quotes, or line this key up with its neighbors`
	case strings.Contains(e.Message, "unknown anchor"):
		return `this alias names no anchor above it; define the anchor with "&", or put a text that starts with "*" in quotes`
	case strings.Contains(e.Message, "cannot start any token"):
		return "a value cannot start with this character; put it in quotes"
	case strings.Contains(e.Message, "escape") || strings.Contains(e.Message, "hexadecimal"):
		return `this backslash starts no YAML escape; write \\ for a backslash itself, or use single quotes`
	case strings.Contains(e.ContextMsg, "flow"):
		return "something is missing or stray here, inside the bracket that opens at " + opened.String() + "; add a comma or the closing bracket, or put the text in quotes"
	case strings.Contains(e.ContextMsg, "block mapping") || strings.Contains(e.ContextMsg, "block collection"):
		return "this does not fit into the block that starts at " + opened.String() + "; check its indentation, and the quotes before it"
	}
	return "this is not valid YAML (" + e.Message + "); check the indentation, and put text with special characters in quotes"
}

// isEnd reports whether only space follows at.
func isEnd(text string, at position) bool {
	end := fileStart.after(strings.TrimRight(text, " \t\n"))
	return at.line > end.line || at.line == end.line && at.column >= end.column
}

func lineAt(text string, number int32) string {
	for line := range strings.Lines(text) {
		number--
		if number == 0 {
			return line
		}
	}
	return ""
}

func indentation(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }
