package typescript

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/code"
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// emitResource writes a function for each method, and the interface that a client has for them.
func (g *generator) emitResource(s *source, r *model.Resource) {
	methods, functions := (*source)(code.New()), (*source)(code.New())
	var imported []string      // the parts
	var inputs []ir.TableInput // of the last piece
	var usesTypes, usesSchemas, usesRefiners bool
	for _, a := range r.Actions {
		for _, m := range a.Methods {
			for _, f := range g.forms(a, m) {
				if methods.Len() > 0 {
					methods.line()
				}
				methods.comment("  ", f.doc)
				methods.line("  ", property(f.name), "(", f.signature, ";")
				emitFunction(functions, f, "$"+g.names.methods[m])
				if f.part != "" {
					imported = append(imported, f.part)
				}
				usesTypes = usesTypes || strings.Contains(f.signature, "types.")
			}
			functions.line()
			b, refiners := g.pieces.lean(m.Key, inputs), g.refiners.ofMethod(m, refinersModule+".")
			inputs = b.Inputs
			parts := g.pieces.needs.parts(g.pieces.bindings[m.Key])
			linked := g.pieces.emitBinding(functions, "$"+g.names.methods[m], b, parts, refiners)
			g.shareWithQuery(functions, m)
			imported = append(imported, parts...)
			usesRefiners = usesRefiners || strings.Contains(strings.Join(refiners, ""), refinersModule)
			usesSchemas = usesSchemas || m.All != nil || linked
		}
	}
	s.line("import * as tangram from ", g.runtimeModule("generated"), ";")
	g.importParts(s, sortedSet(imported))
	if usesRefiners {
		s.line("import * as ", refinersModule, ` from "./`, refinersModule, `.js";`)
	}
	if usesSchemas {
		s.line(`import * as schemas from "./schemas.js";`)
	}
	if usesTypes {
		s.line(`import type * as types from "./types.js";`)
	}
	s.line("\n/** The methods of `client.", g.names.fields[r], "`. */")
	s.line("export interface Methods {")
	s.take(methods)
	s.line("}")
	s.take(functions)
}

func refersToOthers(s ir.TableSchema) bool { return len(s.Uses) > 0 }

// A form is one way to call a binding: for its result, for the items of its pages, or for its events.
type form struct {
	name      string
	entry     string // the runtime's function
	part      string // that reads its pages or its events
	doc       comment
	signature string
}

// walkOf returns the runtime's word for what an iterator walks through.
func walkOf(m *model.Method, it *model.Iterator) string {
	if it == m.All {
		return "pages"
	}
	return "events"
}

func (g *generator) forms(a *model.Action, m *model.Method) (forms []form) {
	name, doc := g.names.methods[m], g.methodDoc(a, m)
	if !m.OnlyStreams() {
		forms = append(forms, form{name, "invoke", "", doc, g.signature(m, "Promise<"+g.resultType(m)+">")})
	}
	for _, it := range m.Iterators() {
		f := form{name: g.names.iterators[it], entry: walkOf(m, it), part: eventsPart, doc: doc}
		f.signature = g.signature(m, "AsyncIterable<"+g.typeOf(it.Item, use{qualifier: "types."})+">")
		if it == m.All {
			parts := g.pieces.bindings[m.Key].Parts
			f.part = parts[slices.IndexFunc(parts, isPager)]
			f.doc = comment{"Yields the items of every page of `" + name + "`."}.deprecated(m.Binding.Deprecated)
		} else if !m.OnlyStreams() {
			f.doc = comment{"Calls `" + name + "` as a stream. Leaving the loop closes it."}.deprecated(m.Binding.Deprecated)
		}
		forms = append(forms, f)
	}
	if m.Wait != nil {
		forms = append(forms, g.waitingForm(m))
	}
	return forms
}

func emitFunction(s *source, f form, piece string) {
	declared, export := local(f.name), "export "
	if declared != f.name {
		export = ""
	}
	s.line()
	s.comment("", f.doc)
	s.line(export, "function ", declared, "(core: tangram.Core, ", f.signature, " {")
	arguments := "core, " + piece + ", params, options"
	callee := "tangram." + f.entry
	if f.part == pollingPart { // only a client that needs the part has it, so the runtime's entry point cannot
		callee = partName(f.part) + ".invoke"
	} else if f.part != "" {
		arguments = "[" + arguments + "], " + partName(f.part)
	}
	if f.entry == "pages" {
		arguments += ", schemas.$pageNames"
	}
	s.line("  return ", callee, "(", arguments, ");\n}")
	if declared != f.name {
		s.line("export { ", declared, " as ", f.name, " };")
	}
}

// signature returns what follows a method's opening bracket. One without inputs
// still takes an empty object, so that its options stay in place when it gains one.
func (g *generator) signature(m *model.Method, result string) string {
	params := "params?: Record<string, never>"
	switch {
	case slices.ContainsFunc(m.Params, func(f *model.Field) bool { return isRequiredParam(m, f) }):
		params = "params: types." + g.names.params[m]
	case len(m.Params) > 0:
		params = "params?: types." + g.names.params[m]
	}
	return params + ", options?: tangram.Options): " + result
}

func requiredParams(m *model.Method) []*model.Field {
	return slices.DeleteFunc(slices.Clone(m.Params), func(f *model.Field) bool { return !isRequiredParam(m, f) })
}

func (g *generator) resultType(m *model.Method) string {
	switch r := m.Binding.Result; {
	case r == nil:
		return "void"
	case r.Encoding == ir.Text:
		return "string"
	case m.Result == nil:
		return "ReadableStream<Uint8Array>"
	}
	result := *m.Result
	result.Nullable = result.Nullable || m.Binding.Result.Optional && result.Kind != model.Any
	choices := g.choices(&result, use{qualifier: "types."})
	if m.Binding.Result.Mixed {
		choices = distinct(append(choices, "string", "Uint8Array"))
	}
	return strings.Join(choices, " | ")
}

func (g *generator) methodDoc(a *model.Action, m *model.Method) comment {
	b := m.Binding
	doc := comment{}.quote(m.Summary).quote(m.Doc).quote(m.Example).say("`" + commentText(b.Route()) + "`. " + a.EffectNote("`Action."+g.names.actions[a]+"`"))
	switch r := b.Result; {
	case m.OnlyStreams():
		doc = append(doc, "Leaving the loop closes the stream.")
	case r != nil && r.Encoding == ir.Binary:
		doc = append(doc, "Read the result to its end, or cancel it.")
	case r != nil && r.Optional && r.Encoding == ir.JSON:
		doc = append(doc, "The result is null if the response has no body.")
	}
	var bodies []string
	for _, e := range m.Errors {
		if name := g.names.types[e.Type.Decl]; name != "" {
			bodies = append(bodies, "`"+name+"` ("+commentText(e.Status)+")")
		}
	}
	if len(bodies) > 0 {
		doc = append(doc, "Error bodies: "+strings.Join(bodies, ", ")+".")
	}
	if m.Wait != nil {
		doc = append(doc, "It may only start the operation; `"+g.names.waiters[m]+"` waits for its end.")
	}
	if b.DocsURL != "" {
		doc = doc.say("@see " + commentText(b.DocsURL))
	}
	return doc.deprecated(b.Deprecated)
}
