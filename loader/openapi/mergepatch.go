package openapi

import (
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
)

// openMergePatches lets typed clients write the null that removes an optional property. A type that
// is used outside merge patches too stays as it is: the runtimes admit the null there all the same.
func openMergePatches(g *ir.Graph) {
	var patches []*ir.Binding
	var others []*ir.Schema
	for t := range g.Targets() {
		b := t.Binding
		if b.Body != nil && b.Body.IsMergePatch() {
			patches = append(patches, b)
		} else if b.Body != nil {
			others = append(others, b.Body.Schema)
		}
		for _, r := range b.Responses {
			if r.Schema != nil {
				others = append(others, r.Schema)
			}
		}
	}
	if len(patches) == 0 {
		return
	}
	settled := reachedFrom(g, others)
	for _, b := range patches {
		openPatch(g, b.Body.Schema, settled)
		requires := g.Resolve(b.Body.Schema).RequiredIndex()
		for _, in := range b.Inputs {
			if in.In == ir.InField && !requires(in.Wire) {
				in.Schema = orNull(in.Schema)
			}
		}
	}
}

// openPatch admits null in the objects under s. It does not enter arrays, which are replaced whole.
func openPatch(g *ir.Graph, s *ir.Schema, settled map[string]bool) {
	if s.Ref != "" && settled[s.Ref] {
		return
	}
	settled[s.Ref] = true
	object := g.Resolve(s)
	object.Properties = slices.Clone(object.Properties)
	requires := object.RequiredIndex()
	for i, p := range object.Properties {
		if !requires(p.Name) {
			object.Properties[i].Schema = orNull(p.Schema)
		}
		openPatch(g, object.Properties[i].Schema, settled)
	}
	if object.AdditionalProperties != nil && !isClosed(object) {
		object.AdditionalProperties = orNull(object.AdditionalProperties)
		openPatch(g, object.AdditionalProperties, settled)
	}
}

func orNull(s *ir.Schema) *ir.Schema {
	copied := *s
	copied.OrNull = true
	return &copied
}
