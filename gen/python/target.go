package python

import (
	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/ir"
)

// Target is the [gen.Target] of a Python client.
type Target struct{}

// Name implements [gen.Target].
func (Target) Name() string { return "python" }

// Usage implements [gen.Target].
func (Target) Usage() string { return "write a Python client to `DIR`" }

// Generate implements [gen.Target].
func (t Target) Generate(g *ir.Graph, r gen.Request) (gen.Output, error) {
	files, err := Generate(g, Options{Name: r.Name, Bare: r.Bare, ImportRuntime: r.ImportRuntime, Policy: r.Policy, Shared: r.Shared})
	return r.Output(t, gen.MarkGenerated(files)), err
}
