package openapi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// withFiles returns s with its binary strings as files. A type that has any is
// copied, because elsewhere, in JSON, the same property is a string.
func (b *binder) withFiles(s *ir.Schema, at *place, encodings *tree.Node, depth int) *ir.Schema {
	const deepest = 4 // a variant, a field, its variant, an item
	target := b.resolve(s)
	if target.Format == octets && target.Kind != ir.Array {
		return &ir.Schema{Kind: ir.String, Format: "binary", Description: cmp.Or(s.Description, target.Description), OrNull: s.OrNull, ReadOnly: s.ReadOnly}
	}
	if depth == deepest || !b.spend(b.op.Node, 1) {
		return s
	}
	copied, changed := *target, false
	convert := func(child *ir.Schema, word string, encodings *tree.Node) *ir.Schema {
		converted := b.withFiles(child, at.child(word), encodings, depth+1)
		changed = changed || converted != child
		return converted
	}
	if target.Items != nil {
		copied.Items = convert(target.Items, "item", nil)
	}
	if target.Union != nil {
		union := *target.Union
		union.Variants, copied.Union = slices.Clone(union.Variants), &union
		b.declared[&union] = b.declared[target.Union]
		for i, v := range union.Variants {
			union.Variants[i].Schema = convert(v.Schema, v.Name, encodings)
		}
	}
	copied.Properties = slices.Clone(target.Properties)
	for i, p := range copied.Properties {
		if isOpaquePart(p.Schema, encodings.Get(p.Name)) {
			p.Schema = &ir.Schema{Format: octets, Description: p.Schema.Description}
		}
		if len(b.resolve(p.Schema).Properties) == 0 {
			copied.Properties[i].Schema = convert(p.Schema, p.Name, nil)
		}
	}
	if !changed {
		return s
	}
	return b.replace(s, &copied, at)
}

// isOpaquePart recognises how OpenAPI 3.1 describes a file: no type, and a media type that is not JSON or text.
func isOpaquePart(s *ir.Schema, encoding *tree.Node) bool {
	contentType := encoding.Get("contentType").Str()
	return s.Ref == "" && s.Kind == ir.Any && contentType != "" && !strings.Contains(contentType, "json") && !strings.HasPrefix(contentType, "text/")
}

// replace returns a schema like s for a changed copy of what s stood for.
func (b *binder) replace(s, changed *ir.Schema, at *place) *ir.Schema {
	if s.Ref == "" {
		return changed
	}
	replaced := *s
	if old := b.types[s.Ref]; old.Anonymous && strings.HasPrefix(s.Ref, b.owner.id+"/") {
		old.Schema = changed // no other operation can see it
		return &replaced
	}
	replaced.Ref = b.declare(b.ownPlace(at), changed, b.op.Node)
	return &replaced
}

// ownPlace moves a place in a shared body under the operation, whose copy it names.
func (b *binder) ownPlace(at *place) *place {
	if strings.HasPrefix(at.id, b.owner.id) {
		return at
	}
	own := b.owner.withLeaf("body")
	for _, word := range at.path[1:] {
		own = own.child(word)
	}
	return own
}
