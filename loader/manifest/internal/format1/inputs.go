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
				c.refuse(&p, "the cookie parameter %q", name.Str())
			case name.Is(tree.String) && (in == "path" || in == "query" || in == "header"):
				p.Key = in + " " + name.Text
				put(declared, p)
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
		if scheme = c.resolve(scheme); text(scheme.Get("type")) == "apiKey" && text(scheme.Get("in")) == "header" {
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
		c.refuse(p, "the parameter %q, which lacks a name or a schema", name)
	case style != nil && text(style) != Style(in):
		c.refuse(style, "the style %q of the parameter %q", style.Text, name)
	case explode != nil && !explode.Is(tree.Bool):
		c.refuse(explode, "an explode that is not a boolean")
	case reserved != nil && !isFalse(reserved):
		c.refuse(reserved, "allowReserved on the parameter %q", name)
	}
	schema := c.schema(p.Get("schema"), nil)
	if !isFlat(schema, false) {
		c.refuse(p, "the parameter %q, which is neither a scalar nor a list of scalars", name)
	}
	return input{name, schema, in == "path" || isTrue(p.Get("required")), object{
		"location": in, "name": name, "style": Style(in), "explode": isTrue(explode) || explode == nil && in == "query",
	}}
}

// isFlat reports whether a schema declares only scalars or, unless it is an item, lists of them.
func isFlat(schema *tree.Node, item bool) bool {
	kind, items := schema.Get("type"), schema.Get("items")
	kinds, ok := strs(kind)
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
		c.refuse(content, "a request body of type %s, only JSON", content.Items[0].Key)
	case media != nil && !media.Get("schema").Is(tree.Object):
		c.refuse(media, "a JSON request body without a schema")
	}
	if media == nil {
		return nil, required
	}
	schema := c.schema(media.Get("schema"), nil)
	if !required || !flattens(schema) {
		return []input{{"", schema, required, object{"location": "body"}}}, required
	}
	names, _ := strs(schema.Get("required"))
	for p := range schema.Get("properties").Members() {
		if p.Key == "" {
			c.refuse(p, "a body property without a name")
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
	required, _ := strs(schema.Get("required"))
	return text(schema.Get("type")) == "object" && properties.Len() > 0 && isFalse(schema.Get("additionalProperties")) &&
		!slices.ContainsFunc(required, func(name string) bool { return properties.Get(name) == nil })
}

// expose names the inputs, and returns a binding's inputSchema and inputBindings.
func expose(inputs []input) (schema, bindings object) {
	holders := map[string]int{}
	for _, in := range inputs {
		holders[cmp.Or(in.name, "body")]++
	}
	properties, bindings := object{}, object{}
	var required []string
	for _, in := range inputs {
		stem := cmp.Or(in.name, "body")
		if holders[stem] > 1 {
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
