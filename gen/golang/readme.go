package golang

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A call is a method with what it belongs to.
type call struct {
	resource *model.Resource
	action   *model.Action
	method   *model.Method
}

func (g *generator) readme() ([]byte, error) {
	first := g.simplest(func(*model.Action) bool { return true })
	program, err := render(g.example(first))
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

// simplest returns the call that is easiest to try, or nil: a read before a
// change, then the one with the fewest required inputs and the shortest path.
func (g *generator) simplest(fits func(*model.Action) bool) *call {
	var best *call
	var lowest []int
	for _, r := range g.api.Resources {
		for _, a := range r.Actions {
			for _, m := range a.Methods {
				cost := []int{
					slices.Index(ir.Effects, a.Effect), count(m.Binding.Deprecated), len(required(m)),
					count(m.Result == nil), strings.Count(m.Binding.Path, "/"),
				}
				if fits(a) && (best == nil || slices.Compare(cost, lowest) < 0) {
					best, lowest = &call{r, a, m}, cost
				}
			}
		}
	}
	return best
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}

func required(m *model.Method) []*model.Field {
	return slices.DeleteFunc(slices.Clone(m.Params), func(f *model.Field) bool { return !f.Required })
}

func (g *generator) example(c *call) *jen.File {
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

func (g *generator) exampleOptions(c *call) []jen.Code {
	options := []jen.Code{g.tangram("WithEnvCredentials").Call()}
	servers := g.graph.Servers
	if c != nil && len(c.method.Binding.Servers) > 0 {
		servers = c.method.Binding.Servers
	}
	if len(servers) == 0 || servers[0].Placeholder || !strings.HasPrefix(servers[0].URL, "http") {
		options = append(options, g.tangram("WithBaseURL").Call(jen.Lit("http://localhost:8080")))
	}
	if c != nil && (c.action.Effect != ir.Stateless || c.action.RequiresConfirmation) {
		permit := g.tangram("Permit").Call(jen.Qual(g.importPath, g.names.actions[c.action]))
		options = append(options, g.tangram("WithPolicy").Call(permit))
	}
	return options
}

func (g *generator) exampleCall(body *jen.Group, c *call) {
	m := c.method
	args := []jen.Code{jen.Qual("context", "Background").Call()}
	if len(m.Params) > 0 {
		args = append(args, jen.Qual(g.importPath, g.names.params[m]).Add(g.exampleParams(m)))
	}
	invoke := jen.Id("c").Dot(g.names.fields[c.resource]).Dot(g.names.methods[m]).Call(args...)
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
	token := g.graph.TokenEnv()
	if len(g.graph.Schemes) == 0 || slices.ContainsFunc(g.graph.Schemes, func(s ir.Scheme) bool { return s.Token }) {
		fmt.Fprintf(&text, "| `%s` | The token |\n", token)
	}
	for _, s := range g.graph.Schemes {
		env, name := g.graph.SchemeEnv(s), model.Text(s.Name).Markdown()
		if s.Kind == ir.Basic {
			fmt.Fprintf(&text, "| `%s_USERNAME`, `%[1]s_PASSWORD` | The user and password for %s |\n", env, name)
		} else if env != token || !s.Token {
			fmt.Fprintf(&text, "| `%s` | The credential for %s |\n", env, name)
		}
		if s.OtherEnv != "" {
			fmt.Fprintf(&text, "| `%s` | The same, if the above is not set |\n", s.OtherEnv)
		}
		if s.TokenURL != "" {
			fmt.Fprintf(&text, "| `%s_CLIENT_ID`, `%[1]s_CLIENT_SECRET` | An OAuth 2 client that gets its own tokens for %s |\n", env, name)
		}
	}
	for _, v := range g.graph.Settings() {
		fmt.Fprintf(&text, "| `%s` | The setting %s, which `tangram.WithSetting` also takes |\n", g.graph.ValueEnv(v), model.Text(v.Name).Markdown())
	}
	return text.String()
}

func (g *generator) policySection() string {
	c := g.simplest(func(a *model.Action) bool { return a.Effect != ir.Stateless })
	if c == nil {
		return ""
	}
	return fmt.Sprintf("\n## Changing things\n\nAn action that changes anything is refused, and nothing is sent, "+
		"unless the client's policy permits it:\n\n```go\nc := %s.NewClient(tangram.WithPolicy(tangram.Permit(%[1]s.%s)))\n```\n",
		g.pkg, g.names.actions[c.action])
}
