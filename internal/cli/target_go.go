package cli

import (
	"cmp"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/golang"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/project/config"
	"github.com/tangram-gen/tangram-gen/ir"
)

func generateGo(g *ir.Graph, r request) (gen.Output, error) {
	enclosing, err := golang.FindImportPath(r.dir)
	if err != nil {
		return gen.Output{}, err
	}
	// A path that is not the folder's in the enclosing module starts a module of its own.
	opts := golang.Options{Name: r.name, ImportPath: cmp.Or(r.goModule, enclosing), Policy: r.policy, RuntimeImport: r.goRuntime, OwnTypes: r.goTypes, Shared: r.shared}
	opts.WriteModule = enclosing == "" || opts.ImportPath != enclosing
	if r.importRuntime {
		opts.RuntimeImport = golang.RuntimeImport
	}
	files, err := golang.Generate(g, opts)
	return r.output(files), err
}

// shareGoRuntime adds the copy that a configuration asks for, and returns its import path.
func shareGoRuntime(dir config.Path, run *generation) (string, error) {
	if dir.Value == "" {
		return "", nil
	}
	importPath, err := golang.FindImportPath(dir.Value)
	if err != nil {
		return "", console.InvalidArguments("%s: %v", dir.At, err)
	}
	if importPath == "" {
		return "", console.InvalidArguments("%s: a shared runtime must be inside a Go module; run `go mod init`, or remove this setting", dir.At)
	}
	files, err := golang.SharedRuntime(importPath)
	run.outputs = append(run.outputs, gen.Output{Dir: dir.Value, Target: config.SharedRuntime, Files: files})
	return importPath, err
}
