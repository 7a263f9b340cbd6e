package openapi

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// readAsSent corrects the encoding of a response's medium where its schema says more than its type does.
func (b *binder) readAsSent(m *medium) {
	if m.schema == nil || isStream(m.essence) {
		return
	}
	switch {
	case !m.isConcrete() && b.describesByteString(m.schema), b.describesFileHolder(m.schema):
		m.encoding, m.contentType = ir.Binary, "*/*"
	case !m.isConcrete() && m.encoding == ir.JSON && m.schema.Len() == 1 && m.schema.Get("type").Str() == "object":
		m.schema = nil // Java's Object, which may be any value or a file
	case m.essence == "text/plain":
		kinds := b.kinds(b.gather(site{node: m.schema, at: b.owner}))
		if len(kinds) == 1 && (isNumeric(kinds[0]) || kinds[0] == ir.Boolean) {
			m.encoding = ir.JSON
		}
	case m.essence == "application/x-www-form-urlencoded":
		if len(propertyNames(b.gather(site{node: m.schema, at: b.owner}))) > 0 {
			m.encoding = ir.JSON
		}
	}
}

// describesByteString recognizes the two ways in which Java's generators describe a byte array.
func (b *binder) describesByteString(schema *tree.Node) bool {
	node := b.follow(schema)
	return node.Get("format").Str() == "byte" || b.follow(node.Get("items")).Get("format").Str() == "byte"
}

// describesFileHolder recognizes an object that a server holds a file in, and of which it sends
// only the content: protobuf's HttpBody, or Spring's Resource.
func (b *binder) describesFileHolder(schema *tree.Node) bool {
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

// seesOther reports whether a write may be answered with a 303, which is a success without a body.
func (b *binder) seesOther() bool {
	return b.op.Method != http.MethodGet &&
		slices.ContainsFunc(b.binding.Responses, func(r *ir.Response) bool { return r.Status == "303" || r.Status == "3XX" })
}

// isMixed reports whether a success may be a document, such as CSV or a PDF, that the type of the JSON result cannot hold.
func (b *binder) isMixed(result *ir.Schema, answers []answer) bool {
	if s := b.resolve(result); s.Kind == ir.Any && s.Union == nil {
		return false
	}
	successes := b.binding.Successes()
	for _, a := range answers {
		if slices.Contains(successes, a.Response) && slices.ContainsFunc(a.media, func(m *medium) bool { return b.isDocument(m, a) }) {
			return true
		}
	}
	return false
}

// isDocument leaves out what only spells the JSON in another way, and what authors list out of habit:
// a client that asks for JSON gets those only if an input chooses them.
func (b *binder) isDocument(m *medium, a answer) bool {
	_, subtype, _ := strings.Cut(m.essence, "/")
	format := subtype[strings.LastIndexAny(subtype, "+-.")+1:]
	switch {
	case m.encoding == ir.JSON || isStream(m.essence):
		return false
	case a.Encoding != ir.JSON: // all that its status has
		return m.schema != nil || m.isConcrete() && !slices.Contains(habitualFormats, format)
	case b.inputOffers(format, m.essence):
		return true
	}
	structured := m.schema != nil && slices.ContainsFunc(b.kinds(b.gather(site{node: m.schema, at: b.owner})), func(k ir.Kind) bool { return k != ir.String })
	return m.isConcrete() && !slices.Contains(habitualFormats, format) && !structured && !sameTree(m.schema, a.node)
}

var habitualFormats = []string{"xml", "yaml", "html", "plain", "javascript", "urlencoded"}

// inputOffers reports whether an input's enum names a format or its media type.
func (b *binder) inputOffers(format, mediaType string) bool {
	return slices.ContainsFunc(b.binding.Inputs, func(in *ir.Input) bool {
		return slices.ContainsFunc(b.resolve(in.Schema).Enum, func(v ir.Value) bool {
			text, _ := v.Text()
			return strings.EqualFold(strings.TrimPrefix(text, "."), format) || strings.EqualFold(text, mediaType)
		})
	})
}
