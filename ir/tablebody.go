package ir

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// IsMergePatch reports whether a null in the body removes a property.
func (b *Body) IsMergePatch() bool {
	return b.Encoding == JSON && strings.Contains(strings.ToLower(b.ContentType), "merge-patch")
}

func (w *tableWriter) body(b *Binding) {
	body := b.Body
	orEmpty := body.Required && slices.ContainsFunc(b.Inputs, func(in *Input) bool { return in.In == InBody && !in.Required })
	w.key("body").open('{')
	w.text("contentType", body.ContentType)
	w.text("encoding", string(body.Encoding))
	w.flag("required", body.Required && !orEmpty)
	w.flag("orEmpty", orEmpty)
	w.flag("flat", body.Flat)
	w.flag("orMultipart", len(body.Uploads) > 0)
	w.flag("lines", body.Lines)
	w.flag("mergePatch", body.IsMergePatch())
	w.child("schema", body.Schema)
	writeMembers(&w.jsonWriter, "fields", slices.Sorted(maps.Keys(body.Fields)), func(name string) {
		w.key(name).open('{')
		w.serialization(body.Fields[name])
		w.close('}')
	})
	if body.Encoding == Multipart {
		w.files(w.g.FilePaths(body.Schema))
	} else {
		w.files(body.Uploads)
	}
	w.close('}')
}

func (w *tableWriter) files(paths [][]string) {
	var fields []string
	var nested [][]string
	for _, path := range paths {
		if len(path) == 1 {
			fields = append(fields, path[0])
		} else {
			nested = append(nested, path)
		}
	}
	w.texts("files", fields)
	writeList(&w.jsonWriter, "nestedFiles", nested, func(path []string) {
		w.open('[')
		for _, name := range path {
			w.string(name)
		}
		w.close(']')
	})
}

// MaxFileDepth is how many properties may lead to a file in a body.
const MaxFileDepth = 3

// FilePaths returns the sorted paths of properties at which a body holds files.
// A path leads through the variants of a union and the items of an array.
func (g *Graph) FilePaths(body *Schema) [][]string {
	type visit struct {
		schema *Schema
		depth  int
	}
	known := map[visit][][]string{}
	var under func(s *Schema, depth int) [][]string
	under = func(s *Schema, depth int) [][]string {
		key := visit{g.Resolve(s), depth}
		paths, seen := known[key]
		if seen || depth > MaxFileDepth {
			return paths
		}
		for _, shape := range g.shapes(s, true) {
			if shape.Format == "binary" && depth > 0 {
				paths = append(paths, nil)
			}
			for _, p := range shape.Properties {
				for _, rest := range under(p.Schema, depth+1) {
					paths = append(paths, append([]string{p.Name}, rest...))
				}
			}
		}
		slices.SortFunc(paths, slices.Compare)
		known[key] = slices.CompactFunc(paths, slices.Equal)
		return known[key]
	}
	return under(body, 0)
}

// withVariants returns s and its variants at any depth, resolved, and each once however many unions share it.
func (g *Graph) withVariants(s *Schema) []*Schema { return g.shapes(s, false) }

// shapes is withVariants that can also take in the items of arrays.
func (g *Graph) shapes(s *Schema, items bool) []*Schema {
	var all []*Schema
	seen := map[*Schema]bool{}
	add := func(s *Schema) {
		if s = g.Resolve(s); !seen[s] {
			seen[s], all = true, append(all, s)
		}
	}
	add(s)
	for i := 0; i < len(all); i++ {
		if items && all[i].Items != nil {
			add(all[i].Items)
		}
		if all[i].Union != nil {
			for _, v := range all[i].Union.Variants {
				add(v.Schema)
			}
		}
	}
	return all
}

func (w *tableWriter) readOnly(b *Binding) {
	if b.Body != nil && b.Body.Flat {
		names := w.g.Resolve(b.Body.Schema).propertyNames(func(p *Schema) bool { return p.ReadOnly })
		w.texts("readOnly", slices.DeleteFunc(append(names, b.ReadOnly...), func(name string) bool { return b.Input(name) != nil }))
		w.texts("returned", b.Returned)
	}
	drops := false
	for _, root := range b.requestSchemas() {
		root.Walk(func(s *Schema) { drops = drops || w.rewritten[s.Ref] || w.g.rewrites(s) })
	}
	w.flag("dropsReadOnly", drops)
}

// rewrites reports whether s itself can make a request differ from its input.
func (g *Graph) rewrites(s *Schema) bool {
	return slices.ContainsFunc(s.Properties, func(p Property) bool { return p.Schema.ReadOnly }) ||
		s.Union != nil && len(g.defaultTags(s.Union)) > 0
}

// defaultTags returns the tags that their variants have by default. A server needs
// them all the same, because it picks the variant before it applies any default.
func (g *Graph) defaultTags(u *Union) []string {
	var tags []string
	for _, v := range u.Variants {
		p := g.Resolve(v.Schema).Property(u.Tag)
		if p == nil || p.ReadOnly {
			continue
		}
		if tag, ok := cmp.Or(p.Default, g.Resolve(p).Default).Text(); ok && slices.Contains(v.Tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}

func (w *schemaWriter) strayNulls(s *Schema) {
	if s.StrayNulls {
		w.flag("strayNulls", true)
		w.texts("neverNull", s.propertyNames(func(p *Schema) bool { return p.NeverNull || w.g.Resolve(p).NeverNull }))
	}
}
