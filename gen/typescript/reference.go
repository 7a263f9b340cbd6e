package typescript

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/gen/reference"
	"github.com/tangram-gen/tangram-gen/ir"
)

// Reference implements [reference.Target].
func (t Target) Reference(graph *ir.Graph, r gen.Request) (*reference.Client, error) {
	g := newGenerator(graph, t.options(r))
	g.settle()
	return g.described(), nil
}

func (g *generator) described() *reference.Client {
	return &reference.Client{
		Language: "TypeScript", Syntax: "ts", Package: g.pkg, API: g.api, Resource: g.describe,
		ResourceName: func(r *model.Resource) string { return g.names.fields[r] },
		Note:         "Each follows this:",
		Setup: "import { createClient, permit } from " + g.specifier("index") + ";\nimport * as Action from " + g.specifier("actions") +
			";\n\nconst client = createClient(" + clientOptions(reference.NeedsBaseURL(g.graph)) + ");",
	}
}

func clientOptions(needsBaseURL bool) string {
	if needsBaseURL {
		return "{ env: process.env, baseUrl: " + quote(reference.LocalURL) + " }"
	}
	return "{ env: process.env }"
}

func (g *generator) describe(r *model.Resource) reference.Resource {
	described := reference.Resource{Name: g.names.fields[r]}
	for _, a := range r.Actions {
		for _, m := range a.Methods {
			described.Methods = append(described.Methods, g.describeMethod(described.Name, a, m))
		}
	}
	return described
}

func (g *generator) describeMethod(resource string, a *model.Action, m *model.Method) reference.Method {
	described := reference.Method{Action: "Action." + g.names.actions[a], Inputs: make([]reference.Input, 0, len(m.Params))}
	for _, f := range m.Params {
		u := use{input: true, parameter: f.Input != nil && f.Input.In != ir.InField && f.Input.In != ir.InBody}
		described.Inputs = append(described.Inputs, reference.Input{Name: f.Wire, Type: g.typeOf(f.Type, u)})
	}
	permit, arguments := g.exampleArguments(a, m)
	for _, form := range reference.Forms(m) {
		call := reference.Call{Name: g.methodName(m, form)}
		call.Code = permit + statements("client."+resource+"."+call.Name+"("+arguments+")", form, form.Result(m))
		if t := form.Gives(m); t != nil {
			call.Type = g.typeOf(t, use{})
		}
		described.Calls = append(described.Calls, call)
	}
	return described
}

// exampleArguments returns those of a call, and the line that must come before it.
func (g *generator) exampleArguments(a *model.Action, m *model.Method) (permit, arguments string) {
	entries := m.Arguments()
	switch {
	case a.Needs() != "":
		return "const policy = permit(Action." + g.names.actions[a] + ");\n", objectLiteral(entries) + ", { policy }"
	case len(entries) > 0:
		return "", objectLiteral(entries)
	}
	return "", ""
}

func (g *generator) methodName(m *model.Method, form reference.Form) string {
	if form == reference.Wait {
		return g.names.waiters[m]
	}
	if form.Yields() {
		return g.names.iterators[form.Iterator(m)]
	}
	return g.names.methods[m]
}

// statements makes a call, and shows what it gives.
func statements(call string, form reference.Form, result *ir.Result) string {
	switch {
	case form.Yields():
		return "for await (const item of " + call + ") {\n  console.log(item);\n}"
	case result == nil:
		return "await " + call + ";"
	case result.Encoding == ir.Binary:
		return "const result = await " + call + ";\nconsole.log(await new Response(result).arrayBuffer());"
	}
	return "const result = await " + call + ";\nconsole.log(result);"
}

// literal returns a value as a method takes it.
func literal(l *model.Literal) string {
	switch {
	case l.Chosen != nil:
		return variantLiteral(l)
	case l.Kind == ir.Never:
		return "undefined as never"
	case l.Kind == ir.String && l.Type.Kind == model.File:
		return `new File(["content"], ` + quote(l.Text) + ")"
	case l.Kind == ir.String:
		return visible(quote(l.Text))
	case l.Kind == ir.Object:
		return objectLiteral(l.Members)
	case l.Kind == ir.Array:
		items := make([]string, len(l.Items))
		for i, item := range l.Items {
			items[i] = literal(item)
		}
		return model.Bracketed("[", "", items, "]", "  ")
	case l.Kind == ir.Number && l.Type.Kind != model.Number:
		return literals([]ir.Value{ir.Value(l.Text)})[0]
	}
	return l.JSON()
}

// variantLiteral adds the tag that [generator.variant] demands, where the variant's own type has none.
func variantLiteral(l *model.Literal) string {
	tag, members := l.Type.Decl.Tag, l.Chosen.Members
	if len(l.Variant.Tags) == 0 || l.Chosen.Kind != ir.Object || slices.ContainsFunc(members, func(e model.Entry) bool { return e.Key == tag }) {
		return literal(l.Chosen)
	}
	value := &model.Literal{Type: l.Type, Kind: ir.String, Text: l.Variant.Tags[0]}
	return objectLiteral(slices.Concat([]model.Entry{{Key: tag, Value: value}}, members))
}

func objectLiteral(entries []model.Entry) string {
	members := make([]string, len(entries))
	for i, e := range entries {
		key := visible(property(e.Key))
		if key == "__proto__" { // which would set the prototype
			key = `["__proto__"]`
		}
		members[i] = key + ": " + literal(e.Value)
	}
	return model.Bracketed("{", " ", members, "}", "  ")
}

// visible escapes the characters in a string literal that a reader could not see.
func visible(literal string) string {
	if !strings.ContainsFunc(literal, func(r rune) bool { return r < ' ' || r > '~' }) {
		return literal
	}
	var text strings.Builder
	for _, r := range literal {
		if unicode.IsPrint(r) {
			text.WriteRune(r)
		} else {
			fmt.Fprintf(&text, `\u{%x}`, r)
		}
	}
	return text.String()
}
