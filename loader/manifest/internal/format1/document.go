package format1

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

type operation struct {
	method, path string
	item, node   *tree.Node
}

var dialects = []string{"https://spec.openapis.org/oas/3.1/dialect/base", "https://json-schema.org/draft/2020-12/schema"}

func (c *compiler) open(name string, data []byte) {
	if !json.Valid(data) {
		c.root = c.parseYAML(name, data)
	} else if file, findings := tree.ParseJSON(name, data); file != nil {
		c.root = file.Root
	} else {
		c.err = findings.Err()
	}
	version, dialect := c.root.Get("openapi"), c.root.Get("jsonSchemaDialect")
	switch {
	case strings.HasPrefix(text(version), "3.0."):
		c.is30 = true
	case !strings.HasPrefix(text(version), "3.1."):
		c.refuse(version, "OpenAPI %s, only 3.0.x and 3.1.x", version.Str())
	case dialect != nil && !dialect.Is(tree.Null) && !slices.Contains(dialects, dialect.Text):
		c.refuse(dialect, "the schema dialect %q", dialect.Text)
	}
	c.operations = map[string]operation{}
	for item := range c.root.Get("paths").Members() {
		c.index(item.Key, c.resolve(item))
	}
}

func (c *compiler) index(path string, item *tree.Node) {
	for member := range item.Members() {
		if !IsMethod(member.Key) {
			continue
		}
		node := c.resolve(member)
		id := text(node.Get("operationId"))
		if _, taken := c.operations[id]; taken {
			c.refuse(member, "two operations with the id %q", id)
		} else if id != "" {
			c.operations[id] = operation{strings.ToUpper(member.Key), path, item, node}
		}
	}
}

// resolve follows one reference, whose siblings override its target.
func (c *compiler) resolve(n *tree.Node) *tree.Node {
	ref := n.Get("$ref")
	if !ref.Is(tree.String) {
		return n
	}
	merged := *n
	merged.Items = nil
	for member := range c.target(ref).Members() {
		put(&merged, *member)
	}
	for member := range n.Members() {
		if member != ref {
			put(&merged, *member)
		}
	}
	return &merged
}

func (c *compiler) target(ref *tree.Node) *tree.Node {
	target := Lookup(c.root, ref.Text)
	if !target.Is(tree.Object) {
		c.refuse(ref, "the reference %q, only plain ones to objects in the same file", ref.Text)
	}
	return target
}

// Lookup returns what a reference leads to through objects of the same document, or nil.
func Lookup(root *tree.Node, ref string) *tree.Node {
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local {
		return nil
	}
	for key := range strings.SplitSeq(pointer, "/") {
		root = root.Get(strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~"))
	}
	return root
}

// put sets a member of an object, in its earlier place if it had one.
func put(parent *tree.Node, member tree.Node) {
	if earlier := parent.Get(member.Key); earlier != nil {
		*earlier = member
	} else {
		parent.Items = append(parent.Items, member)
	}
}

// text returns a string's value, and "" for any other kind.
func text(n *tree.Node) string {
	if n.Is(tree.String) {
		return n.Text
	}
	return ""
}

func isTrue(n *tree.Node) bool  { return n.Is(tree.Bool) && n.Text == "true" }
func isFalse(n *tree.Node) bool { return n.Is(tree.Bool) && n.Text == "false" }

// strs returns the items of a list of strings, and whether n is one.
func strs(n *tree.Node) ([]string, bool) {
	var all []string
	for item := range n.Elements() {
		if !item.Is(tree.String) {
			return nil, false
		}
		all = append(all, item.Text)
	}
	return all, n.Is(tree.Array)
}
