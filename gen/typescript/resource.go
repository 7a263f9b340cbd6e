package typescript

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// emitResource writes a function for each method, and the interface that a client has for them.
func (g *generator) emitResource(s *source, r *model.Resource) {
	var methods, functions source
	var usesTypes, usesSchemas bool
	for _, a := range r.Actions {
		for _, m := range a.Methods {
			doc, signature := g.methodDoc(a, m), g.signature(m)
			if methods.Len() > 0 {
				methods.line()
			}
			methods.comment("  ", doc)
			methods.line("  ", property(g.names.methods[m]), "(", signature, ";")
			g.emitFunction(&functions, m, doc, signature)
			usesTypes = usesTypes || strings.Contains(signature, "types.")
			usesSchemas = usesSchemas || len(g.parts.bindings[m.Key].Uses) > 0
		}
	}
	s.line("import * as tangram from ", g.runtimeModule("generated"), ";")
	if usesSchemas {
		s.line(`import * as schemas from "./schemas.js";`)
	}
	if usesTypes {
		s.line(`import type * as types from "./types.js";`)
	}
	s.line("\n/** The methods of `client.", g.names.fields[r], "`. */")
	s.line("export interface Methods {\n", methods.String(), "}")
	s.Write(functions.Bytes())
}

func (g *generator) emitFunction(s *source, m *model.Method, doc comment, signature string) {
	name, entry := g.names.methods[m], g.parts.bindings[m.Key]
	declared, export := local(name), "export "
	if declared != name {
		export = ""
	}
	s.line()
	s.comment("", doc)
	s.line(export, "function ", declared, "(core: tangram.Core, ", signature, " {")
	s.line("  return tangram.invoke(core, $", name, ", params, options);\n}")
	if declared != name {
		s.line("export { ", declared, " as ", name, " };")
	}
	s.line()
	g.parts.emit(s, "const $"+name, entry, "schemas.")
}

// signature returns what follows a method's opening bracket. One without inputs
// still takes an empty object, so that its options stay in place when it gains one.
func (g *generator) signature(m *model.Method) string {
	params := "params?: Record<string, never>"
	switch {
	case len(demanded(m)) > 0:
		params = "params: types." + g.names.params[m]
	case len(m.Params) > 0:
		params = "params?: types." + g.names.params[m]
	}
	return params + ", options?: tangram.Options): Promise<" + g.resultType(m) + ">"
}

func demanded(m *model.Method) []*model.Field {
	return slices.DeleteFunc(slices.Clone(m.Params), func(f *model.Field) bool { return !isDemanded(m, f) })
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
	return g.typeOf(&result, use{qualifier: "types."})
}

func (g *generator) methodDoc(a *model.Action, m *model.Method) comment {
	b := m.Binding
	var doc comment
	if !strings.HasPrefix(m.Doc.Line(), m.Summary.Line()) {
		doc = doc.quote(m.Summary.Sentence())
	}
	doc = doc.quote(m.Doc).say("`" + inert(b.Route()) + "`. " + g.effectNote(a))
	switch r := b.Result; {
	case r != nil && r.Encoding == ir.Binary:
		doc = append(doc, "Read the result to its end, or cancel it.")
	case r != nil && r.Optional && r.Encoding == ir.JSON:
		doc = append(doc, "The result is null if the response has no body.")
	}
	var bodies []string
	for _, e := range m.Errors {
		if name := g.names.types[e.Type.Decl]; name != "" {
			bodies = append(bodies, fmt.Sprintf("`%s` (%s)", name, inert(e.Status)))
		}
	}
	if len(bodies) > 0 {
		doc = append(doc, "Error bodies: "+strings.Join(bodies, ", ")+".")
	}
	if b.DocsURL != "" {
		doc = doc.say("@see " + inert(b.DocsURL))
	}
	return doc.deprecated(b.Deprecated)
}

func (g *generator) effectNote(a *model.Action) string {
	need := "allow and confirm"
	switch {
	case a.Effect == ir.Stateless && !a.RequiresConfirmation:
		return "It only reads."
	case a.Effect == ir.Stateless:
		need = "confirm"
	case !a.RequiresConfirmation:
		need = "allow"
	}
	return fmt.Sprintf("It is %s: the policy must %s `Action.%s`.", a.Effect, need, g.names.actions[a])
}
