package openapi

import (
	"net/http"
	"slices"

	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/ir"
)

// allowRoundTrips makes requests admit what reads return, so that it can be edited and sent back.
// A manifest package keeps Tangram's strict reading.
func (d *Document) allowRoundTrips(g *ir.Graph) {
	if d.opts.Origin == ir.FromManifest {
		return
	}
	var sent, received []*ir.Schema
	reads := map[string]*ir.Schema{}
	for t := range g.Targets() {
		b := t.Binding
		if b.Body != nil {
			sent = append(sent, b.Body.Schema)
		}
		if b.Result != nil && b.Result.Schema != nil {
			received = append(received, b.Result.Schema)
			if b.Method == http.MethodGet {
				reads[b.Path] = g.Resolve(b.Result.Schema)
			}
		}
	}
	walk := parallel.Start(func() map[string]bool { return reachedFrom(g, received) })
	ambiguous, taken, returned := integersBesideStrings(g), reachedFrom(g, sent), walk()
	for id := range taken {
		if (returned[id] || returned[d.copies[id]]) && !ambiguous[id] {
			admitUndeclaredValues(g.Types[id].Schema)
		}
	}
	for t := range g.Targets() {
		if read := reads[t.Binding.Path]; read != nil {
			noteReturned(g, t.Binding, read)
		}
	}
}

// reachedFrom returns the ids of the types that the schemas refer to, at any depth.
func reachedFrom(g *ir.Graph, schemas []*ir.Schema) map[string]bool {
	reached, pending := map[string]bool{}, slices.Clone(schemas)
	reach := func(s *ir.Schema) {
		if s.Ref != "" && !reached[s.Ref] {
			reached[s.Ref], pending = true, append(pending, g.Types[s.Ref].Schema)
		}
	}
	for len(pending) > 0 {
		s := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		s.Walk(reach)
	}
	return reached
}

// integersBesideStrings returns the ids of the integer types that a union offers beside a string. In quotes they would match both.
func integersBesideStrings(g *ir.Graph) map[string]bool {
	ids := map[string]bool{}
	isString := func(v ir.Variant) bool { return g.Resolve(v.Schema).Kind == ir.String }
	for _, t := range g.Types {
		if u := t.Schema.Union; u != nil && slices.ContainsFunc(u.Variants, isString) {
			for _, v := range u.Variants {
				ids[v.Schema.Ref] = g.Resolve(v.Schema).Kind == ir.Integer
			}
		}
	}
	return ids
}

// admitUndeclaredValues admits what servers write without declaring it: null for no value, and 64-bit integers in quotes.
func admitUndeclaredValues(s *ir.Schema) {
	requires := s.RequiredIndex()
	s.StrayNulls = slices.ContainsFunc(s.Properties, func(p ir.Property) bool { return !p.Schema.OrNull && !requires(p.Name) })
	if s.Union != nil {
		return // where a string is another variant
	}
	s.Walk(func(inner *ir.Schema) {
		inner.Quoted = inner.Quoted || inner.Kind == ir.Integer && (inner.Format == "int64" || inner.Format == "uint64")
	})
}

// noteReturned lists the properties of a read that the update of the same resource does not take.
func noteReturned(g *ir.Graph, b *ir.Binding, read *ir.Schema) {
	if b.Body == nil || !b.Body.Flat || b.Method != http.MethodPut && b.Method != http.MethodPatch && b.Method != http.MethodPost {
		return
	}
	body := g.Resolve(b.Body.Schema)
	inRead, inBody, input := read.PropertyIndex(), body.PropertyIndex(), b.InputIndex()
	shared := slices.DeleteFunc(slices.Clone(body.Properties), func(p ir.Property) bool { return inRead(p.Name) == nil })
	if 2*len(shared) <= len(body.Properties) || body.Union != nil {
		return // they describe different things
	}
	for _, p := range read.Properties {
		switch {
		case inBody(p.Name) != nil || input(p.Name) != nil || p.Name == "body":
		case p.Schema.ReadOnly:
			b.ReadOnly = append(b.ReadOnly, p.Name)
		default:
			b.Returned = append(b.Returned, p.Name)
		}
	}
}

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
	visited := reachedFrom(g, others)
	for _, b := range patches {
		openPatch(g, b.Body.Schema, visited)
		requires := g.Resolve(b.Body.Schema).RequiredIndex()
		for _, in := range b.Inputs {
			if in.In == ir.InField && !requires(in.Wire) {
				in.Schema = orNull(in.Schema)
			}
		}
	}
}

// openPatch admits null in the objects under s. It does not enter arrays, which are replaced whole.
func openPatch(g *ir.Graph, s *ir.Schema, visited map[string]bool) {
	if s.Ref != "" && visited[s.Ref] {
		return
	}
	visited[s.Ref] = true
	object := g.Resolve(s)
	object.Properties = slices.Clone(object.Properties)
	requires := object.RequiredIndex()
	for i, p := range object.Properties {
		if !requires(p.Name) {
			object.Properties[i].Schema = orNull(p.Schema)
		}
		openPatch(g, object.Properties[i].Schema, visited)
	}
	if object.AdditionalProperties != nil && !isClosed(object) {
		object.AdditionalProperties = orNull(object.AdditionalProperties)
		openPatch(g, object.AdditionalProperties, visited)
	}
}

func orNull(s *ir.Schema) *ir.Schema {
	copied := *s
	copied.OrNull = true
	return &copied
}
