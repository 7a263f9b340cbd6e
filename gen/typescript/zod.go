package typescript

import (
	_ "embed"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// verdictModule is what the adapter needs of the runtime.
const verdictModule = "feature/verdict"

// scopedValidation names what checks an input under pins and rules. No source or type is named so.
const scopedValidation = "_validation"

// zodAdapter is no part of the runtime, which imports no library.
//
//go:embed zod.ts
var zodAdapter string

func (g *generator) emitZodAdapter(s *source) {
	s.WriteString(strings.Replace(zodAdapter, quote(runtimePackage+"/"+verdictModule), g.runtimeModule(verdictModule), 1))
}

// A zodModule holds each schema as data, from which the adapter makes Zod's.
type zodModule struct {
	*generator
	*source
	sources map[string]string // the name that each of the graph's types is declared under
}

// emitZod writes a schema for each type and each input, under the name of its type.
func (g *generator) emitZod(s *source) {
	var body source
	types := map[string]*ir.Type{}
	maps.Copy(types, g.graph.Whole().Types) // a call is validated against these
	maps.Copy(types, g.graph.Types)
	m := zodModule{g, &body, model.SettleMap(model.NewScope(camel), slices.Sorted(maps.Keys(types)), func(id string) model.Name {
		return model.Name{Parts: types[id].Path, Kind: "type", ID: id}
	})}
	m.emitSchemas()
	if len(g.api.Resources) > 0 {
		s.line(`import * as zod from "./_zod.js";`)
	}
	if g.pieces.limitsInputs() {
		s.line("import * as tangram from ", g.runtimeModule("generated"), ";")
	}
	if len(g.names.types)+len(g.names.params) > 0 {
		s.line(`import type * as types from "./types.js";`)
	}
	s.Write(body.Bytes())
}

func (m zodModule) emitSchemas() {
	// Sources come first, since a schema reads its own as soon as it is declared.
	decls := slices.DeleteFunc(slices.Concat(m.api.Decls, m.api.WebhookDecls), isInlined)
	var used []string
	for _, d := range decls {
		_, uses := m.typeSource(d)
		used = append(used, uses...)
	}
	for _, method := range m.api.Methods() {
		used = append(used, m.inputSchema(method).Uses...)
	}
	m.emitSources(used)
	for _, d := range decls {
		m.emitType(d, m.names.types[d], !d.SentOnly)
		if name := m.names.inputs[d]; name != "" {
			m.emitType(d, name, false)
		}
	}
	m.emitInputs()
}

// emitSources declares the types with the given ids, and all that they reach.
func (m zodModule) emitSources(queue []string) {
	done := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if id := queue[0]; !done[id] {
			graph := m.graph
			if graph.Types[id] == nil {
				graph = graph.Whole()
			}
			schema := graph.AnnotatedSchema(graph.Types[id].Schema)
			m.line("\nconst ", m.sourceName(id), ": zod.Source = ", m.sourceOf(id, schema, ""), ";")
			done[id], queue = true, append(queue, schema.Uses...)
		}
	}
}

func (m zodModule) sourceName(id string) string { return "$" + m.sources[id] }

func (m zodModule) sourceOf(key string, schema ir.TableSchema, more string) string {
	text := "() => ({\n  key: " + quote(key) + ",\n  json: " + template(schema.Value) + ",\n"
	if len(schema.Uses) > 0 {
		text += "  uses: " + array(sortedSet(schema.Uses), m.sourceName) + ",\n"
	}
	return text + more + "})"
}

// typeSource returns the source of a type, and the ids that it uses. It admits neither
// null nor a blank, which in TypeScript belong to the places that use the type.
func (m zodModule) typeSource(d *model.Decl) (text string, uses []string) {
	bare := *m.graph.Types[d.ID].Schema
	if !bare.OrNull && !bare.OrBlank {
		return m.sourceName(d.ID), []string{d.ID}
	}
	bare.OrNull, bare.OrBlank = false, false
	schema := m.graph.AnnotatedSchema(&bare)
	return m.sourceOf("\n"+d.ID, schema, ""), schema.Uses
}

func (m zodModule) emitType(d *model.Decl, name string, isResult bool) {
	from, _ := m.typeSource(d)
	class := "Schema"
	if d.Form == model.Struct && len(d.Schema.Properties) > 0 {
		class = "ObjectSchema"
	}
	m.line("\nexport const ", name, ": zod.", class, "<types.", name, "> = /* @__PURE__ */ zod.type(", from, ", ", strconv.FormatBool(isResult), ");")
}

// emitInputs writes the schema of each method's input, and the table of them all.
func (m zodModule) emitInputs() {
	var types, values source
	if m.pieces.limitsInputs() {
		api := ir.TableAPI{Name: m.pieces.API.Name, Scopes: m.pieces.API.Scopes}
		m.line("\nconst ", scopedValidation, " = /* @__PURE__ */ tangram.scopedValidation(", template(api.JSON()), ", ", array(scopeParts(api.Scopes), verbatim), ");")
	}
	for _, method := range m.api.Methods() {
		key, name := quote(method.Key), m.names.params[method]
		if name == "" {
			types.line("  ", key, ": zod.ObjectSchema<Record<string, never>>;")
			values.line("  ", key, ": ", m.inputOf(method), ",")
			continue
		}
		m.line("\nexport const ", name, ": zod.ObjectSchema<types.", name, "> = ", m.inputOf(method), ";")
		types.line("  ", key, ": typeof ", name, ";")
		values.line("  ", key, ": ", name, ",")
	}
	m.line("\n/** The schema of every action's input, by the name that `client.call` takes. */")
	m.line("export const inputs: {\n", types.String(), "} = {\n", values.String(), "};")
}

// inputOf gives the adapter an input's outline, and as much of the binding as validation reads.
func (m zodModule) inputOf(method *model.Method) string {
	b := m.pieces.bindings[method.Key]
	lean := ir.TableBinding{
		Inputs: b.Inputs, Body: b.Body, ReadOnly: b.ReadOnly, Returned: b.Returned,
		DropsReadOnly: b.DropsReadOnly, IdempotencyHeader: b.IdempotencyHeader,
	}
	validation := ""
	if m.pieces.limitsInputs() { // its patterns match the binding's names
		lean.ID, lean.Action, lean.Ref, lean.OperationID, lean.Effect = b.ID, b.Action, b.Ref, b.OperationID, b.Effect
		lean.Method, lean.Path, lean.Template = b.Method, b.Path, b.Template
		validation = ", " + scopedValidation
	}
	return "/* @__PURE__ */ zod.input(" + m.sourceOf(method.Key, m.inputSchema(method), "  binding: "+template(lean.JSON())+",\n") + validation + ")"
}

// inputSchema returns the outline of an input, which uses all that its binding does.
func (m zodModule) inputSchema(method *model.Method) ir.TableSchema {
	schema := m.graph.AnnotatedSchema(method.Binding.InputObject())
	for _, request := range m.pieces.bindings[method.Key].RequestSchemas() {
		schema.Uses = append(schema.Uses, request.Uses...)
	}
	return schema
}
