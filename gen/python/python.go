// Package python generates a typed Python client from a capability graph.
package python

import (
	"cmp"
	"slices"
	"sync"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/ir"
)

// Options say how a client is packaged.
type Options struct {
	// Name is what the package's name is made from. The default is the graph's.
	Name string
	// ImportRuntime links against an installed tangram_runtime, in place of a copy.
	ImportRuntime bool
	// Bare makes the output folder the package itself, with no project around it.
	Bare bool
	// Policy is the client's default.
	Policy ir.Policy
	// Shared, if set, spares the back ends of one run from repeating work.
	Shared *gen.Shared
	// Stage, if set, takes the files as they are made.
	Stage *gen.Stage
}

// A generator is complete before any file is emitted, so emitters only read it.
type generator struct {
	Options
	graph  *ir.Graph
	api    *model.API
	pkg    string
	folder string // of the package: empty, or with a last slash
	names  identifiers

	decimals decimalSet
	trips    roundTrips
	patched  patchedMaps
}

// A job makes some of the package's files.
type job func() []gen.File

// Generate returns the files of a client, sorted by path.
func Generate(graph *ir.Graph, opts Options) ([]gen.File, error) {
	opts.Shared = cmp.Or(opts.Shared, new(gen.Shared))
	var copied *runtimeCopy
	var err error
	var copying sync.WaitGroup // while naming keeps only one core busy
	copying.Go(func() { copied, err = copyRuntime(opts.Shared.Table(graph, opts.Policy), clientModules) })
	g := newGenerator(graph, opts)
	jobs := []job{g.referenceFiles, g.tableFiles, g.packageFiles, g.webhookFiles}
	for _, r := range g.api.Resources {
		jobs = append(jobs, func() []gen.File { return []gen.File{g.resourceFile(r)} })
	}
	jobs = slices.Concat(jobs, g.newLayout(received).jobs(), g.newLayout(sent).jobs())
	files := slices.Concat(parallel.Map(jobs, func(j job) []gen.File { return j() })...)
	copying.Wait()
	if err != nil {
		return nil, err
	}
	if !opts.ImportRuntime {
		files = append(files, copied.put(g.Stage, g.folder+copiedRuntime)...)
	}
	if !opts.Bare {
		files = append(files, g.readme(), g.pyproject())
	}
	slices.SortFunc(files, func(x, y gen.File) int { return cmp.Compare(x.Path, y.Path) })
	return files, nil
}

func newGenerator(graph *ir.Graph, opts Options) *generator {
	graph = opts.Shared.View(graph, opts.Policy)
	g := &generator{Options: opts, graph: graph, api: opts.Shared.Model(graph), pkg: packageName(cmp.Or(opts.Name, graph.Name))}
	if !opts.Bare {
		g.folder = g.pkg + "/"
	}
	g.names, g.decimals, g.patched = settle(g.api), findDecimals(g.api.Decls), findPatchedMaps(g.api)
	g.trips = findRoundTrips(g.api, g.names.keywords)
	return g
}

func (g *generator) referenceFiles() []gen.File { return []gen.File{g.reference().Markdown(g.Stage)} }

func (g *generator) title() string { return cmp.Or(model.Text(g.graph.Package.Title).Line(), g.pkg) }

// Target is the [gen.Target] of a Python client.
type Target struct{}

// Name implements [gen.Target].
func (Target) Name() string { return "python" }

// Usage implements [gen.Target].
func (Target) Usage() string { return "write a Python client to `DIR`" }

// Generate implements [gen.Target].
func (t Target) Generate(g *ir.Graph, r gen.Request) (gen.Output, error) {
	files, err := Generate(g, optionsOf(r))
	return r.Output(t, gen.MarkGenerated(files)), err
}

func optionsOf(r gen.Request) Options {
	return Options{Name: r.Name, Bare: r.Bare, ImportRuntime: r.ImportRuntime, Policy: r.Policy, Shared: r.Shared, Stage: r.Stage}
}
