package format1

import (
	"slices"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// Format 1 inlines every reference, so a small document can stand for a vast graph.
const (
	maxSchemas = 500_000
	maxDepth   = 256
)

var combinators = []string{"allOf", "anyOf", "oneOf"}

// plainKeywords are copied as they are.
var plainKeywords = []string{
	"$schema", "$id", "title", "description", "default", "example", "examples", "deprecated", "readOnly", "writeOnly",
	"type", "enum", "const", "format", "pattern", "multipleOf",
	"minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems",
}

// schema returns n with its references inlined and OpenAPI 3.0's keywords
// rewritten. The stack holds the references that are being inlined.
func (c *compiler) schema(n *tree.Node, stack []string) *tree.Node {
	switch c.schemas++; {
	case !n.Is(tree.Object):
		c.refuse(n, "a schema that is not an object")
	case c.schemas > maxSchemas || len(stack) > maxDepth:
		c.refuse(n, "this many schemas, once every reference is inlined")
	case n.Get("$schema") != nil && !slices.Contains(dialects, text(n.Get("$schema"))):
		c.refuse(n.Get("$schema"), "the schema dialect %q", n.Get("$schema").Text)
	}
	if c.err != nil {
		return &tree.Node{Kind: tree.Object}
	}
	if ref := n.Get("$ref"); ref.Is(tree.String) {
		return c.inline(n, ref, stack)
	}
	out := *n
	out.Items = make([]tree.Node, 0, len(n.Items))
	for member := range n.Members() {
		out.Items = append(out.Items, c.keyword(*member, stack))
	}
	if c.is30 {
		c.rewriteBound(&out, "exclusiveMinimum", "minimum")
		c.rewriteBound(&out, "exclusiveMaximum", "maximum")
		if kind := out.Get("type"); isTrue(take(&out, "nullable")) && kind.Is(tree.String) {
			put(&out, list("type", tree.Node{Kind: tree.String, Text: text(n.Get("type"))}, tree.Node{Kind: tree.String, Text: "null"}))
		}
	}
	return &out
}

func (c *compiler) inline(n, ref *tree.Node, stack []string) *tree.Node {
	if slices.Contains(stack, ref.Text) {
		c.refuse(ref, "the recursive schema %q", ref.Text)
	}
	target := c.schema(c.target(ref), append(slices.Clip(stack), ref.Text))
	if c.is30 || n.Len() == 1 {
		return target
	}
	siblings := *n
	take(&siblings, "$ref")
	return &tree.Node{Kind: tree.Object, Items: []tree.Node{list("allOf", *target, *c.schema(&siblings, stack))}}
}

// keyword returns one member of a schema, with the schemas inside it lowered.
func (c *compiler) keyword(k tree.Node, stack []string) tree.Node {
	var fits bool
	switch k.Key {
	case "items", "additionalProperties":
		if k.Is(tree.Object) {
			return named(k.Key, *c.schema(&k, stack))
		}
		fits = true
	case "properties":
		fits = k.Is(tree.Object)
		k.Items = c.children(k.Items, stack)
	case "allOf", "anyOf", "oneOf":
		fits = k.Is(tree.Array)
		k.Items = c.children(k.Items, stack)
	case "required":
		_, fits = strs(&k)
	case "nullable":
		fits = c.is30 && k.Is(tree.Bool)
	case "exclusiveMinimum", "exclusiveMaximum":
		fits = c.is30 && k.Is(tree.Bool) || !c.is30 && k.Is(tree.Number)
	default:
		if fits = true; !slices.Contains(plainKeywords, k.Key) {
			c.refuse(&k, "the schema keyword %q", keyText(&k))
		}
	}
	if !fits {
		c.refuse(&k, "%s as it is written here, in this version of OpenAPI", k.Key)
	}
	return k
}

func (c *compiler) children(schemas []tree.Node, stack []string) []tree.Node {
	out := make([]tree.Node, len(schemas))
	for i := range schemas {
		out[i] = named(keyText(&schemas[i]), *c.schema(&schemas[i], stack))
	}
	return out
}

// rewriteBound turns OpenAPI 3.0's flag beside a bound into an exclusive bound.
func (c *compiler) rewriteBound(schema *tree.Node, exclusive, inclusive string) {
	if !isTrue(take(schema, exclusive)) {
		return
	}
	if bound := take(schema, inclusive); bound.Is(tree.Number) {
		put(schema, named(exclusive, *bound))
	} else {
		c.refuse(schema, "%s without a numeric %s", exclusive, inclusive)
	}
}

// take removes a member and returns it, leaving the items it was among untouched.
func take(parent *tree.Node, key string) *tree.Node {
	member := parent.Get(key)
	if member != nil {
		parent.Items = slices.DeleteFunc(slices.Clone(parent.Items), func(n tree.Node) bool { return n.Key == key })
	}
	return member
}

func named(key string, n tree.Node) tree.Node {
	n.Key = key
	return n
}

func list(key string, items ...tree.Node) tree.Node {
	return tree.Node{Key: key, Kind: tree.Array, Items: items}
}
