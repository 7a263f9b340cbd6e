package golang

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

func (g *generator) readme() ([]byte, error) {
	program, err := render(g.example(g.api.Showcase(ir.Stateless)))
	if err != nil {
		return nil, err
	}
	text := fmt.Appendf(nil, "<!-- %s -->\n\n# %s\n\nA Go client for %s. It needs Go %s or later.\n\n",
		strings.TrimPrefix(generatedLine, "// "), model.Text(g.pkg).Markdown(), model.Text(g.title()).Markdown(), goVersion)
	text = fmt.Appendf(text, "## A first call\n\n```go\n%s```\n\n", program)
	text = append(text, "`go doc` lists every resource, method and type. "+
		"`c.Call(ctx, \"Resource.Action\", input)` makes the same calls with JSON.\n\n"...)
	return append(text, g.credentialsSection()+g.policySection()...), nil
}

func (g *generator) example(c *model.Showcase) *jen.File {
	f := jen.NewFile("main")
	f.ImportName(g.runtimePath, "tangram")
	if slices.Contains([]string{"c", "context", "err", "fmt", "io", "log", "os", "result"}, g.pkg) {
		f.ImportAlias(g.importPath, "api")
	} else if strings.HasSuffix("/"+g.importPath, "/"+g.pkg) {
		f.ImportName(g.importPath, g.pkg)
	} else {
		f.ImportAlias(g.importPath, g.pkg)
	}
	f.Func().Id("main").Params().BlockFunc(func(body *jen.Group) {
		body.Id("c").Op(":=").Qual(g.importPath, "NewClient").Custom(lines("(", ")"), g.exampleOptions(c)...)
		if c == nil {
			body.Qual("fmt", "Println").Call(jen.Id("c"))
			return
		}
		g.exampleCall(body, c)
	})
	return f
}

func lines(open, end string) jen.Options {
	return jen.Options{Open: open, Close: end, Separator: ",", Multi: true}
}

func (g *generator) exampleOptions(c *model.Showcase) []jen.Code {
	options := []jen.Code{g.tangram("WithEnvCredentials").Call()}
	if c == nil {
		return options
	}
	if model.NeedsBaseURL(c.Method.Binding.Servers, g.graph.Servers) {
		options = append(options, g.tangram("WithBaseURL").Call(jen.Lit("http://localhost:8080")))
	}
	if c.Action.Needs() != "" {
		permit := g.tangram("Permit").Call(jen.Qual(g.importPath, g.names.actions[c.Action]))
		options = append(options, g.tangram("WithPolicy").Call(permit))
	}
	return options
}

func (g *generator) exampleCall(body *jen.Group, c *model.Showcase) {
	m := c.Method
	args := []jen.Code{jen.Qual("context", "Background").Call()}
	if len(m.Params) > 0 {
		args = append(args, jen.Qual(g.importPath, g.names.params[m]).Add(g.exampleParams(m)))
	}
	invoke := jen.Id("c").Dot(g.names.fields[c.Resource]).Dot(g.names.methods[m]).Call(args...)
	failed := jen.Qual("log", "Fatal").Call(jen.Err())
	if m.OnlyStreams() {
		body.For(jen.List(jen.Id("result"), jen.Err()).Op(":=").Range().Add(invoke)).Block(
			jen.If(jen.Err().Op("!=").Nil()).Block(failed),
			jen.Qual("fmt", "Printf").Call(jen.Lit("%+v\n"), jen.Id("result")),
		)
		return
	}
	if m.Binding.Result == nil {
		body.If(jen.Err().Op(":=").Add(invoke), jen.Err().Op("!=").Nil()).Block(failed)
		return
	}
	body.List(jen.Id("result"), jen.Err()).Op(":=").Add(invoke)
	body.If(jen.Err().Op("!=").Nil()).Block(failed)
	if m.Binding.Result.Encoding == ir.Binary {
		body.Defer().Id("result").Dot("Close").Call()
		body.Qual("io", "Copy").Call(jen.Qual("os", "Stdout"), jen.Id("result"))
	} else {
		body.Qual("fmt", "Printf").Call(jen.Lit("%+v\n"), jen.Id("result"))
	}
}

// exampleParams names the required inputs, with a value for those that are simple.
func (g *generator) exampleParams(m *model.Method) jen.Code {
	var fields []jen.Code
	for i, name := range fieldNames(m.Params) {
		f := m.Params[i]
		if !f.Required || holdingOf(f) != byValue {
			continue
		}
		var value string
		switch t := f.Type; {
		case t.Kind == model.String:
			value = `"` + f.Name.Words()[0] + `"`
		case t.IsDecimal():
			value = `"1"`
		case t.Kind == model.Integer, t.Kind == model.Number:
			value = "1"
		case t.Is(model.Enum):
			value = constant(t.Decl.Base, t.Decl.Values[0].JSON)
		}
		if value != "" {
			fields = append(fields, jen.Id(name).Op(":").Id(value))
		}
	}
	if len(fields) == 0 {
		return jen.Values()
	}
	return jen.Custom(lines("{", "}"), fields...)
}

func (g *generator) credentialsSection() string {
	var text strings.Builder
	text.WriteString("## Credentials\n\n`tangram.WithEnvCredentials()` reads these variables. " +
		"`tangram.WithToken` and its neighbours take the values directly.\n\n| Variable | Holds |\n|---|---|\n")
	for _, row := range model.VariableRows(g.graph) {
		name := model.Text(row.Scheme).Markdown()
		fmt.Fprintf(&text, "| %s | %s |\n", row.Names, map[describe.Role]string{
			describe.Token:       "The token",
			describe.Secret:      "The credential for " + name,
			describe.UserPass:    "The user and password for basic authentication",
			describe.Fallback:    "The same, if the above is not set",
			describe.OAuthClient: "An OAuth 2 client that gets its own tokens for " + name,
		}[row.Role])
	}
	for _, v := range g.graph.Settings() {
		fmt.Fprintf(&text, "| `%s` | The setting %s, which `tangram.WithSetting` also takes |\n", g.graph.ValueEnv(v), model.Text(v.Name).Markdown())
	}
	return text.String()
}

func (g *generator) policySection() string {
	c := g.api.Showcase(ir.Reversible)
	if c == nil {
		return ""
	}
	return fmt.Sprintf("\n## Changing things\n\nAn action that changes anything is refused, and nothing is sent, "+
		"unless the client's policy permits it:\n\n```go\nc := %s.NewClient(tangram.WithPolicy(tangram.Permit(%[1]s.%s)))\n```\n",
		g.pkg, g.names.actions[c.Action])
}
