package swagger

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

const (
	mediaJSON      = "application/json"
	mediaBytes     = "application/octet-stream"
	mediaForm      = "application/x-www-form-urlencoded"
	mediaMultipart = "multipart/form-data"
)

// requestBody makes a request body of an operation's body and form parameters.
func (u *upgrader) requestBody(payload []*tree.Node, consumes []string) tree.Node {
	bodies, fields := only(payload, isBody), only(payload, func(p *tree.Node) bool { return !isBody(p) })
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
		if p := u.resolve(item); word(p, "in") == "header" && word(p, "name") == "content-type" && p.Get("enum").Len() == 1 {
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
	properties, encoding, required := object(from), object(from), node(from, tree.Array)
	hasFile := false
	for _, p := range fields {
		name := p.Get("name").Written()
		if name == "" {
			u.findings.Add(ir.Warning, p.Position(), "swagger.field_name", `this formData parameter is left out, because it has no name; add "name"`)
			continue
		}
		schema := property(p)
		if p.Get("required").True() && properties.Get(name) == nil {
			required.Items = append(required.Items, text(p, "", name))
		}
		properties.Set(name, schema)
		if u.isFile(&schema) || u.isFile(schema.Get("items")) {
			hasFile = true
		} else if style := u.style(p, "formdata"); style != nil {
			encoding.Set(name, object(p, style...))
		}
	}
	out, schema := object(from), object(from, text(from, "type", "object"), keyed("properties", properties))
	if required.Len() > 0 {
		schema.Set("required", required)
		out.Set("required", boolean(from, "", true))
	}
	media := []tree.Node{keyed("schema", schema)}
	if encoding.Len() > 0 {
		media = append(media, keyed("encoding", encoding))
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
	return orElse(only(consumes, carries), fallback)
}

// mediaTypes returns the declared media types that can carry a schema's
// values, or else one that can. A file is not sent as JSON, although a
// document that says JSON at its root implies so.
func (u *upgrader) mediaTypes(schema *tree.Node, declared []string) []string {
	if u.isFile(schema) {
		return orElse(only(declared, func(media string) bool { return !isJSON(media) }), mediaBytes)
	}
	return orElse(declared, mediaJSON)
}

func (u *upgrader) isFile(schema *tree.Node) bool {
	schema = u.resolve(schema)
	return word(schema, "type") == "file" || word(schema, "type") == "string" && word(schema, "format") == "binary"
}

// content returns a content map that gives each media type the same members.
func content(from *tree.Node, mediaTypes []string, members ...tree.Node) tree.Node {
	out := object(from)
	for _, media := range mediaTypes {
		out.Items = append(out.Items, keyed(media, object(from, slices.Clip(members)...)))
	}
	return out
}

func mentions(media, part string) bool { return strings.Contains(strings.ToLower(media), part) }

func isJSON(media string) bool      { return mentions(media, "json") }
func isMultipart(media string) bool { return mentions(media, "multipart/") }
func isForm(media string) bool      { return isMultipart(media) || mentions(media, mediaForm) }

func only[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !keep(v) })
}

func orElse(list []string, fallback string) []string {
	if len(list) == 0 {
		return []string{fallback}
	}
	return list
}
