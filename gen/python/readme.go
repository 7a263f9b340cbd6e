package python

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

func (g *generator) readme() gen.File {
	f := g.newFile("README.md")
	f.line("<!-- ", generatedLine, " -->\n\n# ", model.Text(g.pkg).Markdown(), "\n")
	f.line("A Python client for ", strings.TrimRight(model.Text(g.title()).Markdown(), "."), ". ",
		"It needs Python 3.10 or later, and `pip install .` in this folder installs it.")
	if g.ImportRuntime {
		f.line("\nIt also needs `", installedRuntime, "`, installed from `runtime/python` of the tangram-gen that wrote it.")
	}
	if first := g.api.Showcase(ir.Stateless); first != nil {
		g.showCall(f, first)
	}
	g.showCredentials(f)
	if change := g.api.Showcase(ir.Reversible); change != nil {
		f.line("\n## Changing things\n\nAn action that changes anything is refused, and nothing is sent, unless the client's policy permits it:")
		f.line("\n```python\nfrom ", g.pkg, " import Action, Client, Policy\n")
		f.line("client = Client(policy=Policy.permit(Action.", g.names.actions[change.Action], "))\n```")
	}
	return gen.File{Path: f.path, Data: []byte(f.body.String()), Optional: true}
}

func (g *generator) showCall(f *file, c *model.Showcase) {
	imports, options := "Client", "env_credentials=True"
	if model.NeedsBaseURL(c.Method.Binding.Servers, g.graph.Servers) {
		options += `, base_url="http://localhost:8080"`
	}
	if c.Action.Needs() != "" {
		imports, options = "Action, Client, Policy", options+", policy=Policy.permit(Action."+g.names.actions[c.Action]+")"
	}
	var arguments []string
	for i, keyword := range keywords(c.Method) {
		if p := c.Method.Params[i]; p.Required {
			arguments = append(arguments, keyword+"="+example(p.Type, p.Name.Words()[0], 0))
		}
	}
	method := methodNames(c.Resource)[slices.Index(c.Resource.Methods(), c.Method)]
	call := fmt.Sprintf("client.%s.%s(%s)", g.names.resources[c.Resource].attribute, method, strings.Join(arguments, ", "))
	if r := c.Method.Binding.Result; c.Method.OnlyStreams() {
		call = "next(" + call + ", None)"
	} else if r != nil && r.Encoding == ir.Binary {
		call += ".read()"
	}
	f.line("\n## A first call\n\n```python\nfrom ", g.pkg, " import ", imports, "\n\nwith Client(", options, ") as client:")
	f.line("    print(", call, ")\n```\n")
	f.line("`AsyncClient` has the same methods, to await. `client.call(\"Resource.Action\", input)` makes the same calls with plain values.")
}

// example returns a value that has the type.
func example(t *model.Type, word string, depth int) string {
	const deepest = 4
	switch {
	case t.Is(model.Enum) && literalsOf(t.Decl) != nil:
		return literalsOf(t.Decl)[0]
	case t.Is(model.Enum), t.Is(model.Alias):
		return example(t.Decl.Base, word, depth)
	case t.Is(model.Union) && depth < deepest:
		return example(t.Decl.Variants[0].Type, word, depth+1)
	case t.Is(model.Struct) && depth < deepest:
		required := slices.DeleteFunc(slices.Clone(t.Decl.Fields), func(f *model.Field) bool { return !f.Required || f.ReadOnly })
		return "{" + strings.Join(each(required, func(f *model.Field) string {
			return quote(f.Wire) + ": " + example(f.Type, f.Name.Words()[0], depth+1)
		}), ", ") + "}"
	}
	switch t.Kind {
	case model.Boolean:
		return "True"
	case model.Integer, model.Number:
		return "1"
	case model.File:
		return `b"content"`
	case model.List:
		return "[]"
	case model.Map, model.Named:
		return "{}"
	default:
		return quote(word)
	}
}

func (g *generator) showCredentials(f *file) {
	f.line("\n## Credentials\n\nGive each to the client, or give `env_credentials=True` and set its variable.\n\n| Keyword | Variable |\n|---|---|")
	for _, row := range model.VariableRows(g.graph) {
		f.line("| ", map[describe.Role]string{
			describe.Token:       "`token`",
			describe.Secret:      "`credentials`, under " + model.Text(quote(row.Scheme)).Markdown(),
			describe.UserPass:    "`basic_auth`",
			describe.Fallback:    "The same, if the above is not set",
			describe.OAuthClient: "`oauth`",
		}[row.Role], " | ", row.Names, " |")
	}
	for _, v := range g.graph.Settings() {
		f.line("| `settings`, under ", model.Text(quote(v.Name)).Markdown(), " | `", g.graph.ValueEnv(v), "` |")
	}
}
