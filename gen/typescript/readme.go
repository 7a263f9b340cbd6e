package typescript

import (
	"fmt"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/model"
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
	if g.Bare {
		return quote("./" + module + ".js")
	}
	return quote(strings.TrimSuffix(g.pkg+"/"+module, "/index"))
}

func (g *generator) showCalls(s *source, c *model.Showcase) {
	options, imports := "env: process.env", ""
	if model.NeedsBaseURL(c.Method.Binding.Servers, g.graph.Servers) {
		options += `, baseUrl: "http://localhost:8080"`
	}
	if c.Action.Needs() != "" {
		options, imports = options+", policy: permit("+quote(c.Action.Ref())+")", ", permit"
	}
	method, params := g.names.methods[c.Method], exampleObject(requiredParams(c.Method), 0)

	s.line("\n## A first call\n\n```ts\nimport { createClient", imports, " } from ", g.specifier("index"), ";\n")
	s.line("const client = createClient({ ", options, " });")
	show := "console.log(await %s);\n```"
	if c.Method.OnlyStreams() {
		show = "for await (const item of %s) console.log(item);\n```"
	}
	s.line(fmt.Sprintf(show, "client."+g.names.fields[c.Resource]+"."+method+"("+params+")"), "\n")
	s.line("`client.call(\"Resource.Action\", input)` makes the same calls without types. For a small bundle, import only what you call:\n")
	s.line("```ts\nimport { createCore", imports, " } from ", g.specifier("core"), ";")
	s.line("import * as resource from ", g.specifier(g.names.modules[c.Resource]), ";\n")
	s.line("const core = createCore({ ", options, " });")
	s.line(fmt.Sprintf(show, "resource."+method+"(core, "+params+")"))
}

// exampleObject returns a literal with the fields that a request must have.
func exampleObject(fields []*model.Field, depth int) string {
	var members []string
	for _, f := range fields {
		if f.Required && !f.ReadOnly {
			members = append(members, property(f.Wire)+": "+exampleValue(f.Type, f.Name.Words()[0], depth+1))
		}
	}
	if len(members) == 0 {
		return "{}"
	}
	return "{ " + strings.Join(members, ", ") + " }"
}

func exampleValue(t *model.Type, word string, depth int) string {
	const deepest = 3
	switch {
	case len(t.Schema.Enum) > 0:
		return literals(t.Schema.Enum)[0]
	case t.Kind == model.Boolean:
		return "true"
	case t.Kind == model.Integer, t.Kind == model.Number:
		return "1"
	case t.Schema.Kind == ir.Array && !t.Is(model.Union):
		return "[]"
	case t.Is(model.Struct) && depth <= deepest:
		return exampleObject(t.Decl.Fields, depth)
	case t.Is(model.Union) && depth <= deepest:
		return exampleValue(t.Decl.Variants[0].Type, word, depth+1)
	case t.Kind == model.Named, t.Kind == model.Map:
		return "{}"
	}
	return quote(word)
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
