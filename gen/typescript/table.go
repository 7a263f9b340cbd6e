package typescript

import (
	"bytes"
	"maps"
	"slices"

	"github.com/tangram-gen/tangram-gen/gen/code"
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A client holds its call table twice. The module "table" has all of it in one
// string, so that createClient loads a few modules however large the API is.
// The functions of the resources' modules have it in pieces, without the
// responses, so that a bundle holds only what its calls need. Both are strings,
// which cost the compiler and the engine next to nothing.

func (g *generator) emitTable(s *source) {
	whole := g.Shared.Table(g.graph, g.Policy)
	parts := whole.Parts()
	s.line("import * as tangram from ", g.runtimeModule("generated"), ";")
	g.importParts(s, parts)
	s.line("\n/** The API's call table. Each entry is parsed when a call first needs it. */")
	s.WriteString("export const table: tangram.Table = /* @__PURE__ */ tangram.embeddedTable(`")
	for entry := range bytes.Lines(g.Shared.TableJSON(g.graph, g.Policy)) {
		s.inTemplate(entry)
		s.spill()
	}
	var names []string
	for _, part := range parts {
		names = append(names, partName(part))
	}
	s.line("`, ", array(append(names, scopeParts(whole.API.Scopes)...), verbatim), ");")
}

// pieces is the call table that the resources' modules share out.
type pieces struct {
	*ir.Table
	needs    needs
	bindings map[string]*ir.TableBinding
	names    map[string]string // of the schemas that requests reach
}

func newPieces(graph *ir.Graph, table *ir.Table) *pieces {
	p := &pieces{Table: table, needs: newNeeds(table), bindings: map[string]*ir.TableBinding{}}
	reached := map[string]bool{}
	var reach func(ir.TableSchema)
	reach = func(s ir.TableSchema) {
		for _, key := range s.Uses {
			if !reached[key] {
				reached[key] = true
				reach(table.Schemas[key])
			}
		}
	}
	for _, b := range table.Bindings {
		p.bindings[b.Key] = b
		for _, s := range schemasOfPiece(b) {
			reach(s)
		}
	}
	p.names = model.SettleMap(model.NewScope(camel), slices.Sorted(maps.Keys(reached)), func(id string) model.Name {
		if graph.Types[id] == nil {
			return model.Name{Parts: []string{id, "layout"}, Kind: "type", ID: id}
		}
		return model.Name{Parts: slices.Concat(graph.Types[id].Path, []string{"schema"}), Kind: "type", ID: id}
	})
	return p
}

// schemasOfPiece returns what a binding's piece refers to: the schemas of its request, and its layouts of XML.
func schemasOfPiece(b *ir.TableBinding) []ir.TableSchema {
	if b.XML == nil {
		return b.RequestSchemas()
	}
	return append(b.RequestSchemas(), ir.TableSchema{Uses: b.XML.Uses})
}

// coreAPI returns the table's "api" without what only iterators, raw requests and generators read.
func (p *pieces) coreAPI() ir.Value {
	api := p.API
	api.PageNames, api.Security, api.Parts = nil, nil, nil
	return api.JSON()
}

// leanAPI returns it without what only the options of a full core read, too.
func (p *pieces) leanAPI() ir.Value {
	api := p.API
	api.PageNames, api.Security, api.Parts, api.Formerly = nil, nil, nil, nil
	api.Digest, api.TokenEnv, api.BasicEnv = "", "", ""
	return api.JSON()
}

func (g *generator) emitSchemas(s *source) {
	p := g.pieces
	if len(p.names) > 0 {
		s.line("import * as tangram from ", g.runtimeModule("generated"), ";\n")
	}
	s.line("export const $pageNames = ", template(p.API.PageNames.JSON()), ";")
	for _, key := range slices.Sorted(maps.Keys(p.names)) {
		schema := p.Schemas[key]
		s.line("\nexport const ", p.names[key], ": tangram.Piece = () => ({")
		p.emitMembers(s, key, []byte(schema.Value), []ir.TableSchema{schema}, schemaSteps(schema), "")
		s.line("});")
		s.spill()
	}
}

// lean returns a binding as its piece has it: without what only a whole table reads. Its inputs overwrite room.
func (p *pieces) lean(key string, room []ir.TableInput) *ir.TableBinding {
	b := *p.bindings[key]
	b.Responses, b.Parts, b.Inputs = nil, nil, append(room[:0], b.Inputs...)
	for i := range b.Inputs {
		in := &b.Inputs[i]
		if in.Wire != nil && *in.Wire == in.Name { // the runtime's default
			in.Wire = nil
		}
	}
	if b.Polling != nil {
		polling := *b.Polling
		polling.Responses, b.Polling = nil, &polling
	}
	return &b
}

// emitBinding declares the piece of a lean binding, with its parts and any more members.
// It reports whether the piece refers to the module of schemas.
func (p *pieces) emitBinding(s *source, name string, b *ir.TableBinding, parts, more []string) (linked bool) {
	schemas, steps := schemasOfPiece(b), p.needs.steps(b)
	for _, schema := range schemas {
		steps = append(steps, schemaSteps(schema)...)
	}
	if !slices.Contains(steps, "anyValues") { // its choices are strings, which need no step
		steps = slices.DeleteFunc(steps, func(step string) bool { return step == "checkChoices" })
	}
	linked = slices.ContainsFunc(schemas, refersToOthers)
	if linked {
		steps = append(steps, "linkSchemas")
	}
	s.line("const ", name, ": tangram.Piece = () => ({")
	json := code.New()
	defer json.Free()
	json.Write(b.AppendJSON(json.AvailableBuffer()))
	p.emitMembers(s, b.Key, json.Bytes(), schemas, steps, "schemas.")
	if len(b.Overlaps) > 0 { // a core has no other way to know those actions
		s.line("  outlines: ", array(b.Overlaps, func(key string) string { return template(p.outline(key)) }), ",")
	}
	if len(parts) > 0 {
		s.line("  parts: ", array(parts, partName), ",")
	}
	for _, member := range more {
		s.line("  ", member, ",")
	}
	s.line("});")
	return linked
}

// emitMembers writes an entry with its steps, and with what its schemas use.
func (p *pieces) emitMembers(s *source, key string, json []byte, schemas []ir.TableSchema, steps []string, qualifier string) {
	var uses []string
	for _, schema := range schemas {
		uses = append(uses, schema.Uses...)
	}
	s.add("  key: ", quote(key), ",\n  json: `")
	s.inTemplate(json)
	s.line("`,")
	if len(uses) > 0 {
		s.line("  uses: ", array(sortedSet(uses), func(key string) string { return qualifier + p.names[key] }), ",")
	}
	for _, name := range sortedSet(steps) {
		s.line("  ", name, ": tangram.", name, ",")
	}
}
