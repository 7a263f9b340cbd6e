package mcp

import (
	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/ir"
)

// Target is the [gen.Target] of an MCP folder.
type Target struct {
	Mode Mode // Auto if empty
}

// Name implements [gen.Target].
func (Target) Name() string { return "mcp" }

// Usage implements [gen.Target].
func (Target) Usage() string { return "write MCP definitions to `DIR`" }

// Generate implements [gen.Target].
func (t Target) Generate(g *ir.Graph, r gen.Request) (gen.Output, error) {
	files, err := Generate(g, Options{Mode: t.Mode, Policy: r.Policy, Shared: r.Shared})
	return r.Output(t, files), err
}
