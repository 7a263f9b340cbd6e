package openapi

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// longestSample is the most bytes of JSON in a response's example.
const longestSample = 1 << 20

// samplesOf reads a response's examples and headers. It declares no type and reports nothing,
// so the graph and the findings are the same with and without it.
func (b *binder) samplesOf(response *tree.Node, media []*mediaType) *ir.Samples {
	samples := &ir.Samples{}
	for _, m := range media {
		samples.MediaTypes = append(samples.MediaTypes, m.contentType)
		add := func(name string, node *tree.Node) {
			if node != nil && roomAfter(node, longestSample) >= 0 {
				samples.Examples = append(samples.Examples, ir.Sample{Name: name, ContentType: m.contentType, Value: node.JSON()})
			}
		}
		add("", cmp.Or(m.node.Get("example"), m.node.Get("x-example")))
		for named := range cmp.Or(m.node.Get("examples"), m.node.Get("x-examples")).Members() {
			add(named.Key, b.valueOfExample(named))
		}
		for _, holder := range []*tree.Node{m.node, b.followExample(m.schema)} {
			for node := range holder.Get("examples").Elements() {
				add("", node)
			}
		}
		add("", b.followExample(m.schema).Get("example"))
	}
	for written := range response.Get("headers").Members() {
		if header := b.followExample(written); ir.IsToken(written.Key) && !ir.IsReservedHeader(written.Key) {
			samples.Headers = append(samples.Headers, ir.SampleHeader{Name: written.Key, Required: header.Get("required").True(), Schema: b.headerSchema(header)})
		}
	}
	return samples
}

// valueOfExample also follows a value that only refers to another example, which documents write for a reference with a summary.
func (b *binder) valueOfExample(named *tree.Node) *tree.Node {
	valueOf := func(node *tree.Node) *tree.Node {
		example := b.followExample(node)
		return cmp.Or(example.Get("dataValue"), example.Get("value"))
	}
	value := valueOf(named)
	if refOf(value) != nil && value.Len() == 1 {
		return cmp.Or(valueOf(value), value)
	}
	return value
}

func (b *binder) headerSchema(header *tree.Node) *ir.Schema {
	node := b.followExample(header.Get("schema"))
	s := &ir.Schema{Kind: ir.String, Format: node.Get("format").Str(), Constraints: &ir.Constraints{Pattern: node.Get("pattern").Str()}}
	if kind := ir.Kind(node.Get("type").Str()); isNumeric(kind) || kind == ir.Boolean {
		s.Kind = kind
	}
	for _, bound := range s.Bounds() {
		if written := node.Get(bound.Keyword); written.Is(tree.Number) {
			*bound.Value = json.Number(written.JSON())
		}
	}
	examples := slices.Concat(b.examplesOf(header), b.examplesOf(node), slices.Collect(node.Get("enum").Elements()), []*tree.Node{node.Get("const")})
	for _, example := range examples {
		s.Example = cmp.Or(s.Example, shortJSON(example, longestExample))
	}
	return s
}
