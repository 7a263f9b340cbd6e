package main

import (
	"cmp"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/golang"
	"github.com/tangram-gen/tangram-gen/ir"
)

func generateGo(g *ir.Graph, r request) (gen.Output, error) {
	enclosing, err := golang.FindImportPath(r.dir)
	if err != nil {
		return gen.Output{}, err
	}
	// A path that is not the folder's in the enclosing module starts a module of its own.
	opts := golang.Options{Name: r.name, ImportPath: cmp.Or(r.goModule, enclosing), Policy: r.policy}
	opts.WriteModule = enclosing == "" || opts.ImportPath != enclosing
	if r.importRuntime {
		opts.RuntimeImport = golang.RuntimeImport
	}
	files, err := golang.Generate(g, opts)
	return r.output(files), err
}
