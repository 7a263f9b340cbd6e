package tree

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// A converter turns the library's nodes into ours. Aliases become copies, so
// that a change to one place of the tree never shows in another.
type converter struct {
	*builder
	mask      mask
	lines     func() []string
	aliases   []*yaml.Node // being expanded, outermost first
	allowance int          // how much more they may add, in bytes
}

// nodeCost is what a copied value counts for besides its text.
const nodeCost = 64

// aliasAllowance lets aliases add a million values to a small file, and more to a large one.
func aliasAllowance(text string) int { return min(nodeCost*million+8*len(text), MaxSize/2) }

func yamlPlace(y *yaml.Node) place { return place{int32(y.Line), int32(y.Column)} }

func (c *converter) node(y *yaml.Node) Node {
	return Node{File: c.file, Line: int32(y.Line), Column: int32(y.Column)}
}

// value fills in n, which has its key and position and lies in depth containers.
func (c *converter) value(n *Node, y *yaml.Node, depth int) (f *fault) {
	c.values++
	if len(c.aliases) > 0 {
		if c.allowance -= nodeCost + len(n.Key) + len(y.Value); c.allowance < 0 {
			return newFault(yamlPlace(c.aliases[0]), codeLimit, "the aliases up to here expand to more data than the limit allows; use $ref for what is shared")
		}
	} else if y.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(y.Tag, "!!") && y.Tag != "!" {
		c.warn(yamlPlace(y), codeTag, "the YAML tag %s has no meaning here and is ignored; write the value itself, or use $ref for another file", quote(y.Tag))
	}
	switch {
	case y.Kind == yaml.AliasNode:
		return c.alias(n, y, depth)
	case y.Kind == yaml.ScalarNode:
		c.scalar(n, y)
	case depth >= maxDepth:
		return tooDeep(yamlPlace(y))
	case y.Kind == yaml.MappingNode:
		n.Kind = Object
		n.Items, f = c.members(y.Content, depth)
	default:
		n.Kind, n.Items = Array, c.allocate(len(y.Content))
		for i := 0; i < len(n.Items) && f == nil; i++ {
			if c.swallowsNextItem(y.Content[i]) {
				return syntax(place{int32(y.Content[i].Line + 1), 1}, "this item is indented further than the one above, so the two are read as one text; line up their dashes, or put the text in quotes")
			}
			n.Items[i] = c.node(y.Content[i])
			f = c.value(&n.Items[i], y.Content[i], depth+1)
		}
	}
	return f
}

// swallowsNextItem reports whether a list's unquoted item goes on in a line that starts with a dash.
func (c *converter) swallowsNextItem(item *yaml.Node) bool {
	if item.Kind != yaml.ScalarNode || item.Style != 0 || !strings.Contains(item.Value, " - ") || item.Line >= len(c.lines()) {
		return false
	}
	const wrapWidth = 70 // a longer line was wrapped by a program
	line, next := c.lines()[item.Line-1], strings.TrimSpace(c.lines()[item.Line])
	_, own, _ := strings.Cut(line, "- ")
	return len(line) < wrapWidth && strings.HasPrefix(next, "- ") && strings.HasPrefix(item.Value, strings.TrimSpace(own)+" - ")
}

func (c *converter) alias(n *Node, y *yaml.Node, depth int) *fault {
	if slices.Contains(c.aliases, y) {
		return syntax(yamlPlace(y), "the alias %s stands inside the value that it names, which has no end; use $ref for a recursive schema", quote("*"+y.Value))
	}
	c.aliases = append(c.aliases, y)
	said := len(c.findings) // all is said where the anchor stands
	f := c.value(n, y.Alias, depth)
	c.aliases, c.findings = c.aliases[:len(c.aliases)-1], c.findings[:said]
	return f
}

// members converts a mapping's alternating keys and values.
func (c *converter) members(pairs []*yaml.Node, depth int) ([]Node, *fault) {
	members := c.allocate(len(pairs) / 2)[:0]
	var merges []merge
	for pair := range slices.Chunk(pairs, 2) {
		member, key := c.node(pair[0]), target(pair[0])
		if key.Kind != yaml.ScalarNode {
			return nil, syntax(yamlPlace(pair[0]), "a list or a mapping is used as a key here; if this is text such as {{name}}, put it in quotes or fill in the template")
		}
		member.Key = c.text(key)
		if f := c.value(&member, pair[1], depth+1); f != nil {
			return nil, f
		}
		if key.Value == "<<" && key.Style&quotedStyles == 0 && member.Kind >= Array {
			merges = append(merges, merge{len(members), member})
		} else {
			members = append(members, member)
		}
	}
	members, f := c.distinct(members)
	if f != nil || merges == nil {
		return members, f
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
	rank  int
	value Node
}

// merged puts what each merge brings where its "<<" stood. A mapping's own
// keys win, and then the earlier of two merged ones.
func merged(own []Node, merges []merge) ([]Node, *fault) {
	seen := make(map[string]bool, len(own))
	for i := range own {
		seen[own[i].Key] = true
	}
	var all []Node
	done := 0
	for _, m := range merges {
		rank := min(m.rank, len(own))
		all, done = append(all, own[done:rank]...), rank
		sources := m.value.Items
		if m.value.Kind == Object {
			sources = []Node{m.value}
		}
		for _, source := range sources {
			if source.Kind != Object {
				return nil, syntax(placeOf(&source), `only mappings can be merged with "<<"; remove this item`)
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
	return c.mask.lift(y.Value, y.Style&yaml.DoubleQuotedStyle != 0)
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
			c.file.spellings = map[place]string{}
		}
		c.file.spellings[placeOf(n)] = y.Value
	}
}

// isTyped reports whether a scalar may be something other than a string.
func isTyped(y *yaml.Node) bool {
	if y.Style&yaml.TaggedStyle != 0 {
		return y.Tag == "!!int" || y.Tag == "!!float" || y.Tag == "!!bool" || y.Tag == "!!null"
	}
	return y.Style&quotedStyles == 0
}
