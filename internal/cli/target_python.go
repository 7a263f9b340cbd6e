package cli

import (
	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/python"
	"github.com/tangram-gen/tangram-gen/ir"
)

func generatePython(g *ir.Graph, r request) (gen.Output, error) {
	files, err := python.Generate(g, python.Options{Name: r.name, ImportRuntime: r.importRuntime, Bare: r.bare, Policy: r.policy, Shared: r.shared})
	return r.output(files), err
}
