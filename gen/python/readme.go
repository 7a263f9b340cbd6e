package python

import (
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
	return gen.File{Path: f.path, Data: f.body.Finish(nil, f.path, "").Data, Optional: true}
}

func (g *generator) showCall(f *file, c *model.Showcase) {
	imports := "Client"
	if c.Action.Needs() != "" {
		imports = "Action, Client, Policy"
	}
	client := newClient(model.NeedsBaseURL(c.Method.Binding.Servers, g.graph.Servers))
	f.line("\n## A first call\n\n```python\nfrom ", g.pkg, " import ", imports, "\n\nwith ", client, " as client:")
	f.line("    ", strings.ReplaceAll(g.reference().Showcase(c), "\n", "\n    "), "\n```\n")
	f.line("[reference.md](reference.md) has an example of every method. `AsyncClient` has the same methods, to await. ",
		"`client.call(\"Resource.Action\", input)` makes the same calls with plain values.")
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
