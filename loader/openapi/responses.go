package openapi

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A rawResponse is a response before its schema is lowered.
type rawResponse struct {
	*ir.Response
	rawSchema
	media []*mediaType // all that it may come in
}

func (b *binder) responses() {
	b.expect(b.op.Node.Get("responses"), tree.Object, "openapi.structure")
	responses := make([]rawResponse, 0, b.op.Node.Get("responses").Len())
	for written := range b.follow(b.op.Node.Get("responses")).Members() {
		if status, ok := statusOf(written.Key); ok {
			responses = append(responses, b.readResponse(status, written))
		} else if !strings.HasPrefix(written.Key, "x-") {
			b.warn(written, "openapi.status", "%q is not a status, so this response is ignored; write one such as 200, 4XX or default", written.Key)
		}
	}
	slices.SortStableFunc(responses, func(x, y rawResponse) int { return strings.Compare(x.Status, y.Status) })
	responses = slices.CompactFunc(responses, func(x, y rawResponse) bool { return x.Status == y.Status })
	b.binding.Responses = slices.Grow(b.binding.Responses, len(responses))
	for _, a := range responses {
		b.binding.Responses = append(b.binding.Responses, a.Response)
		b.opts.Origins.noteMedia(a)
	}
	successes := b.binding.Successes()
	named := false
	for i, a := range responses {
		if a.Encoding != ir.JSON {
			// The secret fields of XML and of a stream are found one by one.
			hasFields := strings.Contains(a.ContentType, "xml") || strings.Contains(a.ContentType, "json") || strings.Contains(a.ContentType, "event-stream")
			a.Secret = !hasFields && slices.Contains(successes, a.Response) && b.declaresSecret("", a.node, map[*tree.Node]bool{})
			if !hasFields && slices.Contains(successes, a.Response) {
				a.Fields = distinct(b.declaredFields(a.node, map[*tree.Node]bool{}))
			}
			continue
		}
		if len(a.media) > 0 && slices.Contains(successes, a.Response) {
			b.resultMedia = append(b.resultMedia, a.media[0])
		}
		if same := slices.IndexFunc(responses[:i], a.repeats); same >= 0 && b.opts.Origins == nil { // each has an origin of its own
			a.Schema = responses[same].Schema
			continue
		}
		if success := slices.Contains(successes, a.Response); a.at == nil {
			a.at = b.responseTypeName(a.Status, success, named)
			named = named || success
		}
		a.Schema = b.schema(a.rawSchema)
	}
	b.binding.Result = b.result(successes, responses)
}

// declaresSecret reports whether a schema that is not lowered, or any part of it, is a secret by its keywords or its name.
func (b *binder) declaresSecret(name string, written *tree.Node, seen map[*tree.Node]bool) bool {
	node := b.follow(written)
	var s ir.Schema
	for keyword := range node.Members() {
		readSecretMark(&s, keyword)
	}
	for keyword := range written.Members() {
		readSecretMark(&s, keyword)
	}
	isNamed := ir.IsSecretName(name) && node.Get("type").Str() == "string" && node.Get("enum") == nil
	if s.Public || s.Secret || isNamed || node.Get("format").Str() == "password" {
		return !s.Public
	}
	if node == nil || seen[node] {
		return false
	}
	seen[node] = true
	for property := range node.Get("properties").Members() {
		if b.declaresSecret(property.Key, property, seen) {
			return true
		}
	}
	return slices.ContainsFunc(unnamedParts(node), func(part *tree.Node) bool { return b.declaresSecret(name, part, seen) })
}

// declaredFields returns the names of the properties in a schema that is not lowered, at any depth.
func (b *binder) declaredFields(written *tree.Node, seen map[*tree.Node]bool) (names []string) {
	node := b.follow(written)
	if node == nil || seen[node] {
		return nil
	}
	seen[node] = true
	for property := range node.Get("properties").Members() {
		names = append(append(names, property.Key), b.declaredFields(property, seen)...)
	}
	for _, part := range unnamedParts(node) {
		names = append(names, b.declaredFields(part, seen)...)
	}
	return names
}

// unnamedParts returns the schemas in one that are not those of its properties.
func unnamedParts(node *tree.Node) []*tree.Node {
	parts := []*tree.Node{node.Get("items"), node.Get("additionalProperties")}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		parts = slices.AppendSeq(parts, node.Get(keyword).Elements())
	}
	return parts
}

func statusOf(key string) (string, bool) {
	status := strings.ToUpper(strings.TrimSpace(key))
	if status == "DEFAULT" {
		return "default", true
	}
	_, err := strconv.Atoi(strings.Replace(status, "XX", "00", 1))
	return status, err == nil && len(status) == 3 && status[0] >= '1'
}

func (b *binder) readResponse(status string, written *tree.Node) rawResponse {
	s := b.followRaw(rawSchema{node: written})
	b.checkContainers(s.node)
	a := rawResponse{Response: &ir.Response{Status: status, Description: s.node.Get("description").Str()}, rawSchema: rawSchema{at: s.at}}
	hasBody := b.op.Method != http.MethodHead && status != "204" && status != "304"
	if hasBody {
		a.media = b.media(s.node.Get("content"), false)
		b.offersStream = b.offersStream || slices.ContainsFunc(a.media, func(m *mediaType) bool { return isStream(m.baseType) })
	}
	if b.opts.KeepSamples {
		defer func() { a.Samples = b.samplesOf(s.node, a.media) }() // once the media types are corrected
	}
	if !hasBody {
		return a
	}
	if len(a.media) > 0 {
		b.correctEncoding(a.media[0])
		m := b.preferXML(a.media, false)
		if m.encoding == ir.XML {
			m.encoding = ir.JSON // which it is read into
		}
		a.ContentType, a.Encoding, a.node = m.contentType, m.encoding, m.schema
	} else if s.node == nil || s.node.Get("schema") != nil { // it dangles, or is written as Swagger 2.0 would
		a.ContentType, a.Encoding, a.node = "application/json", ir.JSON, s.node.Get("schema")
	}
	return a
}

// repeats reports whether a spells out the same schema as an earlier response of its class.
func (a rawResponse) repeats(earlier rawResponse) bool {
	return earlier.Schema != nil && a.Status[0] == earlier.Status[0] && sameTree(a.node, earlier.node)
}

func sameTree(a, b *tree.Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.Text == b.Text && a.File == b.File &&
		slices.EqualFunc(a.Items, b.Items, func(x, y tree.Node) bool { return x.Key == y.Key && sameTree(&x, &y) })
}

func (b *binder) responseTypeName(status string, success, resultIsNamed bool) *typeName {
	switch {
	case success && !resultIsNamed:
		return b.owner.child("result")
	case success:
		return b.owner.child(statusName(status) + " result")
	case status == "default":
		return b.owner.child("error")
	}
	return b.owner.child(statusName(status) + " error")
}

func statusName(status string) string {
	code, _ := strconv.Atoi(status)
	return strings.ToLower(cmp.Or(strings.TrimSuffix(http.StatusText(code), " Error"), "status "+status))
}

func (b *binder) result(successes []*ir.Response, responses []rawResponse) *ir.Result {
	withBody := slices.DeleteFunc(slices.Clone(successes), func(r *ir.Response) bool { return r.Encoding == "" })
	if len(withBody) == 0 {
		return b.undeclaredResult(successes)
	}
	primary := withBody[max(0, slices.IndexFunc(withBody, func(r *ir.Response) bool { return r.Encoding == ir.JSON }))]
	result := &ir.Result{Encoding: primary.Encoding, Optional: len(withBody) < len(successes) || b.allowsSeeOther()}
	var accepted []string
	for _, r := range slices.Insert(withBody, 0, primary) {
		accepted = append(accepted, r.ContentType)
	}
	result.Accept = strings.Join(distinct(accepted), ", ")
	if result.Encoding == ir.JSON {
		result.Schema = b.resultSchema(successes)
		result.Mixed = b.isMixed(result.Schema, responses)
	}
	return result
}

// resultSchema returns the one schema of the JSON successes, or a union of them.
func (b *binder) resultSchema(successes []*ir.Response) *ir.Schema {
	var variants []ir.Variant
	for _, r := range successes {
		if r.Schema != nil && !slices.ContainsFunc(variants, func(v ir.Variant) bool { return b.covers(v.Schema, r.Schema) }) {
			variants = slices.DeleteFunc(variants, func(v ir.Variant) bool { return b.covers(r.Schema, v.Schema) })
			variants = append(variants, ir.Variant{Name: statusName(r.Status), Schema: r.Schema})
		}
	}
	if len(variants) == 1 {
		return variants[0].Schema
	}
	union := &ir.Union{Variants: variants}
	b.inferTag(union)
	return b.refer(b.declare(b.owner.child("outcome"), &ir.Schema{Union: union}, b.op.Node))
}

// covers reports whether a's type can hold b's values as well as b's own could.
func (b *binder) covers(x, y *ir.Schema) bool {
	if x == y || x.Ref != "" && x.Ref == y.Ref {
		return true
	}
	if x.Ref == "" && y.Ref == "" && x.Items != nil && y.Items != nil {
		return b.covers(x.Items, y.Items)
	}
	x, y = b.resolve(x), b.resolve(y)
	shapeless := y.Union == nil && len(y.Properties) == 0 && y.Items == nil && len(y.Enum) == 0
	return shapeless && (y.Kind == ir.Any || y.Kind == x.Kind)
}

// correctEncoding changes the encoding of a response's media type where its schema says more than its type does.
func (b *binder) correctEncoding(m *mediaType) {
	if m.schema == nil || isStream(m.baseType) {
		return
	}
	switch {
	case !m.isConcrete() && b.describesByteString(m.schema), b.describesFileWrapper(m.schema):
		m.encoding, m.contentType = ir.Binary, "*/*"
	case !m.isConcrete() && m.encoding == ir.JSON && m.schema.Len() == 1 && m.schema.Get("type").Str() == "object":
		m.schema = nil // Java's Object, which may be any value or a file
	case m.baseType == "text/plain":
		kinds := b.kinds(b.flatten(rawSchema{node: m.schema, at: b.owner}))
		if len(kinds) == 1 && (isNumeric(kinds[0]) || kinds[0] == ir.Boolean) {
			m.encoding = ir.JSON
		}
	case m.baseType == "application/x-www-form-urlencoded":
		if len(propertyNames(b.flatten(rawSchema{node: m.schema, at: b.owner}))) > 0 {
			m.encoding = ir.JSON
		}
	}
}

// describesByteString recognizes the two ways in which Java's generators describe a byte array.
func (b *binder) describesByteString(schema *tree.Node) bool {
	node := b.follow(schema)
	return node.Get("format").Str() == "byte" || b.follow(node.Get("items")).Get("format").Str() == "byte"
}

// describesFileWrapper recognizes an object that a server holds a file in, and of which it sends
// only the content: protobuf's HttpBody, or Spring's Resource.
func (b *binder) describesFileWrapper(schema *tree.Node) bool {
	properties := b.follow(schema).Get("properties")
	has := func(name string) bool { return properties.Get(name) != nil }
	return has("inputStream") && has("readable") && has("open") ||
		properties.Len() == 3 && properties.Get("data").Get("format").Str() == "byte" && has("extensions") && (has("contentType") || has("content_type"))
}

// undeclaredResult keeps the body of a success that the document does not describe.
func (b *binder) undeclaredResult(successes []*ir.Response) *ir.Result {
	redirects := slices.ContainsFunc(b.binding.Responses, func(r *ir.Response) bool { return r.Status[0] == '3' && r.Status != "304" })
	switch {
	case b.op.Method == http.MethodHead, len(successes) > 0 && !slices.ContainsFunc(successes, mayHaveBody):
		return nil
	case len(successes) == 0 && redirects && b.op.Method == http.MethodGet:
		return &ir.Result{Encoding: ir.Binary, Accept: "*/*"}
	case len(successes) == 0 && redirects:
		return nil
	}
	return &ir.Result{Encoding: ir.JSON, Accept: "application/json, */*", Schema: &ir.Schema{}, Optional: true}
}

func mayHaveBody(r *ir.Response) bool { return r.Status != "204" && r.Status != "205" }

// allowsSeeOther reports whether a write may be answered with a 303, which is a success without a body.
func (b *binder) allowsSeeOther() bool {
	return b.op.Method != http.MethodGet &&
		slices.ContainsFunc(b.binding.Responses, func(r *ir.Response) bool { return r.Status == "303" || r.Status == "3XX" })
}

// isMixed reports whether a success may be a document, such as CSV or a PDF, that the type of the JSON result cannot hold.
func (b *binder) isMixed(result *ir.Schema, responses []rawResponse) bool {
	if s := b.resolve(result); s.Kind == ir.Any && s.Union == nil {
		return false
	}
	successes := b.binding.Successes()
	for _, a := range responses {
		if slices.Contains(successes, a.Response) && slices.ContainsFunc(a.media, func(m *mediaType) bool { return b.isDocument(m, a) }) {
			return true
		}
	}
	return false
}

// isDocument leaves out what only spells the JSON in another way, and what authors list as boilerplate:
// a client that asks for JSON gets those only if an input chooses them.
func (b *binder) isDocument(m *mediaType, a rawResponse) bool {
	_, subtype, _ := strings.Cut(m.baseType, "/")
	format := subtype[strings.LastIndexAny(subtype, "+-.")+1:]
	switch {
	case m.encoding == ir.JSON || isStream(m.baseType):
		return false
	case a.Encoding != ir.JSON: // all that its status has
		return m.schema != nil || m.isConcrete() && !slices.Contains(boilerplateFormats, format)
	case b.inputOffers(format, m.baseType):
		return true
	}
	structured := m.schema != nil && slices.ContainsFunc(b.kinds(b.flatten(rawSchema{node: m.schema, at: b.owner})), func(k ir.Kind) bool { return k != ir.String })
	return m.isConcrete() && !slices.Contains(boilerplateFormats, format) && !structured && !sameTree(m.schema, a.node)
}

var boilerplateFormats = []string{"xml", "yaml", "html", "plain", "javascript", "urlencoded"}

// inputOffers reports whether an input's enum names a format or its media type.
func (b *binder) inputOffers(format, mediaType string) bool {
	return slices.ContainsFunc(b.binding.Inputs, func(in *ir.Input) bool {
		return slices.ContainsFunc(b.resolve(in.Schema).Enum, func(v ir.Value) bool {
			text, _ := v.Text()
			return strings.EqualFold(strings.TrimPrefix(text, "."), format) || strings.EqualFold(text, mediaType)
		})
	})
}
