package python

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/gen/reference"
	"github.com/tangram-gen/tangram-gen/ir"
)

// Reference implements [reference.Target].
func (Target) Reference(g *ir.Graph, r gen.Request) (*reference.Client, error) {
	return newGenerator(g, optionsOf(r)).reference(), nil
}

func (g *generator) reference() *reference.Client {
	note := "`AsyncClient` has the same methods, to await. Each example follows this:"
	if g.Bare {
		note = strings.Replace(note, "this:", "this, with the name that this folder has in your project:", 1)
	}
	return &reference.Client{
		Language: "Python", Syntax: "python", Package: g.pkg, API: g.api, Note: note, Resource: g.describe,
		ResourceName: func(r *model.Resource) string { return g.names.resources[r].attribute },
		Setup:        "from " + g.pkg + " import Action, Client, Policy\n\nclient = " + newClient(reference.NeedsBaseURL(g.graph)),
	}
}

func newClient(needsBaseURL bool) string {
	if needsBaseURL {
		return "Client(env_credentials=True, base_url=" + quote(reference.LocalURL) + ")"
	}
	return "Client(env_credentials=True)"
}

func (g *generator) describe(r *model.Resource) reference.Resource {
	described, f := reference.Resource{Name: g.names.resources[r].attribute}, g.newFile("resources/"+reference.FileName)
	defer f.body.Free()
	names := methodNames(r)
	own, others, waiters := names, names[len(r.Methods()):], waiterNames(r, names)
	for _, a := range r.Actions {
		for _, m := range a.Methods {
			forms := slices.Concat(own[:1], others[:len(m.Besides())], []string{waiters[m]})
			own, others = own[1:], others[len(m.Besides()):]
			described.Methods = append(described.Methods, describeMethod(f, described.Name, a, m, forms))
		}
	}
	return described
}

// describeMethod takes a name for each of m's forms, and a file that is only for writing types.
func describeMethod(f *file, resource string, a *model.Action, m *model.Method, names []string) reference.Method {
	g, keys := f.g, f.g.names.keywords.Settle(m.Params)
	described := reference.Method{Action: "Action." + g.names.actions[a], Inputs: make([]reference.Input, 0, len(m.Params))}
	types := inputWriter(f)
	for i, p := range m.Params {
		described.Inputs = append(described.Inputs, reference.Input{Name: keys[i], Type: types.annotation(p.Type)})
	}
	arguments := each(m.Arguments(), func(e model.Entry) string { return keys[e.Index] + "=" + literal(e.Value) })
	client, permit := "client", ""
	if a.Needs() != "" {
		client, permit = "client.with_options(policy=permit)", "permit = Policy.permit("+described.Action+")\n"
	}
	for i, form := range reference.Forms(m) {
		call := reference.Call{Name: names[i]}
		call.Code = permit + statements(client+"."+resource+"."+call.Name+layOut("(", arguments, ")"), form, form.Result(m))
		if t := form.Gives(m); t != nil {
			call.Type = resultWriter(f).annotation(t)
		}
		described.Calls = append(described.Calls, call)
	}
	return described
}

// statements makes a call, and shows what it gives.
func statements(call string, form reference.Form, result *ir.Result) string {
	switch {
	case form.Yields():
		return "for item in " + call + ":\n    print(item)"
	case result == nil:
		return call
	case result.Encoding == ir.Binary:
		return "with " + call + " as download:\n    print(download.read())"
	}
	return "result = " + call + "\nprint(result)"
}

func layOut(open string, items []string, end string) string {
	return model.Bracketed(open, "", items, end, "    ")
}

// literal returns a value as a method takes it.
func literal(l *model.Literal) string {
	if l.Chosen != nil {
		return literal(l.Chosen)
	}
	if l.Type.Kind == model.File && l.Kind == ir.String {
		return `b"content"`
	}
	switch l.Kind {
	case ir.Array:
		return layOut("[", each(l.Items, literal), "]")
	case ir.Object:
		return layOut("{", each(l.Members, func(e model.Entry) string { return quote(e.Key) + ": " + literal(e.Value) }), "}")
	case ir.String:
		return quote(l.Text)
	case ir.Boolean:
		return strings.ToUpper(l.Text[:1]) + l.Text[1:]
	case ir.Number:
		return l.Text
	case ir.Never:
		return "NotImplemented" // which checkers take for any type
	default:
		return "None"
	}
}
