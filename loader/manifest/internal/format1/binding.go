package format1

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

type input struct {
	name     string // empty for a whole body
	schema   *tree.Node
	required bool
	binding  object
}

// Style returns the only style that format 1 has for a location.
func Style(location string) string {
	if location == "query" {
		return "form"
	}
	return "simple"
}

func (c *compiler) parameters(op operation) []input {
	declared := &tree.Node{Kind: tree.Object}
	for _, holder := range []*tree.Node{op.item, op.node} {
		for p := range holder.Get("parameters").Elements() {
			p := *c.resolve(p)
			switch in, name := text(p.Get("in")), p.Get("name"); {
			case in == "cookie":
				c.reject(&p, "the cookie parameter %q", name.Str())
			case name.Is(tree.String) && (in == "path" || in == "query" || in == "header"):
				declared.Set(in+" "+name.Text, p)
			}
		}
	}
	managed := c.managedHeaders()
	var inputs []input
	for p := range declared.Members() {
		if !slices.Contains(managed, strings.ToLower(p.Key)) {
			inputs = append(inputs, c.parameter(p))
		}
	}
	return inputs
}

// managedHeaders lists the headers that carry credentials, each as "header name".
func (c *compiler) managedHeaders() []string {
	names := []string{"header authorization", "header proxy-authorization"}
	for scheme := range c.root.Get("components").Get("securitySchemes").Members() {
		scheme = c.resolve(scheme)
		if text(scheme.Get("type")) == "apiKey" && text(scheme.Get("in")) == "header" {
			names = append(names, "header "+strings.ToLower(text(scheme.Get("name"))))
		}
	}
	return names
}

func (c *compiler) parameter(p *tree.Node) input {
	in, name := text(p.Get("in")), text(p.Get("name"))
	style, explode, reserved := p.Get("style"), p.Get("explode"), p.Get("allowReserved")
	switch {
	case name == "" || !p.Get("schema").Is(tree.Object):
		c.reject(p, "the parameter %q, which lacks a name or a schema", name)
	case style != nil && text(style) != Style(in):
		c.reject(style, "the style %q of the parameter %q", style.Text, name)
	case explode != nil && !explode.Is(tree.Bool):
		c.reject(explode, "an explode that is not a boolean")
	case reserved != nil && !isFalse(reserved):
		c.reject(reserved, "allowReserved on the parameter %q", name)
	}
	schema := c.schema(p.Get("schema"), nil)
	if !isFlat(schema, false) {
		c.reject(p, "the parameter %q, which is neither a scalar nor a list of scalars", name)
	}
	return input{name, schema, in == "path" || isTrue(p.Get("required")), object{
		"location": in, "name": name, "style": Style(in), "explode": isTrue(explode) || explode == nil && in == "query",
	}}
}

// isFlat reports whether a schema declares only scalars or, unless it is an item, lists of them.
func isFlat(schema *tree.Node, item bool) bool {
	kind, items := schema.Get("type"), schema.Get("items")
	kinds, ok := stringList(kind)
	if kind == nil || kind.Is(tree.String) {
		kinds, ok = []string{kind.Str()}, true
	}
	if !ok || slices.Contains(kinds, "object") || schema.Get("properties") != nil ||
		item && (slices.Contains(kinds, "array") || items != nil) ||
		items.Is(tree.Object) && !isFlat(items, true) {
		return false
	}
	for _, keyword := range combinators {
		for part := range schema.Get(keyword).Elements() {
			if !isFlat(part, item) {
				return false
			}
		}
	}
	return true
}

func (c *compiler) body(body *tree.Node) (inputs []input, required bool) {
	body = c.resolve(body)
	required = isTrue(body.Get("required"))
	media, content := jsonMedia(body), body.Get("content")
	switch {
	case media == nil && content.Len() > 0:
		c.reject(content, "a request body of type %s, only JSON", content.Items[0].Key)
	case media != nil && !media.Get("schema").Is(tree.Object):
		c.reject(media, "a JSON request body without a schema")
	}
	if media == nil {
		return nil, required
	}
	schema := c.schema(media.Get("schema"), nil)
	if !required || !flattens(schema) {
		return []input{{"", schema, required, object{"location": "body"}}}, required
	}
	names, _ := stringList(schema.Get("required"))
	for p := range schema.Get("properties").Members() {
		if p.Key == "" {
			c.reject(p, "a body property without a name")
		}
		inputs = append(inputs, input{p.Key, p, slices.Contains(names, p.Key), object{"location": "body", "name": p.Key}})
	}
	return inputs, required
}

// flattens reports whether a body's properties, as inputs, say all that its schema does.
func flattens(schema *tree.Node) bool {
	kept := []string{"type", "properties", "required", "additionalProperties", "title", "description", "deprecated", "readOnly", "writeOnly"}
	for member := range schema.Members() {
		if !slices.Contains(kept, member.Key) {
			return false
		}
	}
	properties := schema.Get("properties")
	required, _ := stringList(schema.Get("required"))
	return text(schema.Get("type")) == "object" && properties.Len() > 0 && isFalse(schema.Get("additionalProperties")) &&
		!slices.ContainsFunc(required, func(name string) bool { return properties.Get(name) == nil })
}

// nameInputs names the inputs, and returns a binding's inputSchema and inputBindings.
func nameInputs(inputs []input) (schema, bindings object) {
	counts := map[string]int{}
	for _, in := range inputs {
		counts[cmp.Or(in.name, "body")]++
	}
	properties, bindings := object{}, object{}
	var required []string
	for _, in := range inputs {
		stem := cmp.Or(in.name, "body")
		if counts[stem] > 1 {
			location, _ := in.binding["location"].(string)
			stem = location + "_" + stem
		}
		name := stem
		for n := 2; bindings[name] != nil; n++ {
			name = stem + "_" + strconv.Itoa(n)
		}
		properties[name], bindings[name] = in.schema, in.binding
		if in.required {
			required = append(required, name)
		}
	}
	schema = object{"type": "object", "properties": properties, "additionalProperties": false}
	if required != nil {
		schema["required"] = required
	}
	return schema, bindings
}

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
	c.schemas++
	switch {
	case !n.Is(tree.Object):
		c.reject(n, "a schema that is not an object")
	case c.schemas > maxSchemas || len(stack) > maxDepth:
		c.reject(n, "this many schemas, once every reference is inlined")
	case n.Get("$schema") != nil && !slices.Contains(dialects, text(n.Get("$schema"))):
		c.reject(n.Get("$schema"), "the schema dialect %q", n.Get("$schema").Text)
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
		if kind := out.Get("type"); isTrue(removeMember(&out, "nullable")) && kind.Is(tree.String) {
			out.Set("type", n.NewArray("", n.NewString("", text(n.Get("type"))), n.NewString("", "null")))
		}
	}
	return &out
}

func (c *compiler) inline(n, ref *tree.Node, stack []string) *tree.Node {
	if slices.Contains(stack, ref.Text) {
		c.reject(ref, "the recursive schema %q", ref.Text)
	}
	target := c.schema(c.target(ref), append(slices.Clip(stack), ref.Text))
	if c.is30 || n.Len() == 1 {
		return target
	}
	siblings := n.Without("$ref")
	return &tree.Node{Kind: tree.Object, Items: []tree.Node{n.NewArray("allOf", *target, *c.schema(&siblings, stack))}}
}

// keyword returns one member of a schema, with the schemas inside it lowered.
func (c *compiler) keyword(k tree.Node, stack []string) tree.Node {
	var valid bool
	switch k.Key {
	case "items", "additionalProperties":
		if k.Is(tree.Object) {
			return tree.Keyed(k.Key, *c.schema(&k, stack))
		}
		valid = true
	case "properties":
		valid = k.Is(tree.Object)
		k.Items = c.children(k.Items, stack)
	case "allOf", "anyOf", "oneOf":
		valid = k.Is(tree.Array)
		k.Items = c.children(k.Items, stack)
	case "required":
		_, valid = stringList(&k)
	case "nullable":
		valid = c.is30 && k.Is(tree.Bool)
	case "exclusiveMinimum", "exclusiveMaximum":
		valid = c.is30 && k.Is(tree.Bool) || !c.is30 && k.Is(tree.Number)
	default:
		valid = true
		if !slices.Contains(plainKeywords, k.Key) {
			c.reject(&k, "the schema keyword %q", keyText(&k))
		}
	}
	if !valid {
		c.reject(&k, "%s as it is written here, in this version of OpenAPI", k.Key)
	}
	return k
}

func (c *compiler) children(schemas []tree.Node, stack []string) []tree.Node {
	out := make([]tree.Node, len(schemas))
	for i := range schemas {
		out[i] = tree.Keyed(keyText(&schemas[i]), *c.schema(&schemas[i], stack))
	}
	return out
}

// rewriteBound turns OpenAPI 3.0's flag beside a bound into an exclusive bound.
func (c *compiler) rewriteBound(schema *tree.Node, exclusive, inclusive string) {
	if !isTrue(removeMember(schema, exclusive)) {
		return
	}
	if bound := removeMember(schema, inclusive); bound.Is(tree.Number) {
		schema.Set(exclusive, *bound)
	} else {
		c.reject(schema, "%s without a numeric %s", exclusive, inclusive)
	}
}

// removeMember removes a member and returns it, leaving the items it was among untouched.
func removeMember(parent *tree.Node, key string) *tree.Node {
	member := parent.Get(key)
	if member != nil {
		*parent = parent.Without(key)
	}
	return member
}
