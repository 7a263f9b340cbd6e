package typescript

import (
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/gen/reference"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

func (g *generator) readme() gen.File {
	var s source
	s.line("<!-- ", notice, " -->\n\n# ", model.Text(g.pkg).Markdown(), "\n")
	s.line("A TypeScript client for ", g.title().Markdown(), ". It runs in Node 20 and later, and in browsers.")
	if !g.Bare {
		s.line("\n`npm install && npm pack` in this folder makes a tarball, which `npm install FILE` adds to a project.")
	}
	if g.ImportRuntime {
		s.line("\nIt needs the package `", runtimePackage, "`, packed from the source of the tangram-gen that wrote it.")
	}
	if first := g.api.Showcase(ir.Stateless); first != nil {
		g.showCalls(&s, first)
	}
	g.showCredentials(&s)
	if change := g.api.Showcase(ir.Reversible); change != nil {
		s.line("\n## Changing things\n\nAn action that changes anything is refused, and nothing is sent, unless the client's policy permits it:")
		s.line("\n```ts\nimport { createClient, permit } from ", g.specifier("index"), ";")
		s.line("import * as Action from ", g.specifier("actions"), ";\n")
		s.line("export const client = createClient({ policy: permit(Action.", g.names.actions[change.Action], ") });\n```")
	}
	return gen.File{Path: "README.md", Data: s.Bytes(), Optional: true}
}

// specifier returns how a program imports one of the client's modules.
func (g *generator) specifier(module string) string {
	if g.Bare && g.Bundled {
		return quote("./" + module)
	}
	if g.Bare {
		return quote("./" + module + ".js")
	}
	return quote(strings.TrimSuffix(g.pkg+"/"+module, "/index"))
}

func (g *generator) showCalls(s *source, c *model.Showcase) {
	options, imports, actions := clientOptions(model.NeedsBaseURL(c.Method.Binding.Servers, g.graph.Servers)), "", ""
	if c.Action.Needs() != "" {
		imports, actions = ", permit", "import * as Action from "+g.specifier("actions")+";\n"
	}
	s.line("\n## A first call\n\n```ts\nimport { createClient", imports, " } from ", g.specifier("index"), ";\n", actions)
	s.line("const client = createClient(", options, ");\n", g.described().Showcase(c), "\n```\n")
	s.line("[reference.md](reference.md) has an example of every method. ",
		"`client.call(\"Resource.Action\", input)` makes the same calls without types. For a small bundle, import only what you call:\n")

	permit, arguments := g.exampleArguments(c.Action, c.Method)
	form := reference.Forms(c.Method)[0]
	call := "resource." + g.names.methods[c.Method] + "(" + strings.TrimSuffix("core, "+arguments, ", ") + ")"
	s.line("```ts\nimport { createCore", imports, " } from ", g.specifier("core"), ";")
	s.line("import * as resource from ", g.specifier(g.names.modules[c.Resource]), ";\n", actions)
	s.line("const core = createCore(", options, ");\n", permit, statements(call, form, form.Result(c.Method)), "\n```")
}

func (g *generator) showCredentials(s *source) {
	s.line("\n## Credentials\n\nGive each as an option, or give `env: process.env` and set its variable.\n\n| Option | Variable |\n|---|---|")
	for _, row := range model.VariableRows(g.graph) {
		s.line("| ", map[describe.Role]string{
			describe.Token:       "`token`",
			describe.Secret:      "`secrets`, under " + model.Text(quote(row.Scheme)).Markdown(),
			describe.UserPass:    "`basicAuth`",
			describe.Fallback:    "The same, if the above is not set",
			describe.OAuthClient: "`auth: oauth(...)`",
		}[row.Role], " | ", row.Names, " |")
	}
	for _, v := range g.graph.Settings() {
		s.line("| `settings`, under ", model.Text(quote(v.Name)).Markdown(), " | `", g.graph.ValueEnv(v), "` |")
	}
}
