package golang

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

func (g *generator) title() string { return cmp.Or(model.Text(g.graph.Package.Title).Line(), g.pkg) }

func (f *file) emitClient() {
	f.doc().say("Package ", f.pkg, " is a client for ", strings.TrimRight(inert(f.title()), "."), ". Start with [NewClient].").
		quote(model.Text(f.graph.Package.Description)).formatted().writeTo(&f.packageDoc, "//")
	f.emitTable()

	f.declare(f.doc().say("Client has a field for each of the API's resources. It is safe for concurrent use."), "type Client struct {\n")
	f.Line("\t*", f.tangram("Client"))
	if len(f.api.Resources) > 0 {
		f.Line()
	}
	for _, r := range f.api.Resources {
		f.row(nil, row{name: f.names.fields[r], rest: f.names.resources[r]})
	}
	f.endRows("}\n")
	f.emitConstructors()
}

const newClientSource = `
// NewClient returns a client. An action that changes anything is refused unless the
// client's policy allows it: see [tangram.WithPolicy].
func NewClient(opts ...tangram.Option) *Client {
	return new(Client).start(opts) // small enough to inline, so that a local client links no type of a resource
}

func (c *Client) start(opts []tangram.Option) *Client {
	return c.bindResources(tangram.NewClient(callTable, opts...))
}`

const withSource = `
// With returns a client that has c's options and then opts, and shares c's connections.
func (c *Client) With(opts ...tangram.Option) *Client {
	return new(Client).bindResources(c.Client.With(opts...))
}`

func (f *file) emitConstructors() {
	f.Line(newClientSource)
	if !slices.ContainsFunc(f.api.Resources, func(r *model.Resource) bool { return f.names.fields[r] == "With" }) {
		f.Line(withSource)
	}
	f.Line("\nfunc (c *Client) bindResources(client *tangram.Client) *Client {\n\tc.Client = client")
	for _, r := range f.api.Resources {
		f.Line("\tc.", f.names.fields[r], ".client = client")
	}
	f.Line("\treturn c\n}")
}

func (f *file) emitResource(r *model.Resource) {
	name := f.names.resources[r]
	doc := f.doc().say(name, " holds the methods of Client.", f.names.fields[r], ".").quote(r.Doc)
	f.declare(doc, "type ", name, " struct {\n\tclient *", f.tangram("Client"), "\n}\n")

	constants := make([]row, len(r.Actions))
	for i, a := range r.Actions {
		constants[i] = row{name: f.names.actions[a], rest: "tangram.Action = " + quote(a.Ref())}
	}
	f.constants(f.doc().say("The actions of [", name, "], as a policy names them."), constants)
	for _, a := range r.Actions {
		for _, m := range a.Methods {
			f.emitMethods(name, a, m)
			if len(m.Params) > 0 {
				f.emitParams(name, m)
			}
			f.emitFailure(name, m)
		}
	}
}

// startMethod emits a way to call m, up to its results.
func (f *file) startMethod(doc *comment, receiver, name string, m *model.Method) {
	f.imported.context = true
	f.declare(doc, "func (r ", receiver, ") ", name, "(ctx context.Context, ")
	if len(m.Params) > 0 {
		f.Add("params ", f.names.params[m], ", ")
	}
	f.Add("opts ...", f.tangram("Option"), ") ")
}

// input returns a method's input as the runtime is given it.
func input(m *model.Method) string {
	if len(m.Params) == 0 {
		return "nil"
	}
	return "&params"
}

// emitInvocation ends a method that is one call of the runtime's entry. Result may be empty.
func (f *file) emitInvocation(m *model.Method, entry, result string) {
	if result == "" {
		f.Line("error {\n\treturn r.client.", entry, "(ctx, ", quote(m.Key), ", ", input(m), ", nil, opts)\n}")
		return
	}
	f.Line("(", result, ", error) {\n\tvar result ", result)
	f.Line("\terr := r.client.", entry, "(ctx, ", quote(m.Key), ", ", input(m), ", &result, opts)\n\treturn result, err\n}")
}

// resultType returns "" for a method that returns only an error.
func (f *file) resultType(m *model.Method) string {
	switch r := m.Binding.Result; {
	case r == nil:
		return ""
	case r.Encoding == ir.Text:
		return "string"
	case m.Result == nil:
		f.imported.io = true
		return "io.ReadCloser"
	case r.Mixed:
		return f.tangram("Mixed[") + f.jsonResultType(m) + "]"
	}
	return f.jsonResultType(m)
}

func (f *file) jsonResultType(m *model.Method) string {
	if m.Binding.Result.Optional {
		return f.nilableName(m.Result)
	}
	return f.itemType(m.Result)
}

func (f *file) emitParams(receiver string, m *model.Method) {
	name := f.names.params[m]
	f.declare(f.doc().say(name, " is the input of [", receiver, ".", f.names.methods[m], "]."), "type ", name, " struct {\n")
	f.emitFields(m.Params, f.names.paramFields)
	f.endRows("}\n")
}

func (f *file) methodDoc(a *model.Action, m *model.Method) *comment {
	b := m.Binding
	doc := f.doc().say(f.names.methods[m], " calls ", inert(b.Route()), ".").quote(m.Summary).quote(m.Doc).quote(m.Example).say(f.effectNote(a))
	f.noteIterators(doc, m)
	switch r := b.Result; {
	case m.OnlyStreams():
	case r != nil && r.Encoding == ir.Binary:
		doc.also("The caller must close the result.")
	case r != nil && r.Mixed:
		doc.also("The result's Kind says whether it is JSON or a document.")
	case r != nil && r.Optional && r.Encoding == ir.JSON:
		doc.also("The result is nil if the response has no body.")
	}
	if failure := f.names.failures[m]; failure != "" {
		doc.also("[", failure, "] gives the body of its error.")
	}
	if b.DocsURL != "" {
		doc.also("See ", inert(b.DocsURL))
	}
	return doc.deprecated(b.Deprecated)
}

func (g *generator) effectNote(a *model.Action) string {
	if a.Needs() == "" && !a.Outside() {
		return "It is Stateless: it only reads, and needs no allowing."
	}
	return a.EffectNote("[" + g.names.actions[a] + "]")
}
