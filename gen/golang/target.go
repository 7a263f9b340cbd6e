package golang

import (
	"cmp"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/ir"
)

// Target is the [gen.Target] of a Go client.
type Target struct {
	// Module is the client's import path. The default is the folder's in the
	// enclosing module, and any other starts a module of its own.
	Module string
	// SharedRuntime is the import path of a copy of the runtime that clients share.
	SharedRuntime string
	// OwnTypes stand in for generated ones.
	OwnTypes OwnTypes
}

// Name implements [gen.Target].
func (Target) Name() string { return "go" }

// Usage implements [gen.Target].
func (Target) Usage() string { return "write a Go client to `DIR`" }

// Generate implements [gen.Target].
func (t Target) Generate(g *ir.Graph, r gen.Request) (gen.Output, error) {
	opts, err := t.options(r)
	if err != nil {
		return gen.Output{}, err
	}
	files, err := Generate(g, opts)
	return r.Output(t, gen.MarkGenerated(files)), err
}

func (t Target) options(r gen.Request) (_ Options, err error) {
	var enclosing string
	if r.Dir != "" {
		enclosing, err = FindImportPath(r.Dir)
	}
	opts := Options{
		Name: r.Name, ImportPath: cmp.Or(t.Module, enclosing), RuntimeImport: t.SharedRuntime,
		Policy: r.Policy, OwnTypes: t.OwnTypes, Shared: r.Shared, Stage: r.Stage,
	}
	opts.WriteModule = enclosing == "" || opts.ImportPath != enclosing
	if r.ImportRuntime {
		opts.RuntimeImport = RuntimeImport
	}
	return opts, err
}
