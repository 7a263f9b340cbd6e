// Package python generates a typed Python client from a capability graph.
package python

import (
	"cmp"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/model"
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
}

// A generator is complete before any file is emitted, so emitters only read it.
type generator struct {
	Options
	graph *ir.Graph
	api   *model.API
	pkg   string
	names identifiers
}

// A job makes some of the package's files.
type job func() []gen.File

// Generate returns the files of a client, sorted by path.
func Generate(graph *ir.Graph, opts Options) ([]gen.File, error) {
	g := &generator{Options: opts, graph: graph, api: model.New(graph), pkg: packageName(cmp.Or(opts.Name, graph.Name))}
	g.names = settle(g.api)
	jobs := []job{g.tableFiles, g.packageFiles, g.webhookFiles}
	for _, r := range g.api.Resources {
		jobs = append(jobs, func() []gen.File { return []gen.File{g.resourceFile(r)} })
	}
	files := run(slices.Concat(jobs, g.newLayout(received).jobs(), g.newLayout(sent).jobs()))
	if !opts.ImportRuntime {
		copied, err := copyRuntime()
		if err != nil {
			return nil, err
		}
		files = append(files, copied...)
	}
	if !opts.Bare {
		for i := range files {
			files[i].Path = g.pkg + "/" + files[i].Path
		}
		files = append(files, g.readme(), g.pyproject())
	}
	slices.SortFunc(files, func(x, y gen.File) int { return cmp.Compare(x.Path, y.Path) })
	return files, nil
}

func run(jobs []job) []gen.File {
	made := make([][]gen.File, len(jobs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, makeFiles := range jobs {
		group.Go(func() error {
			made[i] = makeFiles()
			return nil
		})
	}
	_ = group.Wait() // no job fails
	return slices.Concat(made...)
}

func (g *generator) title() string { return cmp.Or(model.Text(g.graph.Package.Title).Line(), g.pkg) }
