package swagger

import (
	"cmp"
	"slices"
	"strings"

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
	kept := list.NewArray("")
	for item := range list.Elements() {
		switch p := u.resolve(item); {
		case p == nil:
		case isBody(p) || keywordOf(p, "in") == "formdata" || keywordOf(p, "in") == "form":
			payload = append(payload, p)
		default:
			if _, ok := u.parameters[p]; !ok {
				u.parameters[p] = tree.Keyed("", u.parameter(p, keywordOf(p, "in")))
			}
			kept.Items = append(kept.Items, u.parameters[p])
		}
	}
	owner.Set("parameters", kept)
	return payload
}

func isBody(p *tree.Node) bool { return keywordOf(p, "in") == "body" }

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
		addMissing(&out, tree.Keyed("example", *example))
	}
	if raw := p.Get("x-ms-skip-url-encoding"); raw.True() {
		addMissing(&out, tree.Keyed("allowReserved", *raw))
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
	schema := tree.Keyed("schema", pick(p, func(key string) bool { return isKeyword(key) || isExtension(key) }))
	// Choices written on an array are meant for its items: no array equals one.
	enum, items := schema.Get("enum"), schema.Get("items")
	if keywordOf(p, "type") != "array" || enum.Len() == 0 || enum.Items[0].Kind == tree.Array {
		return schema
	}
	moved := enum.NewObject("")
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
	isArray := keywordOf(p, "type") == "array" || format != nil && keywordOf(u.resolve(p.Get("schema")), "type") == "array"
	if !isArray || p.Get("style") != nil {
		return nil
	}
	style, explode := "form", false
	if in == "path" || in == "header" {
		style = "simple"
	}
	switch keywordOf(p, "collectionFormat") {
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
	return []tree.Node{from.NewString("style", style), from.NewBool("explode", explode)}
}

const (
	mediaJSON      = "application/json"
	mediaBytes     = "application/octet-stream"
	mediaForm      = "application/x-www-form-urlencoded"
	mediaMultipart = "multipart/form-data"
)

// requestBody makes a request body of an operation's body and form parameters.
func (u *upgrader) requestBody(payload []*tree.Node, consumes []string) tree.Node {
	bodies, fields := filter(payload, isBody), filter(payload, func(p *tree.Node) bool { return !isBody(p) })
	if len(bodies) == 0 || len(fields) > 0 && slices.ContainsFunc(consumes, isForm) {
		u.leaveOut(bodies)
		return u.form(fields, consumes)
	}
	u.leaveOut(append(fields, bodies[1:]...))
	p := bodies[0]
	out := pick(p, func(key string) bool { return key == "description" || key == "required" || isExtension(key) })
	schema := schemaOf(p)
	out.Set("content", content(p, u.mediaTypes(&schema, consumes), schema))
	return out
}

// pinnedContentType returns the enum of a Content-Type parameter, if that has one value.
func (u *upgrader) pinnedContentType(owner *tree.Node) *tree.Node {
	for item := range u.resolve(owner.Get("parameters")).Elements() {
		if p := u.resolve(item); keywordOf(p, "in") == "header" && keywordOf(p, "name") == "content-type" && p.Get("enum").Len() == 1 {
			return p.Get("enum")
		}
	}
	return nil
}

func (u *upgrader) leaveOut(parameters []*tree.Node) {
	for _, p := range parameters {
		u.findings.Add(ir.Warning, p.Position(), "swagger.body_conflict",
			"parameter %q is left out, because a request has only one body; give the operation one body parameter, or only formData parameters", p.Get("name").Str())
	}
}

// form makes a request body that is an object with a property for each field.
func (u *upgrader) form(fields []*tree.Node, consumes []string) tree.Node {
	from := fields[0]
	properties, encoding, required := from.NewObject(""), from.NewObject(""), from.NewArray("")
	hasFile := false
	for _, p := range fields {
		name := p.Get("name").Written()
		if name == "" {
			u.findings.Add(ir.Warning, p.Position(), "swagger.field_name", `this formData parameter is left out, because it has no name; add "name"`)
			continue
		}
		schema := property(p)
		if p.Get("required").True() && properties.Get(name) == nil {
			required.Items = append(required.Items, p.NewString("", name))
		}
		properties.Set(name, schema)
		if u.isFile(&schema) || u.isFile(schema.Get("items")) {
			hasFile = true
		} else if style := u.style(p, "formdata"); style != nil {
			encoding.Set(name, p.NewObject("", style...))
		}
	}
	out, schema := from.NewObject(""), from.NewObject("", from.NewString("type", "object"), tree.Keyed("properties", properties))
	if required.Len() > 0 {
		schema.Set("required", required)
		out.Set("required", from.NewBool("", true))
	}
	media := []tree.Node{tree.Keyed("schema", schema)}
	if encoding.Len() > 0 {
		media = append(media, tree.Keyed("encoding", encoding))
	}
	out.Set("content", content(from, formTypes(consumes, hasFile), media...))
	return out
}

// property returns the schema of a form field, with what documents the field.
func property(p *tree.Node) tree.Node {
	schema := schemaOf(p)
	if schema.Kind != tree.Object {
		return schema
	}
	schema = schema.Without()
	addMissing(&schema, pick(p, func(key string) bool { return key == "description" || key == "deprecated" || key == "example" }).Items...)
	return schema
}

// formTypes returns the declared media types that can carry a form, or else one that can.
func formTypes(consumes []string, hasFile bool) []string {
	carries, fallback := isForm, mediaForm
	if hasFile {
		carries, fallback = isMultipart, mediaMultipart
	}
	return orElse(filter(consumes, carries), fallback)
}

// mediaTypes returns the declared media types that can carry a schema's
// values, or else one that can. A file is not sent as JSON, although a
// document that says JSON at its root implies so.
func (u *upgrader) mediaTypes(schema *tree.Node, declared []string) []string {
	if u.isFile(schema) {
		return orElse(filter(declared, func(media string) bool { return !isJSON(media) }), mediaBytes)
	}
	return orElse(declared, mediaJSON)
}

func (u *upgrader) isFile(schema *tree.Node) bool {
	schema = u.resolve(schema)
	return keywordOf(schema, "type") == "file" || keywordOf(schema, "type") == "string" && keywordOf(schema, "format") == "binary"
}

// content returns a content map that gives each media type the same members.
func content(from *tree.Node, mediaTypes []string, members ...tree.Node) tree.Node {
	out := from.NewObject("")
	for _, media := range mediaTypes {
		out.Items = append(out.Items, from.NewObject(media, slices.Clip(members)...))
	}
	return out
}

func mentions(media, part string) bool { return strings.Contains(strings.ToLower(media), part) }

func isJSON(media string) bool      { return mentions(media, "json") }
func isMultipart(media string) bool { return mentions(media, "multipart/") }
func isForm(media string) bool      { return isMultipart(media) || mentions(media, mediaForm) }

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !keep(v) })
}

func orElse(list []string, fallback string) []string {
	if len(list) == 0 {
		return []string{fallback}
	}
	return list
}

// responses upgrades an operation's responses. Own says that the operation
// declares produces itself.
func (u *upgrader) responses(all *tree.Node, produces []string, own bool) tree.Node {
	out := all.Without()
	for member := range out.Members() {
		if isExtension(member.Key) {
			continue
		}
		switch r := u.resolve(member); {
		case r == nil:
			*member = member.NewObject(member.Key)
		case r.Is(tree.Object):
			*member = tree.Keyed(member.Key, u.response(r, member.Key, produces, own))
		}
	}
	return out
}

func (u *upgrader) response(r *tree.Node, status string, produces []string, own bool) tree.Node {
	out := r.Without("schema", "examples")
	if headers := r.Get("headers"); headers.Is(tree.Object) {
		out.Set("headers", u.headers(headers))
	}
	structured := slices.ContainsFunc(produces, func(media string) bool {
		return isJSON(media) || strings.HasSuffix(media, "xml") || strings.HasPrefix(media, "*/*")
	})
	body := r.NewObject("")
	switch schema := r.Get("schema"); {
	case schema != nil && schema.Kind != tree.Null:
		// What a download produces is not what its errors come in.
		if !structured && strings.IndexAny(status, "45") == 0 && keywordOf(u.resolve(schema), "type") != "string" {
			produces = nil
		}
		body = content(schema, u.mediaTypes(schema, produces), *schema)
	case status == "200" && own && !structured:
		body = content(r, produces)
	}
	addExamples(&body, r.Get("examples"))
	if body.Len() > 0 {
		addMissing(&out, tree.Keyed("content", body))
	}
	return out
}

func (u *upgrader) headers(all *tree.Node) tree.Node {
	out := all.NewObject("")
	for member := range all.Members() {
		if header := u.resolve(member); header != nil {
			out.Items = append(out.Items, tree.Keyed(member.Key, u.parameter(header, "header")))
		}
	}
	return out
}

// addExamples puts each example under its media type. Where no schema is
// given, examples are what shows that there is a body.
func addExamples(content, examples *tree.Node) {
	declared := content.Len() > 0
	for example := range examples.Members() {
		if media := content.Get(example.Key); media != nil {
			media.Set("example", *example)
		} else if !declared && strings.Contains(example.Key, "/") {
			content.Set(example.Key, example.NewObject("", tree.Keyed("example", *example)))
		}
	}
}
