package swagger

import (
	"cmp"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// takeParameters upgrades the parameters of a new path item or operation, and
// takes out and returns those that describe the body.
func (u *upgrader) takeParameters(owner *tree.Node) (payload []*tree.Node) {
	list := u.resolve(owner.Get("parameters"))
	if !list.Is(tree.Array) {
		return nil
	}
	kept := node(list, tree.Array)
	for item := range list.Elements() {
		switch p := u.resolve(item); {
		case p == nil:
		case isBody(p) || word(p, "in") == "formdata" || word(p, "in") == "form":
			payload = append(payload, p)
		default:
			if _, ok := u.parameters[p]; !ok {
				u.parameters[p] = keyed("", u.parameter(p, word(p, "in")))
			}
			kept.Items = append(kept.Items, u.parameters[p])
		}
	}
	owner.Set("parameters", kept)
	return payload
}

func isBody(p *tree.Node) bool { return word(p, "in") == "body" }

// override returns an operation's body and form parameters after those of its
// path item that it does not replace. A body replaces a body of any name.
func override(shared, own []*tree.Node) []*tree.Node {
	kept := slices.DeleteFunc(slices.Clone(shared), func(s *tree.Node) bool {
		return slices.ContainsFunc(own, func(p *tree.Node) bool {
			return isBody(s) || isBody(p) || p.Get("name").Str() == s.Get("name").Str()
		})
	})
	return append(kept, own...)
}

// parameter upgrades a parameter that is not part of the body, or a response header.
func (u *upgrader) parameter(p *tree.Node, in string) tree.Node {
	if !p.Is(tree.Object) || p.Get("content") != nil {
		return *p
	}
	out := pick(p, func(key string) bool { return !isKeyword(key) && key != "collectionFormat" })
	if schema := schemaOf(p); schema.Kind != tree.Object || schema.Len() > 0 {
		out.Set("schema", schema)
	}
	addMissing(&out, u.style(p, in)...)
	if example := p.Get("x-example"); example != nil {
		addMissing(&out, keyed("example", *example))
	}
	if raw := p.Get("x-ms-skip-url-encoding"); raw.True() {
		addMissing(&out, keyed("allowReserved", *raw))
	}
	return out
}

// isKeyword reports whether a parameter's member belongs to its schema.
func isKeyword(key string) bool {
	switch key {
	case "type", "format", "items", "default", "enum", "pattern", "multipleOf", "uniqueItems", "nullable",
		"maximum", "minimum", "exclusiveMaximum", "exclusiveMinimum", "maxLength", "minLength", "maxItems", "minItems",
		"properties", "additionalProperties", "allOf", "anyOf", "oneOf":
		return true
	}
	return false
}

// schemaOf returns a parameter's schema, or else one made of its keywords and
// its extensions, which may describe either.
func schemaOf(p *tree.Node) tree.Node {
	if schema := p.Get("schema"); schema != nil && schema.Kind != tree.Null {
		return *schema
	}
	schema := keyed("schema", pick(p, func(key string) bool { return isKeyword(key) || isExtension(key) }))
	// Choices written on an array are meant for its items: no array equals one.
	enum, items := schema.Get("enum"), schema.Get("items")
	if word(p, "type") != "array" || enum.Len() == 0 || enum.Items[0].Kind == tree.Array {
		return schema
	}
	moved := object(enum)
	if items.Is(tree.Object) {
		moved = items.Without()
	}
	addMissing(&moved, *enum)
	schema = schema.Without("enum")
	schema.Set("items", moved)
	return schema
}

// style returns "style" and "explode" for an array parameter.
func (u *upgrader) style(p *tree.Node, in string) []tree.Node {
	format := p.Get("collectionFormat")
	isArray := word(p, "type") == "array" || format != nil && word(u.resolve(p.Get("schema")), "type") == "array"
	if !isArray || p.Get("style") != nil {
		return nil
	}
	style, explode := "form", false
	if in == "path" || in == "header" {
		style = "simple"
	}
	switch word(p, "collectionFormat") {
	case "", "csv":
	case "multi":
		explode = style == "form"
	case "ssv":
		style = "spaceDelimited"
	case "tsv":
		style = "tabDelimited"
	case "pipes":
		style = "pipeDelimited"
	default:
		u.findings.Add(ir.Warning, format.Position(), "swagger.collection_format",
			"collectionFormat %q is unknown, so the values are joined by commas; use csv, ssv, tsv, pipes or multi", format.Text)
	}
	from := cmp.Or(format, p)
	return []tree.Node{text(from, "style", style), boolean(from, "explode", explode)}
}
