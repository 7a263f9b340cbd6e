// Package docs generates a static reference: one page that needs no server and no
// network, with an example of every method in each client's language.
package docs

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/gen/reference"
	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/ir"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// Target is the [gen.Target] of a static reference.
type Target struct {
	// Clients have a column each. One that the same run writes is shown with the settings that it has there.
	Clients []reference.Target
}

// Name implements [gen.Target].
func (Target) Name() string { return "docs" }

// Usage implements [gen.Target].
func (Target) Usage() string {
	return "write a searchable reference for all three clients, index.html, to `DIR`"
}

// OnlyOnRequest implements [gen.Extra].
func (Target) OnlyOnRequest() {}

// Generate implements [gen.Target].
func (t Target) Generate(g *ir.Graph, r gen.Request) (gen.Output, error) {
	r.Shared = cmp.Or(r.Shared, new(gen.Shared))
	clients, err := parallel.TryMap(t.Clients, func(client reference.Target) (*reference.Client, error) {
		return describe(client, g, r)
	})
	if err != nil {
		return gen.Output{}, err
	}
	title := cmp.Or(model.Text(g.Package.Title).Line(), r.Name, g.Name)
	view := r.Shared.View(g, r.Policy)
	data, err := contents{view, r.Shared.Model(view), clients}.encode(title)
	if err != nil {
		return gen.Output{}, err
	}
	return r.Output(t, gen.MarkGenerated([]gen.File{{Path: "index.html", Data: page(title, data)}})), nil
}

// describe takes the request of the reference itself.
func describe(client reference.Target, g *ir.Graph, r gen.Request) (*reference.Client, error) {
	request := r
	request.Dir = ""
	if i := slices.IndexFunc(r.Run, func(j gen.Job) bool { return j.Target.Name() == client.Name() }); i >= 0 {
		client, request = r.Run[i].Target.(reference.Target), r.Run[i].Request
		request.Shared = r.Shared
	}
	return client.Reference(g, request)
}

// page fills the template. Its policy lets only our own script and styles run, and nothing be fetched.
func page(title, data string) []byte {
	return []byte(strings.NewReplacer(
		"%TITLE%", html.EscapeString(title),
		"%POLICY%", "default-src 'none'; base-uri 'none'; img-src data:; style-src "+hashOf(pageCSS)+"; script-src "+hashOf(pageJS),
		"/*STYLE*/", pageCSS, "/*SCRIPT*/", pageJS, `"%DATA%"`, data,
	).Replace(pageHTML))
}

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
