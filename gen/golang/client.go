package golang

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

func (g *generator) title() string { return cmp.Or(model.Text(g.graph.Package.Title).Line(), g.pkg) }

func (g *generator) emitClient(f *jen.File) {
	doc := comment{}.
		say(fmt.Sprintf("Package %s is a client for %s. Start with [NewClient].", g.pkg, strings.TrimRight(inert(g.title()), "."))).
		quote(model.Text(g.graph.Package.Description))
	f.PackageComment(strings.Join(doc, "\n"))
	f.Anon("embed")

	f.Comment("// If this does not compile, the runtime is not the one that this client was generated for.")
	f.Const().Id("_").Op("=").Add(g.tangram("TableFormat1")).Line()
	f.Comment("//go:embed " + tableFile)
	f.Var().Id("callTableJSON").String().Line()
	f.Var().Id("callTable").Op("=").Add(g.tangram("NewTableWith")).CallFunc(func(args *jen.Group) {
		args.Id("callTableJSON")
		for _, part := range g.parts {
			args.Add(g.tangram(part))
		}
	}).Line()

	comment{}.say("Client has a field for each of the API's resources. It is safe for concurrent use.").above(f.Group).
		Type().Id("Client").StructFunc(func(fields *jen.Group) {
		fields.Op("*").Add(g.tangram("Client")).Line()
		for _, r := range g.api.Resources {
			fields.Id(g.names.fields[r]).Id(g.names.resources[r])
		}
	})

	g.emitConstructors(f)
}

func (g *generator) emitConstructors(f *jen.File) {
	opts := jen.Id("opts").Op("...").Add(g.tangram("Option"))
	around := func(untyped jen.Code) jen.Code {
		return jen.Return(jen.New(jen.Id("Client")).Dot("bindResources").Call(untyped))
	}
	comment{}.say("NewClient returns a client. An action that changes anything is refused unless the\nclient's policy allows it: see [tangram.WithPolicy].").above(f.Group).
		Func().Id("NewClient").Params(opts).Op("*").Id("Client").
		Block(around(g.tangram("NewClient").Call(jen.Id("callTable"), jen.Id("opts").Op("..."))))

	isHidden := slices.ContainsFunc(g.api.Resources, func(r *model.Resource) bool { return g.names.fields[r] == "With" })
	if !isHidden {
		comment{}.say("With returns a client that has c's options and then opts, and shares c's connections.").above(f.Group).
			Func().Params(jen.Id("c").Op("*").Id("Client")).Id("With").Params(opts).Op("*").Id("Client").
			Block(around(jen.Id("c").Dot("Client").Dot("With").Call(jen.Id("opts").Op("..."))))
	}

	f.Line().Func().Params(jen.Id("c").Op("*").Id("Client")).Id("bindResources").Params(jen.Id("client").Op("*").Add(g.tangram("Client"))).Op("*").Id("Client").
		BlockFunc(func(body *jen.Group) {
			body.Id("c").Dot("Client").Op("=").Id("client")
			for _, r := range g.api.Resources {
				body.Id("c").Dot(g.names.fields[r]).Dot("client").Op("=").Id("client")
			}
			body.Return(jen.Id("c"))
		})
}

func (g *generator) emitResource(f *jen.File, r *model.Resource) {
	name := g.names.resources[r]
	comment{}.say(fmt.Sprintf("%s holds the methods of Client.%s.", name, g.names.fields[r])).quote(r.Doc).above(f.Group).
		Type().Id(name).Struct(jen.Id("client").Op("*").Add(g.tangram("Client")))

	comment{}.say(fmt.Sprintf("The actions of [%s], as a policy names them.", name)).above(f.Group).
		Const().DefsFunc(func(constants *jen.Group) {
		for _, a := range r.Actions {
			constants.Id(g.names.actions[a]).Add(g.tangram("Action")).Op("=").Lit(a.Ref())
		}
	})
	for _, a := range r.Actions {
		for _, m := range a.Methods {
			g.emitMethods(f, name, a, m)
			if len(m.Params) > 0 {
				g.emitParams(f, name, m)
			}
			g.emitFailure(f, name, m)
		}
	}
}

// signature returns a method's parameters, and its input as the runtime is given it.
func (g *generator) signature(m *model.Method) (signature []jen.Code, params jen.Code) {
	signature, params = []jen.Code{jen.Id("ctx").Qual("context", "Context")}, jen.Nil()
	if len(m.Params) > 0 {
		signature, params = append(signature, jen.Id("params").Id(g.names.params[m])), jen.Op("&").Id("params")
	}
	return append(signature, jen.Id("opts").Op("...").Add(g.tangram("Option"))), params
}

func (g *generator) emitMethod(s *jen.Statement, receiver string, m *model.Method) {
	g.emitInvocation(s.Func().Params(jen.Id("r").Id(receiver)).Id(g.names.methods[m]), m, "Invoke", g.resultType(m))
}

// emitInvocation emits what follows the name of a method that is one call of the runtime's entry. Result may be nil.
func (g *generator) emitInvocation(s *jen.Statement, m *model.Method, entry string, result *jen.Statement) {
	signature, params := g.signature(m)
	invoke := func(result jen.Code) jen.Code {
		return jen.Id("r").Dot("client").Dot(entry).Call(jen.Id("ctx"), jen.Lit(m.Key), params, result, jen.Id("opts"))
	}

	s.Params(signature...)
	if result == nil {
		s.Error().Block(jen.Return(invoke(jen.Nil())))
		return
	}
	s.Params(result, jen.Error()).Block(
		jen.Var().Id("result").Add(result),
		jen.Err().Op(":=").Add(invoke(jen.Op("&").Id("result"))),
		jen.Return(jen.Id("result"), jen.Err()),
	)
}

// resultType returns nil for a method that returns only an error.
func (g *generator) resultType(m *model.Method) *jen.Statement {
	switch r := m.Binding.Result; {
	case r == nil:
		return nil
	case r.Encoding == ir.Text:
		return jen.String()
	case m.Result == nil:
		return jen.Qual("io", "ReadCloser")
	case r.Mixed:
		return g.tangram("Mixed").Types(g.jsonResultType(m))
	}
	return g.jsonResultType(m)
}

func (g *generator) jsonResultType(m *model.Method) *jen.Statement {
	t := m.Result
	if t.Is(model.Struct) || t.Is(model.Union) || !canBeNil(t) && (m.Binding.Result.Optional || t.Nullable) {
		return jen.Op("*").Add(g.bare(t))
	}
	return g.bare(t)
}

func (g *generator) emitParams(f *jen.File, receiver string, m *model.Method) {
	name := g.names.params[m]
	comment{}.say(fmt.Sprintf("%s is the input of [%s.%s].", name, receiver, g.names.methods[m])).above(f.Group).
		Type().Id(name).StructFunc(func(fields *jen.Group) { g.emitFields(fields, m.Params, fieldNames(m.Params)) })
}

func (g *generator) methodDoc(a *model.Action, m *model.Method) comment {
	b := m.Binding
	doc := comment{}.say(fmt.Sprintf("%s calls %s.", g.names.methods[m], inert(b.Route())))
	doc = doc.quote(m.Summary).quote(m.Doc).quote(m.Example)

	notes := append([]string{g.effectNote(a)}, g.iteratorNotes(m)...)
	switch r := b.Result; {
	case m.OnlyStreams():
	case r != nil && r.Encoding == ir.Binary:
		notes = append(notes, "The caller must close the result.")
	case r != nil && r.Mixed:
		notes = append(notes, "The result's Kind says whether it is JSON or a document.")
	case r != nil && r.Optional && r.Encoding == ir.JSON:
		notes = append(notes, "The result is nil if the response has no body.")
	}
	if failure := g.names.failures[m]; failure != "" {
		notes = append(notes, "["+failure+"] gives the body of its error.")
	}
	if b.DocsURL != "" {
		notes = append(notes, "See "+inert(b.DocsURL))
	}
	return doc.say(strings.Join(notes, "\n")).deprecated(b.Deprecated)
}

func (g *generator) effectNote(a *model.Action) string {
	if a.Needs() == "" && !a.Outside() {
		return "It is Stateless: it only reads, and needs no allowing."
	}
	return a.EffectNote("[" + g.names.actions[a] + "]")
}
