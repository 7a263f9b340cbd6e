package golang

import (
	"fmt"
	"go/format"
	"go/scanner"
	"go/token"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

func (g *generator) readme() ([]byte, error) {
	program, err := format.Source([]byte(g.firstCall()))
	if err != nil {
		return nil, err
	}
	text := fmt.Appendf(nil, "<!-- %s -->\n\n# %s\n\nA Go client for %s. It needs Go %s or later.\n\n",
		strings.TrimPrefix(generatedLine, "// "), model.Text(g.pkg).Markdown(), model.Text(g.title()).Markdown(), goVersion)
	text = fmt.Appendf(text, "## A first call\n\n```go\n%s```\n\n", program)
	text = append(text, "[reference.md](reference.md) has an example of every method, and `go doc` lists every type. "+
		"`c.Call(ctx, \"Resource.Action\", input)` makes the same calls with JSON.\n\n"...)
	return append(text, g.credentialsSection()+g.policySection()...), nil
}

// firstCall returns a program that calls the method that is easiest to try.
func (g *generator) firstCall() string {
	const program = `package main

%s

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	%s
	return nil
}
`
	p := g.printer()
	body := p.newClient(false) + "\nfmt.Println(c)"
	if c := g.api.Showcase(ir.Stateless); c != nil {
		body = p.newClient(model.NeedsBaseURL(c.Method.Binding.Servers, g.graph.Servers)) + "\n" + g.reference().Showcase(c)
	}
	return fmt.Sprintf(program, p.imports(append(standardImports(body), "context", "log")...), body)
}

// standardImports returns the standard packages that an example uses.
func standardImports(example string) (paths []string) {
	unused := map[string]string{"fmt": "fmt", "io": "io", "json": "encoding/json", "os": "os", "strings": "strings", "time": "time"}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(example)), []byte(example), nil, 0)
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		if path := unused[text]; path != "" {
			paths = append(paths, path)
			delete(unused, text)
		}
	}
	return paths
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
