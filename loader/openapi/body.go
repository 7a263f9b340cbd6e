package openapi

import (
	"cmp"
	"mime"
	"net/http"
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
	s := b.followRaw(rawSchema{node: written, at: b.owner.withLeaf("body")})
	b.checkContainers(s.node)
	media := b.media(b.contentOf(s.node), true)
	if len(media) == 0 {
		if s.node.Get("schema") == nil && (s.node != nil || written == nil) {
			return
		}
		// Its reference dangles, or it is written as Swagger 2.0 would.
		media = []*mediaType{{schema: s.node.Get("schema"), contentType: "application/json", encoding: ir.JSON}}
		s.at = cmp.Or(s.at, b.owner)
	}
	m := b.preferUpload(media)
	if m.encoding == ir.Text {
		m = b.preferXML(media, true)
	}
	if m.encoding == ir.Text && !writesCharset(m.contentType) {
		m.encoding = ir.Binary
	}
	body := &ir.Body{ContentType: m.contentType, Encoding: m.encoding, Required: s.node.Get("required").True()}
	b.binding.Body, b.bodyMedia = body, m
	alternatives := alternativesTo(m, media)
	body.Schema = b.bodySchema(m, alternatives, s.at)
	body.Fields = b.fields(m, body.Encoding)
	b.offerLines(body, m, s.at)
	b.offerMultipart(body, media, s.at)
	b.bodyInputs(body, s.node.Get("description").Str())
	if len(alternatives) > 1 || body.Encoding == ir.Binary && !m.isConcrete() {
		b.contentTypeInput(alternatives)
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
func (b *binder) preferUpload(media []*mediaType) *mediaType {
	if len(media) > 1 && media[0].encoding == ir.Form && media[1].encoding == ir.Multipart {
		for _, properties := range b.flatten(rawSchema{node: media[1].schema, at: b.owner}).each("properties") {
			for p := range properties.node.Members() {
				if b.describesBytes(p) || b.describesBytes(b.follow(p).Get("items")) {
					return media[1]
				}
			}
		}
	}
	return media[0]
}

// alternativesTo returns the media types, m first, among which the choice changes what a body means.
func alternativesTo(m *mediaType, media []*mediaType) []*mediaType {
	alternatives := []*mediaType{m}
	for _, other := range media {
		isPatch := m.encoding == ir.JSON && strings.Contains(m.baseType, "patch") && strings.Contains(other.baseType, "patch")
		isOpaque := (m.encoding == ir.Text || m.encoding == ir.Binary) && other.encoding == m.encoding
		isXML := m.encoding == ir.XML && ir.IsXML(other.baseType) && other.isConcrete() && other.schema.JSON() == m.schema.JSON()
		if other != m && (isPatch || isOpaque || isXML) {
			alternatives = append(alternatives, other)
		}
	}
	return alternatives
}

func (b *binder) bodySchema(m *mediaType, alternatives []*mediaType, at *typeName) *ir.Schema {
	switch m.encoding {
	case ir.Binary:
		if m.isLines() {
			return &ir.Schema{Kind: ir.String, Format: "binary"}
		}
		if m.baseType == "multipart/form-data" {
			b.warn(m.node, "openapi.media_type", "a form's file needs a name, so this body is sent as it is given, without a boundary; make it a property of an object")
		} else if len(b.flatten(rawSchema{node: m.schema, at: at}).each("properties")) > 0 {
			b.warn(m.node, "openapi.media_type", "%s is not built from its schema, so the body is given as bytes; declare a JSON form to have it typed", m.baseType)
		}
		return &ir.Schema{Kind: ir.String, Format: "binary"}
	case ir.Text:
		return b.textSchema(m, at)
	}
	s := b.schema(rawSchema{node: m.schema, at: at})
	s.ReadOnly = false
	if slices.ContainsFunc(alternatives[1:], func(r *mediaType) bool { return r.baseType == jsonPatch || r.schema.JSON() != m.schema.JSON() }) {
		b.note(m.node, "openapi.media_type", "the body's shape depends on its content_type, so it is left to the server")
		return &ir.Schema{Description: s.Description}
	}
	if m.encoding == ir.JSON || m.encoding == ir.XML {
		return s
	}
	if kind := b.resolve(s).Kind; kind != ir.Object && kind != ir.Any {
		b.warn(m.node, "openapi.media_type", "%s needs an object's schema, so any fields are accepted; describe them", m.baseType)
		return &ir.Schema{Kind: ir.Object}
	}
	if m.encoding == ir.Multipart {
		s = b.withFiles(s, at, m.node.Get("encoding"), nesting{})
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
func (m *mediaType) isLines() bool {
	return isStream(m.baseType) && !strings.HasSuffix(m.baseType, "/event-stream") && !strings.HasSuffix(m.baseType, "/json-seq")
}

// offerLines lets a body of JSON lines be a list too, if the document describes the list or one line.
func (b *binder) offerLines(body *ir.Body, m *mediaType, at *typeName) {
	if !m.isLines() {
		return
	}
	var list *ir.Schema
	written := rawSchema{node: cmp.Or(m.node.Get("itemSchema"), m.schema), at: at.child("line")}
	switch kinds := b.kinds(b.flatten(written)); {
	case written.node == nil, written.node == m.schema && slices.Equal(kinds, []ir.Kind{ir.String}):
		return
	case written.node == m.schema && slices.Equal(kinds, []ir.Kind{ir.Array}):
		list = b.schema(rawSchema{node: m.schema, at: at.child("lines")})
	default:
		list = &ir.Schema{Kind: ir.Array, Items: b.schema(written)}
	}
	either := &ir.Union{Variants: []ir.Variant{{Name: "lines", Schema: list}, {Name: "file", Schema: body.Schema}}}
	body.Lines, body.Schema = true, b.refer(b.declare(b.owner.withLeaf("body"), &ir.Schema{Union: either}, b.op.Node))
}

func (b *binder) textSchema(m *mediaType, at *typeName) *ir.Schema {
	kinds := b.kinds(b.flatten(rawSchema{node: m.schema, at: at}))
	if slices.Equal(kinds, []ir.Kind{ir.String}) {
		return b.schema(rawSchema{node: m.schema, at: at})
	}
	if !ir.IsXML(m.baseType) && (slices.Contains(kinds, ir.Object) || slices.Contains(kinds, ir.Array)) {
		b.warn(m.node, "openapi.media_type", "%s is not built from its schema, so the body is given as text; declare a JSON form to have it typed", m.baseType)
	}
	return &ir.Schema{Kind: ir.String}
}

func (b *binder) fields(m *mediaType, encoding ir.Encoding) map[string]ir.Serialization {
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
			field.ContentType = oneLine(contentType)
		}
		if field != (ir.Serialization{}) && (encoding == ir.Form || encoding == ir.Multipart) {
			fields[written.Key] = field
		}
	}
	return fields
}

// A mediaType is one entry of a content map.
type mediaType struct {
	node        *tree.Node
	schema      *tree.Node
	contentType string // what is sent or accepted
	baseType    string // the declared type in lower case, without parameters
	encoding    ir.Encoding
}

// media reads a content map, with the most useful entry first.
func (b *binder) media(content *tree.Node, request bool) []*mediaType {
	var all []*mediaType
	for entry := range b.follow(content).Members() {
		m := &mediaType{node: b.follow(entry), contentType: oneLine(entry.Key)}
		baseType, _, _ := strings.Cut(strings.ToLower(m.contentType), ";")
		m.baseType, m.schema = strings.TrimSpace(baseType), m.node.Get("schema")
		if m.schema == nil && (m.node.Get("type") != nil || m.node.Get("properties") != nil) {
			b.warn(entry, "openapi.structure", "this is read as the media type's `schema`; put it under that key")
			m.schema = entry
		}
		m.encoding = b.encodingOf(m, request)
		if !m.isConcrete() {
			m.contentType = defaultContentType(m, request)
		}
		all = append(all, m)
	}
	slices.SortStableFunc(all, func(x, y *mediaType) int { return x.rank() - y.rank() })
	return all
}

func (b *binder) chooseMedia(content *tree.Node, request bool) *mediaType {
	if all := b.media(content, request); len(all) > 0 {
		return all[0]
	}
	return nil
}

func (m *mediaType) isConcrete() bool {
	if m.baseType == "application/json" {
		return true
	}
	kind, subtype, _ := strings.Cut(m.baseType, "/")
	return ir.IsToken(kind) && ir.IsToken(subtype) && !strings.Contains(m.baseType, "*")
}

func defaultContentType(m *mediaType, request bool) string {
	switch {
	case m.encoding == ir.JSON:
		return "application/json"
	case !request:
		return "*/*"
	case m.encoding == ir.Text:
		return "text/plain"
	}
	return "application/octet-stream"
}

func (m *mediaType) rank() int {
	switch {
	case m.encoding != ir.JSON:
		return 10 + slices.Index([]ir.Encoding{ir.Form, ir.Multipart, ir.Text, ir.Binary}, m.encoding)
	case m.baseType == "application/json":
		return 0
	case m.baseType == "application/merge-patch+json":
		return 1
	case m.baseType == jsonPatch || !strings.Contains(m.baseType, "json"):
		return 3
	}
	return 2
}

const jsonPatch = "application/json-patch+json"

func (b *binder) encodingOf(m *mediaType, request bool) ir.Encoding {
	switch baseType := m.baseType; {
	case isStream(baseType) || b.describesBytes(m.schema) && (request || !strings.HasPrefix(baseType, "text/")):
		return ir.Binary
	case strings.HasSuffix(baseType, "json") || strings.Contains(baseType, "json") && m.schema != nil && !strings.Contains(baseType, "jsonp"):
		return ir.JSON
	case request && baseType == "application/x-www-form-urlencoded":
		return ir.Form
	case request && baseType == "multipart/form-data":
		return ir.Multipart
	case !m.isConcrete() && m.schema != nil && !strings.HasPrefix(baseType, "image/"):
		if slices.Equal(b.kinds(b.flatten(rawSchema{node: m.schema, at: b.owner})), []ir.Kind{ir.String}) {
			return ir.Text
		}
		return ir.JSON
	case isText(baseType):
		return ir.Text
	}
	return ir.Binary
}

func (b *binder) describesBytes(schema *tree.Node) bool {
	node := b.follow(schema)
	return node.Get("type").Str() == "file" || node.Get("format").Str() == "binary" && node.Get("properties") == nil
}

func isStream(baseType string) bool {
	_, subtype, _ := strings.Cut(baseType, "/")
	return slices.Contains([]string{"event-stream", "jsonl", "x-jsonl", "jsonlines", "x-jsonlines", "ndjson", "x-ndjson", "json-seq"}, subtype)
}

func isText(baseType string) bool {
	_, subtype, _ := strings.Cut(baseType, "/")
	suffix := subtype[strings.LastIndexAny(subtype, "+-")+1:]
	return strings.HasPrefix(baseType, "text/") ||
		slices.Contains([]string{"xml", "yaml", "csv", "html", "javascript", "graphql", "sql", "jwt", "urlencoded"}, suffix)
}

// bodyInputs makes the body's properties inputs, or else the body as a whole.
func (b *binder) bodyInputs(body *ir.Body, description string) {
	body.Flat = b.isFlat(body.Schema) && !b.renamesForTangram(body)
	b.removeSecretFields(body)
	if !body.Flat {
		b.binding.Inputs = append(b.binding.Inputs, &ir.Input{
			Name: "body", In: ir.InBody, Required: body.Required && !b.isEmptyMessage(body), Schema: body.Schema,
			Description: cmp.Or(description, body.Schema.Description),
		})
		return
	}
	object := b.resolve(body.Schema)
	if !b.spend(b.op.Node, len(object.Properties)) {
		return
	}
	undescribed := make(map[string]bool, len(object.Required)) // of the required names
	for _, name := range object.Required {
		undescribed[name] = true
	}
	add := func(name string, s *ir.Schema) {
		b.binding.Inputs = append(b.binding.Inputs, &ir.Input{
			Name: name, In: ir.InField, Wire: name, Required: body.Required && undescribed[name],
			Description: s.Description, Deprecated: s.Deprecated, Schema: s,
		})
	}
	for _, p := range object.Properties {
		if !p.Schema.ReadOnly {
			add(p.Name, p.Schema)
		}
		delete(undescribed, p.Name)
	}
	for _, name := range object.Required {
		if undescribed[name] {
			b.warn(b.origins[body.Schema.Ref], "schema.required", "%q is required but not described, so it is an untyped input; declare the property or stop requiring it", name)
			add(name, &ir.Schema{})
		}
	}
}

// isEmptyMessage reports whether a body is an object with nothing to give, as an RPC without arguments has.
// Only a POST counts: elsewhere a forgotten body would replace a resource with nothing.
func (b *binder) isEmptyMessage(body *ir.Body) bool {
	s := *b.resolve(body.Schema)
	if isClosed(&s) {
		s.AdditionalProperties = nil
	}
	return b.op.Method == http.MethodPost && b.opts.Origin != ir.FromManifest && body.Encoding == ir.JSON &&
		isBareObject(&s) && len(s.Properties) == 0 && s.Union == nil && !body.Schema.OrNull
}

func (b *binder) isFlat(body *ir.Schema) bool {
	s := b.resolve(body)
	open := len(s.PatternProperties) > 0 || s.AdditionalProperties != nil && !isClosed(s)
	// A closed object without properties is how an empty body is declared.
	return s.Kind == ir.Object && (len(s.Properties) > 0 || isClosed(s) && b.binding.Body.Encoding == ir.Form) &&
		!open && !body.OrNull && !b.declared[s.Union]
}

// renamesForTangram reports whether flattening a body that Tangram keeps whole would break calls written for it.
func (b *binder) renamesForTangram(body *ir.Body) bool {
	s := b.resolve(body.Schema)
	if b.opts.Origin != ir.FromManifest || body.Encoding != ir.JSON || body.Required && isClosed(s) {
		return false
	}
	return s.Property("body") != nil ||
		slices.ContainsFunc(b.binding.Inputs, func(in *ir.Input) bool { return in.Wire == "body" || s.Property(in.Wire) != nil })
}

func (b *binder) removeSecretFields(body *ir.Body) {
	object := b.resolve(body.Schema)
	var taken []string
	for _, p := range object.Properties {
		if b.takeCredential(ir.InField, p.Name) {
			taken = append(taken, p.Name)
		}
	}
	if len(taken) == 0 {
		return
	}
	without := *object
	without.Properties = slices.DeleteFunc(slices.Clone(object.Properties), func(p ir.Property) bool { return slices.Contains(taken, p.Name) })
	had, has := object.PropertyIndex(), without.PropertyIndex()
	without.Required = slices.DeleteFunc(slices.Clone(object.Required), func(name string) bool {
		return had(name) != nil && has(name) == nil
	})
	body.Schema = b.replace(body.Schema, &without, b.owner.withLeaf("body"))
	body.Required = body.Required || body.Flat && len(without.Required) == 0 // it must carry the credential
}

func (b *binder) contentTypeInput(alternatives []*mediaType) {
	s := &ir.Schema{Kind: ir.String, Default: ir.ValueOf(alternatives[0].contentType)}
	if !slices.ContainsFunc(alternatives, func(m *mediaType) bool { return !m.isConcrete() }) {
		for _, m := range alternatives {
			s.Enum = append(s.Enum, ir.ValueOf(m.contentType))
		}
		s.Enum = distinct(s.Enum)
		s = b.refer(b.declare(b.owner.child("content type"), s, b.op.Node))
	}
	b.binding.Inputs = append(b.binding.Inputs, &ir.Input{
		Name: "content_type", In: ir.InContentType, Schema: s,
		Description: "The media type of the body; " + alternatives[0].contentType + " if left out.",
	})
}

func isBodyParameter(parameter *tree.Node) bool {
	in := locationOf(parameter)
	return in == ir.InBody || in == "formdata"
}

// bodyFromParameters reads the body parameters of Swagger 2.0, where they were left in a later document.
func (b *binder) bodyFromParameters() *tree.Node {
	var fields, required []tree.Node
	var first *tree.Node
	for _, p := range b.op.Parameters {
		if !isBodyParameter(p) {
			continue
		}
		b.warn(p, "openapi.parameter", "OpenAPI 3 has no %s parameters, so this one is read as part of the request body; move it to requestBody", locationOf(p))
		if locationOf(p) == ir.InBody {
			return p
		}
		first = cmp.Or(first, p)
		field := tree.Keyed(p.Get("name").Str(), *cmp.Or(p.Get("schema"), p))
		fields = append(fields, field)
		if p.Get("required").True() {
			required = append(required, tree.Node{Kind: tree.String, Text: field.Key})
		}
	}
	if first == nil {
		return nil
	}
	schema := first.NewObject("schema", first.NewObject("properties", fields...), first.NewArray("required", required...))
	body := first.NewObject("", first.NewObject("content",
		first.NewObject("application/x-www-form-urlencoded", schema), first.NewObject("multipart/form-data", schema)))
	if len(required) > 0 {
		body.Items = append(body.Items, tree.Node{Key: "required", Kind: tree.Bool, Text: "true"})
	}
	return &body
}
