package openapi

import (
	"cmp"
	"mime"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

func (b *binder) body() {
	written := b.op.Node.Get("requestBody")
	if written == nil {
		written = b.bodyFromParameters()
	}
	s := b.followSite(site{node: written, at: b.owner.withLeaf("body")})
	b.checkShapes(s.node)
	media := b.media(b.contentOf(s.node), true)
	if len(media) == 0 {
		if s.node.Get("schema") == nil && (s.node != nil || written == nil) {
			return
		}
		// Its reference dangles, or it is written as Swagger 2.0 would.
		media = []*medium{{schema: s.node.Get("schema"), contentType: "application/json", encoding: ir.JSON}}
		s.at = cmp.Or(s.at, b.owner)
	}
	m := b.preferUpload(media)
	if m.encoding == ir.Text && !writesCharset(m.contentType) {
		m.encoding = ir.Binary
	}
	body := &ir.Body{ContentType: m.contentType, Encoding: m.encoding, Required: s.node.Get("required").True()}
	b.binding.Body = body
	rivals := rivalsOf(m, media)
	body.Schema = b.bodySchema(m, rivals, s.at)
	body.Fields = b.fields(m, body.Encoding)
	b.offerLines(body, m, s.at)
	b.offerMultipart(body, media, s.at)
	b.bodyInputs(body, s.node.Get("description").Str())
	if len(rivals) > 1 || body.Encoding == ir.Binary && !m.isConcrete() {
		b.contentTypeInput(rivals)
	}
}

// contentOf returns a body's content map, also if its author left out the key above it.
func (b *binder) contentOf(body *tree.Node) *tree.Node {
	if content := body.Get("content"); content != nil || body == nil {
		return content
	}
	content := *body
	content.Items = slices.DeleteFunc(slices.Clone(body.Items), func(m tree.Node) bool { return !strings.Contains(m.Key, "/") })
	if content.Len() > 0 {
		b.warn(body, "openapi.structure", "these media types are read as the body's `content`; put them under that key")
	}
	return &content
}

// preferUpload takes multipart over a URL-encoded form that would have to carry a file.
func (b *binder) preferUpload(media []*medium) *medium {
	if len(media) > 1 && media[0].encoding == ir.Form && media[1].encoding == ir.Multipart {
		for _, properties := range b.gather(site{node: media[1].schema, at: b.owner}).each("properties") {
			for p := range properties.node.Members() {
				if b.describesBytes(p) || b.describesBytes(b.follow(p).Get("items")) {
					return media[1]
				}
			}
		}
	}
	return media[0]
}

// rivalsOf returns the media types, m first, among which the choice changes what a body means.
func rivalsOf(m *medium, media []*medium) []*medium {
	rivals := []*medium{m}
	for _, other := range media {
		isPatch := m.encoding == ir.JSON && strings.Contains(m.essence, "patch") && strings.Contains(other.essence, "patch")
		isOpaque := (m.encoding == ir.Text || m.encoding == ir.Binary) && other.encoding == m.encoding
		if other != m && (isPatch || isOpaque) {
			rivals = append(rivals, other)
		}
	}
	return rivals
}

func (b *binder) bodySchema(m *medium, rivals []*medium, at *place) *ir.Schema {
	switch m.encoding {
	case ir.Binary:
		if m.isLines() {
			return &ir.Schema{Kind: ir.String, Format: "binary"}
		}
		if m.essence == "multipart/form-data" {
			b.warn(m.node, "openapi.media_type", "a form's file needs a name, so this body is sent as it is given, without a boundary; make it a property of an object")
		} else if len(b.gather(site{node: m.schema, at: at}).each("properties")) > 0 {
			b.warn(m.node, "openapi.media_type", "%s is not built from its schema, so the body is given as bytes; declare a JSON form to have it typed", m.essence)
		}
		return &ir.Schema{Kind: ir.String, Format: "binary"}
	case ir.Text:
		return b.textSchema(m, at)
	}
	s := b.schema(site{node: m.schema, at: at})
	s.ReadOnly = false
	if slices.ContainsFunc(rivals[1:], func(r *medium) bool { return r.essence == jsonPatch || r.schema.JSON() != m.schema.JSON() }) {
		b.note(m.node, "openapi.media_type", "the body's shape depends on its content_type, so it is left to the server")
		return &ir.Schema{Description: s.Description}
	}
	if m.encoding == ir.JSON {
		return s
	}
	if kind := b.resolve(s).Kind; kind != ir.Object && kind != ir.Any {
		b.warn(m.node, "openapi.media_type", "%s needs an object's schema, so any fields are accepted; describe them", m.essence)
		return &ir.Schema{Kind: ir.Object}
	}
	if m.encoding == ir.Multipart {
		s = b.withFiles(s, at, m.node.Get("encoding"), position{})
	}
	return s
}

// writesCharset reports whether the runtimes can write text in the charset of a media type.
func writesCharset(contentType string) bool {
	_, parameters, _ := mime.ParseMediaType(contentType) // without parameters it is UTF-8
	return slices.Contains([]string{
		"", "utf-8", "utf8", "utf-16", "utf-16be", "utf-16le", "us-ascii", "ascii", "iso-8859-1", "latin1", "windows-1252", "cp1252",
	}, strings.ToLower(parameters["charset"]))
}

// isLines reports whether m holds one JSON value on each line.
func (m *medium) isLines() bool {
	return isStream(m.essence) && !strings.HasSuffix(m.essence, "/event-stream") && !strings.HasSuffix(m.essence, "/json-seq")
}

// offerLines lets a body of JSON lines be a list too, if the document describes the list or one line.
func (b *binder) offerLines(body *ir.Body, m *medium, at *place) {
	if !m.isLines() {
		return
	}
	var list *ir.Schema
	written := site{node: cmp.Or(m.node.Get("itemSchema"), m.schema), at: at.child("line")}
	switch kinds := b.kinds(b.gather(written)); {
	case written.node == nil, written.node == m.schema && slices.Equal(kinds, []ir.Kind{ir.String}):
		return
	case written.node == m.schema && slices.Equal(kinds, []ir.Kind{ir.Array}):
		list = b.schema(site{node: m.schema, at: at.child("lines")})
	default:
		list = &ir.Schema{Kind: ir.Array, Items: b.schema(written)}
	}
	either := &ir.Union{Variants: []ir.Variant{{Name: "lines", Schema: list}, {Name: "file", Schema: body.Schema}}}
	body.Lines, body.Schema = true, b.refer(b.declare(b.owner.withLeaf("body"), &ir.Schema{Union: either}, b.op.Node))
}

func (b *binder) textSchema(m *medium, at *place) *ir.Schema {
	kinds := b.kinds(b.gather(site{node: m.schema, at: at}))
	if slices.Equal(kinds, []ir.Kind{ir.String}) {
		return b.schema(site{node: m.schema, at: at})
	}
	if slices.Contains(kinds, ir.Object) || slices.Contains(kinds, ir.Array) {
		b.warn(m.node, "openapi.media_type", "%s is not built from its schema, so the body is given as text; declare a JSON form to have it typed", m.essence)
	}
	return &ir.Schema{Kind: ir.String}
}

func (b *binder) fields(m *medium, encoding ir.Encoding) map[string]ir.Serialization {
	fields := map[string]ir.Serialization{}
	for written := range m.node.Get("encoding").Members() {
		e := &openapi3.Encoding{Style: styleOf(written), Explode: explodeOf(written)}
		field := ir.Serialization{AllowReserved: written.Get("allowReserved").True()}
		contentType, _, _ := strings.Cut(written.Get("contentType").Str(), ",")
		switch {
		case e.Style != "" && !slices.Contains(fieldStyles, e.Style):
			b.warn(written, "openapi.style", "a field cannot have the style %q, so it has the default one; correct it", e.Style)
		case e.Style != "" || e.Explode != nil || field.AllowReserved:
			method := e.SerializationMethod()
			field.Style = method.Style
			field.Explode = explodes(method, e.Explode) || e.Style == "deepObject"
		case encoding == ir.Form && strings.Contains(contentType, "json"):
			field.Style = "json"
		}
		field.ItemDelimiters = b.itemDelimiters(b.follow(m.schema).Get("properties").Get(written.Key))
		if encoding == ir.Multipart && !strings.Contains(contentType, "*") {
			field.ContentType = strings.Join(strings.Fields(contentType), " ")
		}
		if field != (ir.Serialization{}) && (encoding == ir.Form || encoding == ir.Multipart) {
			fields[written.Key] = field
		}
	}
	return fields
}
