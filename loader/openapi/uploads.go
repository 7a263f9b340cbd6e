package openapi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A nesting is how far inside a body a schema lies.
type nesting struct {
	properties int // that lead to it
	wrappers   int // variants and items since the last of those
}

// withFiles returns s with its binary strings as files. A type that has any is
// copied, because elsewhere, in JSON, the same property is a string.
func (b *binder) withFiles(s *ir.Schema, at *typeName, encodings *tree.Node, pos nesting) *ir.Schema {
	const mostWrappers = 3
	target := b.resolve(s)
	if target.Format == octets && target.Kind != ir.Array {
		return &ir.Schema{Kind: ir.String, Format: "binary", Description: cmp.Or(s.Description, target.Description), OrNull: s.OrNull, ReadOnly: s.ReadOnly}
	}
	if pos.wrappers == mostWrappers || pos.properties > 0 && !b.reachesOctets(s, map[string]bool{}) || !b.spend(b.op.Node, 1) {
		return s
	}
	copied, changed := *target, false
	convert := func(child *ir.Schema, word string, encodings *tree.Node, pos nesting) *ir.Schema {
		converted := b.withFiles(child, at.child(word), encodings, pos)
		changed = changed || converted != child
		return converted
	}
	wrapped := nesting{pos.properties, pos.wrappers + 1}
	if target.Items != nil {
		copied.Items = convert(target.Items, "item", nil, wrapped)
	}
	if target.Union != nil {
		union := *target.Union
		union.Variants, copied.Union = slices.Clone(union.Variants), &union
		b.declared[&union] = b.declared[target.Union]
		for i, v := range union.Variants {
			union.Variants[i].Schema = convert(v.Schema, v.Name, encodings, wrapped)
		}
	}
	copied.Properties = slices.Clone(target.Properties)
	for i, p := range copied.Properties {
		encoding := encodings.Get(p.Name)
		if isOpaquePart(p.Schema, encoding) {
			p.Schema = &ir.Schema{Format: octets, Description: p.Schema.Description}
		}
		isJSON := len(b.resolve(p.Schema).Properties) > 0 && strings.Contains(encoding.Get("contentType").Str(), "json")
		if pos.properties < ir.MaxFileDepth && !isJSON {
			copied.Properties[i].Schema = convert(p.Schema, p.Name, nil, nesting{properties: pos.properties + 1})
		}
	}
	if !changed {
		return s
	}
	return b.replace(s, &copied, at)
}

// reachesOctets reports whether s holds a binary string at any depth.
func (b *binder) reachesOctets(s *ir.Schema, seen map[string]bool) bool {
	if s.Ref != "" && seen[s.Ref] {
		return false
	}
	seen[s.Ref] = true
	s = b.resolve(s)
	for child := range s.Children() {
		if b.reachesOctets(child, seen) {
			return true
		}
	}
	return s.Format == octets
}

// offerMultipart lets a JSON body hold the files that a multipart form of it takes.
func (b *binder) offerMultipart(body *ir.Body, media []*mediaType, at *typeName) {
	i := slices.IndexFunc(media, func(m *mediaType) bool { return m.encoding == ir.Multipart })
	if body.Encoding != ir.JSON || i < 0 {
		return
	}
	m, graph := media[i], &ir.Graph{Types: b.types}
	if m.schema.JSON() == media[0].schema.JSON() {
		body.Schema = b.withFiles(body.Schema, at, m.node.Get("encoding"), nesting{})
		body.Uploads = append(graph.FilePaths(body.Schema), linkFields(b.resolve(body.Schema))...)
	} else {
		formAt := at.child("form")
		form := b.withFiles(b.schema(rawSchema{node: m.schema, at: formAt}), formAt, m.node.Get("encoding"), nesting{})
		body.Uploads = graph.FilePaths(form)
		b.addFormFields(body, b.resolve(form), at)
	}
	if len(body.Uploads) > 0 {
		body.Fields = b.fields(m, ir.Multipart)
	}
}

// linkFields returns the paths of the URLs that a request may set. Where one schema serves
// reading and writing, that is how a file is described: it is uploaded, and read as its URL.
func linkFields(object *ir.Schema) [][]string {
	var paths [][]string
	for _, p := range object.Properties {
		if p.Schema.Format == "uri" && !p.Schema.ReadOnly {
			paths = append(paths, []string{p.Name})
		}
	}
	return paths
}

// addFormFields widens a JSON object by a form with files, so that it admits what either does.
func (b *binder) addFormFields(body *ir.Body, form *ir.Schema, at *typeName) {
	merged := *b.resolve(body.Schema)
	if len(body.Uploads) == 0 || len(merged.Properties) == 0 || merged.Union != nil {
		return
	}
	merged.Properties = slices.Clone(merged.Properties)
	for _, field := range form.Properties {
		i := slices.IndexFunc(merged.Properties, func(p ir.Property) bool { return p.Name == field.Name })
		switch {
		case i < 0:
			merged.Properties = append(merged.Properties, field)
		case slices.ContainsFunc(body.Uploads, func(path []string) bool { return path[0] == field.Name }):
			merged.Properties[i].Schema = b.valueOrFile(merged.Properties[i].Schema, field.Schema, at.child(field.Name))
		}
	}
	merged.Required = slices.DeleteFunc(slices.Clone(merged.Required), func(name string) bool { return !form.Requires(name) })
	body.Schema = b.replace(body.Schema, &merged, at)
}

// valueOrFile returns the schema of a property that is a value in JSON and holds a file in a form.
func (b *binder) valueOrFile(value, file *ir.Schema, at *typeName) *ir.Schema {
	if b.reachesOctets(value, map[string]bool{}) {
		return file
	}
	either := &ir.Union{Variants: []ir.Variant{{Name: "value", Schema: value}, {Name: "file", Schema: file}}}
	return b.refer(b.declare(b.ownTypeName(at), &ir.Schema{Union: either, OrNull: value.OrNull, Description: value.Description}, b.op.Node))
}

// isOpaquePart recognises how OpenAPI 3.1 describes a file: no type, and a media type that is not JSON or text.
func isOpaquePart(s *ir.Schema, encoding *tree.Node) bool {
	contentType := encoding.Get("contentType").Str()
	return s.Ref == "" && s.Kind == ir.Any && contentType != "" && !strings.Contains(contentType, "json") && !strings.HasPrefix(contentType, "text/")
}

// replace returns a schema like s for a changed copy of what s stood for.
func (b *binder) replace(s, changed *ir.Schema, at *typeName) *ir.Schema {
	if s.Ref == "" {
		return changed
	}
	replaced := *s
	if old := b.types[s.Ref]; old.Anonymous && strings.HasPrefix(s.Ref, b.owner.id+"/") {
		old.Schema = changed // no other operation can see it
		return &replaced
	}
	replaced.Ref = b.declare(b.ownTypeName(at), changed, b.op.Node)
	b.copies[replaced.Ref] = cmp.Or(b.copies[s.Ref], s.Ref)
	return &replaced
}

// ownTypeName moves a type name in a shared body under the operation, whose copy it names.
func (b *binder) ownTypeName(at *typeName) *typeName {
	if strings.HasPrefix(at.id, b.owner.id) {
		return at
	}
	own := b.owner.withLeaf("body")
	for _, word := range at.path[1:] {
		own = own.child(word)
	}
	return own
}
