package typescript

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A client holds its call table twice. The module "table" has all of it in one
// string, so that createClient loads a few modules however large the API is.
// The functions of the resources' modules have it in parts, without the
// responses, so that a bundle holds only what its calls need. Both are strings,
// which cost the compiler and the engine next to nothing.

func (g *generator) emitTable(s *source) {
	s.line("import * as tangram from ", g.runtimeModule("generated"), ";\n")
	s.line("/** The API's call table. Each entry is parsed when a call first needs it. */")
	s.WriteString("export const table: tangram.Table = /* @__PURE__ */ tangram.embeddedTable(`")
	table := g.Shared.TableJSON(g.graph, g.Policy)
	s.Grow(len(table) + len(table)/64) // with room for escapes: it can be too large to copy
	for entry := range bytes.Lines(table) {
		s.WriteString(escapeTemplate(string(entry)))
	}
	s.line("`);")
}

// parts is the call table that the resources' modules share out.
type parts struct {
	API      ir.Value
	Schemas  []entry // sorted by key
	bindings map[string]entry
	features map[string][]string         // by binding
	outlines map[string]*ir.TableBinding // by binding
	names    map[string]string           // of the schemas

	pageNames string // the JSON that is taken out of API, since only walks need it
}

// An entry is one binding or one schema.
type entry struct {
	Key            string
	JSON           ir.Value
	Uses, Overlaps []string
}

func newParts(graph *ir.Graph, policy ir.Policy) *parts {
	table := withoutResponses(graph).Table(policy)
	p := &parts{bindings: map[string]entry{}, features: bindingFeatures(graph), outlines: map[string]*ir.TableBinding{}}
	p.pageNames, table.API.PageNames = string(table.API.PageNames.JSON()), nil
	p.API = table.API.JSON()
	for _, b := range table.Bindings {
		var uses []string
		for _, s := range slices.AppendSeq(b.RequestSchemas(), maps.Values(b.Responses)) {
			uses = append(uses, s.Uses...)
		}
		slices.Sort(uses)
		b.Parts = nil
		p.bindings[b.Key], p.outlines[b.Key] = entry{b.Key, b.JSON(), slices.Compact(uses), b.Overlaps}, b
	}
	keys := slices.Sorted(maps.Keys(table.Schemas))
	for _, key := range keys {
		p.Schemas = append(p.Schemas, entry{Key: key, JSON: table.Schemas[key].Value, Uses: table.Schemas[key].Uses})
	}
	p.names = named(model.NewScope(camel), keys, func(id string) model.Name {
		return model.Name{Parts: slices.Concat(graph.Types[id].Path, []string{"schema"}), Kind: "type", ID: id}
	})
	return p
}

// withoutResponses returns a graph whose responses have no schemas, unless they are forms, which are read by theirs.
func withoutResponses(graph *ir.Graph) *ir.Graph {
	lean := *graph
	lean.Actions = edited(graph.Actions, func(a *ir.Action) {
		a.Bindings = edited(a.Bindings, func(b *ir.Binding) {
			b.Responses = edited(b.Responses, func(r *ir.Response) {
				if !isForm(r) {
					r.Schema = nil
				}
			})
		})
	})
	return &lean
}

// edited returns changed copies of things.
func edited[T any](things []*T, edit func(*T)) []*T {
	copies := make([]*T, len(things))
	for i, thing := range things {
		changed := *thing
		edit(&changed)
		copies[i] = &changed
	}
	return copies
}

func (g *generator) emitSchemas(s *source) {
	if len(g.parts.Schemas) > 0 {
		s.line("import * as tangram from ", g.runtimeModule("generated"), ";\n")
	}
	s.line("export const $pageNames = ", template(g.parts.pageNames), ";")
	for _, entry := range g.parts.Schemas {
		s.line()
		g.parts.emit(s, "export const "+g.parts.names[entry.Key], entry, "")
	}
}

// emit declares one part, with any more members.
func (p *parts) emit(s *source, declaration string, entry entry, qualifier string, more ...string) {
	s.line(declaration, ": tangram.Part = () => ({")
	s.line("  key: ", quote(entry.Key), ",")
	s.line("  json: ", template(entry.JSON), ",")
	if len(entry.Uses) > 0 {
		uses := make([]string, len(entry.Uses))
		for i, key := range entry.Uses {
			uses[i] = qualifier + p.names[key]
		}
		s.line("  uses: [", strings.Join(uses, ", "), "],")
	}
	features := append(schemaFeatures(string(entry.JSON)), p.features[entry.Key]...)
	if len(entry.Overlaps) > 0 { // a core has no other way to know those actions
		outlines := make([]string, len(entry.Overlaps))
		for i, key := range entry.Overlaps {
			outlines[i] = template(p.outlines[key].Outline().JSON())
		}
		s.line("  outlines: [", strings.Join(outlines, ", "), "],")
		features = append(features, "overlap")
	}
	slices.Sort(features)
	for _, name := range slices.Compact(features) {
		s.line("  ", name, ": tangram.", name, ",")
	}
	for _, member := range more {
		s.line("  ", member, ",")
	}
	s.line("});")
}
