package typescript

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// emitTypes writes the one module of types.
func (g *generator) emitTypes(s *source) {
	s.line("import type * as tangram from ", g.runtimeModule("generated"), ";")
	for _, r := range g.api.Resources {
		for _, m := range r.Methods() {
			g.emitParams(s, r, m)
			s.spill()
		}
	}
	for _, d := range slices.Concat(g.api.Decls, g.api.WebhookDecls) {
		g.emitDecl(s, d)
		s.spill()
	}
	g.emitWebhooks(s)
	g.emitErrorTypes(s)
}

func (g *generator) emitWebhooks(s *source) {
	if len(g.api.Webhooks) == 0 {
		return
	}
	s.line("\n/** By name, the payloads of the API's webhooks, as a `WebhookVerifier` reads them. */")
	s.line("export interface ", g.names.webhooks, " {")
	for _, w := range g.api.Webhooks {
		s.comment("  ", comment{}.quote(w.Doc).deprecated(w.Deprecated))
		s.line("  ", property(w.Wire), ": ", g.typeOf(w.Payload, use{}), ";")
	}
	s.line("}")
}

func (g *generator) emitParams(s *source, r *model.Resource, m *model.Method) {
	if len(m.Params) == 0 {
		return
	}
	s.line("\n/** The input of `", g.names.fields[r], ".", g.names.methods[m], "`. */")
	s.line("export interface ", g.names.params[m], " {")
	for _, f := range m.Params {
		in := f.Input
		u := use{input: true, parameter: in != nil && in.In != ir.InField && in.In != ir.InBody}
		u.patch = !u.parameter && m.Binding.Body != nil && m.Binding.Body.IsMergePatch()
		if u.patch && !f.Required && in != nil && in.In == ir.InField {
			f = nullable(f)
		}
		g.emitField(s, f, isRequiredParam(m, f), u)
	}
	s.line("}")
}

func nullable(f *model.Field) *model.Field {
	field, t := *f, *f.Type
	t.Nullable = t.Kind != model.Any
	field.Type = &t
	return &field
}

// isRequiredParam reports whether every caller must give an input. In a browser, a cookie is the browser's to send,
// and a call makes its own idempotency key.
func isRequiredParam(m *model.Method, f *model.Field) bool {
	if !f.Required {
		return false
	}
	in := f.Input
	return in.In != ir.InCookie && (in.In != ir.InHeader || !strings.EqualFold(in.Wire, m.Binding.IdempotencyHeader))
}

func (g *generator) emitDecl(s *source, d *model.Decl) {
	if isInlined(d) {
		return
	}
	name, input := g.names.types[d], g.names.inputs[d]
	g.declare(s, d, name, comment{}.quote(d.Doc).quote(d.Example), use{input: d.SentOnly})
	if input != "" {
		g.declare(s, d, input, comment{"{@link " + name + "} as a request takes it."}, use{input: true})
	}
}

func (g *generator) declare(s *source, d *model.Decl, name string, doc comment, u use) {
	s.line()
	s.comment("", doc.deprecated(d.Deprecated))
	switch d.Form {
	case model.Struct:
		g.emitInterface(s, d, name, u)
	case model.Enum:
		emitAlias(s, name, literals(d.Schema.Enum))
	case model.Union:
		var choices []string
		for _, v := range d.Variants {
			choices = append(choices, g.variant(d.Tag, v, u)...)
		}
		emitAlias(s, name, distinct(choices))
	case model.Alias:
		emitAlias(s, name, g.choices(d.Base, u))
	}
}

func emitAlias(s *source, name string, choices []string) {
	const widest = 100
	if line := strings.Join(choices, " | "); len(name)+len(line) <= widest {
		s.line("export type ", name, " = ", line, ";")
	} else {
		s.line("export type ", name, " =\n  | ", strings.Join(choices, "\n  | "), ";")
	}
}

func distinct(texts []string) []string {
	if len(texts) < 2 {
		return texts
	}
	seen := make(map[string]bool, len(texts))
	return slices.DeleteFunc(texts, func(text string) bool {
		repeat := seen[text]
		seen[text] = true
		return repeat
	})
}

// variant pins the tag of a union's member, unless its own type does, so that the union narrows.
func (g *generator) variant(tag string, v *model.Variant, u use) []string {
	choices := g.choices(v.Type, u)
	if tag == "" || len(v.Tags) == 0 {
		return choices
	}
	optional := ""
	if v.Type.Kind == model.Named {
		if i := slices.IndexFunc(v.Type.Decl.Fields, func(f *model.Field) bool { return f.Wire == tag }); i >= 0 {
			f := v.Type.Decl.Fields[i]
			if f.Type.Is(model.Enum) && len(f.Type.Decl.Values) == 1 {
				return choices
			}
			if f.ReadOnly && u.input {
				optional = "?"
			}
		}
	}
	choices[0] = "(" + choices[0] + " & { " + property(tag) + optional + ": " + joinEach(v.Tags, quote, " | ") + " })"
	return choices
}

func (g *generator) emitInterface(s *source, d *model.Decl, name string, u use) {
	s.line("export interface ", name, " {")
	for _, f := range d.Fields {
		excused := f.ReadOnly && u.input || f.WriteOnly && !u.input
		g.emitField(s, f, f.Required && !excused, u)
	}
	if d.IsOpen() {
		s.line("  [key: string]: ", g.indexType(d, u), ";")
	}
	s.line("}")
}

// indexType returns the type of an open object's members, which must cover the declared ones too.
func (g *generator) indexType(d *model.Decl, u use) string {
	choices := g.choices(d.Extra, u)
	for _, f := range d.Fields {
		choices = g.fieldChoices(choices, f, f.Required && !f.ReadOnly && !f.WriteOnly, u)
	}
	if slices.Contains(choices, "unknown") {
		return "unknown"
	}
	return strings.Join(distinct(choices), " | ")
}

// fieldChoices adds those of a field's type to choices.
func (g *generator) fieldChoices(choices []string, f *model.Field, required bool, u use) []string {
	first := len(choices)
	choices = g.appendChoices(choices, f.Type, u)
	if required || choices[first] == "unknown" {
		return choices
	}
	// An object that leaves such a property out still inherits one, which the compiler holds against it.
	if isInherited(f.Wire) && (u.input || f.WriteOnly) {
		choices = append(choices, "globalThis.Object["+quote(f.Wire)+"]")
	}
	return append(choices, "undefined")
}

func isInherited(key string) bool {
	switch key {
	case "constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString", "toString", "valueOf":
		return true
	}
	return false
}

func (g *generator) emitField(s *source, f *model.Field, required bool, u use) {
	doc := make(comment, 0, 16).quote(f.Doc).quote(f.Example)
	if f.ReadOnly && u.input {
		doc = doc.say("The server sets this, so it is not sent.")
	}
	if f.Default != "" && u.input {
		doc = doc.say("@defaultValue " + commentText(string(f.Default)))
	}
	s.comment("  ", doc.deprecated(f.Deprecated))
	colon := "?: "
	if required {
		colon = ": "
	}
	s.add("  ", property(f.Wire))
	for _, choice := range g.fieldChoices(make([]string, 0, 3), f, required, u) {
		s.add(colon, choice)
		colon = " | "
	}
	s.line(";")
}
