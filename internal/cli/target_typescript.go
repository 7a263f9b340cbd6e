package cli

import (
	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/typescript"
	"github.com/tangram-gen/tangram-gen/ir"
)

func generateTypeScript(g *ir.Graph, r request) (gen.Output, error) {
	files, err := typescript.Generate(g, typescript.Options{
		Name: r.name, Bare: r.bare, ImportRuntime: r.importRuntime, Policy: r.policy, Shared: r.shared,
	})
	return r.output(files), err
}
