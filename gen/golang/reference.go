package golang

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/gen/reference"
	"github.com/tangram-gen/tangram-gen/ir"
)

// Reference implements [reference.Target].
func (t Target) Reference(graph *ir.Graph, r gen.Request) (*reference.Client, error) {
	opts, err := t.options(r)
	if err != nil {
		return nil, err
	}
	g, err := newGenerator(graph, opts)
	if err != nil {
		return nil, err
	}
	return g.reference(), nil
}

func (g *generator) reference() *reference.Client {
	p := g.printer()
	return &reference.Client{
		Language: "Go", Syntax: "go", Package: g.pkg, API: g.api,
		ResourceName: func(r *model.Resource) string { return g.names.fields[r] },
		Resource:     func(r *model.Resource) reference.Resource { return g.printer().resource(r) },
		Setup:        p.imports() + "\n\n" + p.newClient(reference.NeedsBaseURL(g.graph)),
		Note:         "Each is the body of a function that has a `ctx` and returns an error, after this and the imports of the standard library:",
	}
}

// printer gives the package another name if examples have a use for its own.
func (g *generator) printer() printer {
	const used = " c context ctx err fmt io item json log os permit result run strings time "
	if strings.Contains(used, " "+g.pkg+" ") {
		return printer{g, "api.", new(importSet)}
	}
	return printer{g, g.pkg + ".", new(importSet)}
}

// imports returns the declaration of a program that uses the client and some standard packages.
func (p printer) imports(standard ...string) string {
	client, name := strconv.Quote(p.importPath), strings.TrimSuffix(p.qualifier, ".")
	if name != p.pkg || !strings.HasSuffix("/"+p.importPath, "/"+name) {
		client = name + " " + client
	}
	lines := []string{client, strconv.Quote(p.runtimePath)}
	if p.runtimePath < p.importPath {
		slices.Reverse(lines)
	}
	if len(standard) > 0 {
		lines = slices.Insert(lines, 0, `"`+strings.Join(standard, "\"\n\t\"")+"\"\n")
	}
	return "import (\n\t" + strings.Join(lines, "\n\t") + "\n)"
}

func (p printer) newClient(needsBaseURL bool) string {
	options := []string{"tangram.WithEnvCredentials()"}
	if needsBaseURL {
		options = append(options, "tangram.WithBaseURL("+strconv.Quote(reference.LocalURL)+")")
	}
	return "c := " + p.qualifier + "NewClient" + model.Bracketed("(", "", options, ")", "\t")
}

func (p printer) resource(r *model.Resource) reference.Resource {
	described := reference.Resource{Name: p.names.fields[r]}
	for _, a := range r.Actions {
		for _, m := range a.Methods {
			described.Methods = append(described.Methods, p.method(r, a, m))
		}
	}
	return described
}

func (p printer) method(r *model.Resource, a *model.Action, m *model.Method) reference.Method {
	described, names := reference.Method{Action: p.qualifier + p.names.actions[a]}, p.names.paramFields.Settle(m.Params)
	described.Inputs = slices.Grow(described.Inputs, len(m.Params))
	for i, f := range m.Params {
		described.Inputs = append(described.Inputs, reference.Input{Name: names[i], Type: p.fieldTypeName(f)})
	}
	arguments, permit := "ctx", ""
	if len(m.Params) > 0 {
		arguments += ", " + p.qualifier + p.names.params[m] + p.fields(&model.Literal{Members: m.Arguments()}, m.Params, names)
	}
	if a.Needs() != "" {
		arguments, permit = arguments+", permit", "permit := tangram.WithPolicy(tangram.Permit("+described.Action+"))\n"
	}
	for _, form := range reference.Forms(m) {
		call := reference.Call{Name: p.methodName(m, form)}
		call.Code = permit + statements("c."+p.names.fields[r]+"."+call.Name+"("+arguments+")", form, form.Result(m))
		if t := form.Gives(m); t != nil && (t.Is(model.Struct) || t.Is(model.Union)) {
			call.Type = "*" + p.typeName(t)
		} else if t != nil {
			call.Type = p.typeName(t)
		}
		described.Calls = append(described.Calls, call)
	}
	return described
}

func (p printer) methodName(m *model.Method, form reference.Form) string {
	if form == reference.Wait {
		return p.names.waiters[m]
	}
	if it := form.Iterator(m); slices.Contains(m.Besides(), it) {
		return p.names.iterators[it]
	}
	return p.names.methods[m]
}

// statements makes a call, and shows what it gives.
func statements(call string, form reference.Form, result *ir.Result) string {
	const check = "\nif err != nil {\n\treturn err\n}"
	switch {
	case form.Yields():
		return "for item, err := range " + call + " {" + strings.ReplaceAll(check, "\n", "\n\t") + "\n\tfmt.Printf(\"%+v\\n\", item)\n}"
	case result == nil:
		return "err := " + call + check
	case result.Encoding == ir.Binary:
		return "result, err := " + call + check + "\ndefer result.Close()\n_, err = io.Copy(os.Stdout, result)" + check
	}
	return "result, err := " + call + check + "\nfmt.Printf(\"%+v\\n\", result)"
}
