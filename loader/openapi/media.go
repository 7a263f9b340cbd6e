package openapi

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A medium is one entry of a content map.
type medium struct {
	node        *tree.Node
	schema      *tree.Node
	contentType string // what is sent or accepted
	essence     string // the declared type in lower case, without parameters
	encoding    ir.Encoding
}

// media reads a content map, with the most useful entry first.
func (b *binder) media(content *tree.Node, request bool) []*medium {
	var all []*medium
	for entry := range b.follow(content).Members() {
		m := &medium{node: b.follow(entry), contentType: strings.Join(strings.Fields(entry.Key), " ")}
		essence, _, _ := strings.Cut(strings.ToLower(m.contentType), ";")
		m.essence, m.schema = strings.TrimSpace(essence), m.node.Get("schema")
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
	slices.SortStableFunc(all, func(x, y *medium) int { return x.rank() - y.rank() })
	return all
}

func (b *binder) chooseMedia(content *tree.Node, request bool) *medium {
	if all := b.media(content, request); len(all) > 0 {
		return all[0]
	}
	return nil
}

func (m *medium) isConcrete() bool {
	kind, subtype, _ := strings.Cut(m.essence, "/")
	return ir.IsToken(kind) && ir.IsToken(subtype) && !strings.Contains(m.essence, "*")
}

func defaultContentType(m *medium, request bool) string {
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

func (m *medium) rank() int {
	switch {
	case m.encoding != ir.JSON:
		return 10 + slices.Index([]ir.Encoding{ir.Form, ir.Multipart, ir.Text, ir.Binary}, m.encoding)
	case m.essence == "application/json":
		return 0
	case m.essence == "application/merge-patch+json":
		return 1
	case m.essence == jsonPatch || !strings.Contains(m.essence, "json"):
		return 3
	}
	return 2
}

const jsonPatch = "application/json-patch+json"

func (b *binder) encodingOf(m *medium, request bool) ir.Encoding {
	switch essence := m.essence; {
	case isStream(essence) || b.describesBytes(m.schema) && (request || !strings.HasPrefix(essence, "text/")):
		return ir.Binary
	case strings.HasSuffix(essence, "json") || strings.Contains(essence, "json") && m.schema != nil && !strings.Contains(essence, "jsonp"):
		return ir.JSON
	case request && essence == "application/x-www-form-urlencoded":
		return ir.Form
	case request && essence == "multipart/form-data":
		return ir.Multipart
	case !m.isConcrete() && m.schema != nil && !strings.HasPrefix(essence, "image/"):
		if slices.Equal(b.kinds(b.gather(site{node: m.schema, at: b.owner})), []ir.Kind{ir.String}) {
			return ir.Text
		}
		return ir.JSON
	case isText(essence):
		return ir.Text
	}
	return ir.Binary
}

func (b *binder) describesBytes(schema *tree.Node) bool {
	node := b.follow(schema)
	return node.Get("type").Str() == "file" || node.Get("format").Str() == "binary" && node.Get("properties") == nil
}

func isStream(essence string) bool {
	_, subtype, _ := strings.Cut(essence, "/")
	return slices.Contains([]string{"event-stream", "jsonl", "x-jsonl", "jsonlines", "x-jsonlines", "ndjson", "x-ndjson", "json-seq"}, subtype)
}

func isText(essence string) bool {
	_, subtype, _ := strings.Cut(essence, "/")
	suffix := subtype[strings.LastIndexAny(subtype, "+-")+1:]
	return strings.HasPrefix(essence, "text/") ||
		slices.Contains([]string{"xml", "yaml", "csv", "html", "javascript", "graphql", "sql", "jwt", "urlencoded"}, suffix)
}
