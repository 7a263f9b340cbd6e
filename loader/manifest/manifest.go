// Package manifest loads Tangram packages, and reads and writes Tangram's
// capability graph, format 1.
package manifest

import (
	"cmp"
	"context"
	"io/fs"
	"time"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/manifest/internal/evaluate"
	"github.com/tangram-gen/tangram-gen/loader/manifest/internal/format1"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// Options say how Pkl is run. The zero value is ready to use.
type Options struct {
	// KeepSamples fills [ir.Response.Samples].
	KeepSamples bool
	// Pkl is the program. By default it is the pkl on PATH, or else in $TANGRAM_HOME/bin.
	Pkl string
	// CacheDir is Pkl's package cache, by default ~/.pkl/cache.
	CacheDir string
	// Fetch downloads the pinned dependencies that the cache lacks. Without it
	// nothing touches the network.
	Fetch bool
	// Timeout bounds evaluation, by default to 30 seconds.
	Timeout time.Duration
	// MaxMemory bounds Pkl's memory on Linux, by default to 1 GiB.
	MaxMemory int64
}

// A Package is a valid Tangram package.
type Package struct {
	Graph *ir.Graph
	// Dir is the folder that holds manifests/. It is empty for an archive.
	Dir string
	// Files holds the package, with manifests/ at its top.
	Files fs.FS

	Settings []ConfigField // from settings.pkl
	Secrets  []ConfigField // from secrets.pkl

	format1 format1.Source
}

// Format1 returns the package's graph in Tangram's format, byte for byte as its
// SDK writes it. The error says what part of the package the format cannot hold.
func (p *Package) Format1() ([]byte, error) { return format1.Write(p.format1) }

// Load validates and compiles the package at path; see [Is]. The package is nil
// exactly when the findings hold an error.
func Load(ctx context.Context, path string, opts Options) (*Package, ir.Findings) {
	l := &loader{keepSamples: opts.KeepSamples}
	if !l.open(path) {
		return nil, l.findings
	}
	defer l.close()
	if !l.checkLayout() || !l.evaluate(ctx, opts) {
		return nil, l.findings
	}
	l.check()
	if l.findings.Has(ir.Error) {
		return nil, l.findings
	}
	pkg := l.compile()
	if l.findings.Has(ir.Error) {
		return nil, l.findings
	}
	return pkg, l.findings
}

// The files that Tangram reads.
const (
	projectFile   = "manifests/PklProject"
	lockFile      = "manifests/PklProject.deps.json"
	appFile       = "manifests/app.pkl"
	resourcesFile = "manifests/api/resources.pkl"
	settingsFile  = "manifests/settings.pkl"
	secretsFile   = "manifests/secrets.pkl"
	apiFile       = "manifests/api/spec.pkl"
	agentFile     = "manifests/agent/spec.pkl"
	uiFile        = "manifests/ui/spec.pkl"
)

// A loader holds one package on its way to a graph.
type loader struct {
	keepSamples bool

	source
	findings ir.Findings

	lock                                          value
	app, types, settings, secrets, api, agent, ui value
	document                                      document
	connector                                     *connector // nil unless the package is a Connector with an API
}

// An entry is a module that Tangram evaluates.
type entry struct {
	evaluate.Entry
	shape shape
	into  *value
}

func (l *loader) entries() []entry {
	return []entry{
		{evaluate.Entry{Path: appFile}, appShape(), &l.app},
		{evaluate.Entry{Path: resourcesFile, Property: "types"}, listOf(typeShape()), &l.types},
		{evaluate.Entry{Path: settingsFile, Property: "settings"}, listOf(configShape()), &l.settings},
		{evaluate.Entry{Path: secretsFile, Property: "secrets"}, listOf(configShape()), &l.secrets},
		{evaluate.Entry{Path: apiFile}, object(), &l.api},
		{evaluate.Entry{Path: agentFile}, object(), &l.agent},
		{evaluate.Entry{Path: uiFile}, object(), &l.ui},
	}
}

// evaluate runs the entries that exist, and reports whether each has its shape.
func (l *loader) evaluate(ctx context.Context, opts Options) bool {
	request := evaluate.Request{
		FS: l.fsys, Name: l.name, Lock: l.lock.Node,
		Program: opts.Pkl, CacheDir: opts.CacheDir, Fetch: opts.Fetch,
		Timeout: cmp.Or(opts.Timeout, 30*time.Second), Memory: cmp.Or(opts.MaxMemory, 1<<30),
	}
	for _, e := range l.entries() {
		if l.isFile(e.Path) {
			request.Entries = append(request.Entries, e.Entry)
		}
	}
	result, err := evaluate.Run(ctx, request)
	if err != nil {
		return l.failToLoad(err)
	}
	if result.BuiltIn != nil {
		l.report(ir.Note, l.lock.withNode(result.BuiltIn), "pkl.builtin_schema",
			"the pinned schema is not in Pkl's cache, so the built-in one is used; fetch it to use the pinned one")
	}
	for _, e := range l.entries() {
		*e.into = l.module(e.Path, e.Property, result.Values[e.Path])
		if e.into.Node == nil {
			continue
		}
		if err := e.shape(*e.into); err != nil {
			return l.failToLoad(err)
		}
	}
	return true
}

func (l *loader) failToLoad(err error) bool {
	location := l.file("manifests/")
	location.at = positionOf(err, location.at)
	l.fail(location, "pkl.load", "%v%s", err, replacementFor(err.Error()))
	return false
}

// check runs Tangram's checks in Tangram's order, and then ours.
func (l *loader) check() {
	l.report(ir.OK, l.app, "application.loaded", "loaded %s@%s", l.id(), l.app.text("version"))
	l.checkApp()
	l.checkConfig(l.settings)
	l.checkConfig(l.secrets)
	l.checkTypes()
	l.checkAPI()
	l.checkMappings()
	l.checkAppType()
	l.checkUI()

	l.checkNames()
	l.checkOldFields()
	l.checkPermissions()
	l.checkTargets()
	l.readConnector()
}

func (l *loader) id() string      { return l.app.text("group") + "/" + l.app.text("name") }
func (l *loader) appType() string { return l.app.text("appType") }

func (l *loader) report(severity ir.Severity, v value, code, format string, args ...any) {
	l.findings.Add(severity, v.at, code, format, args...)
	l.findings[len(l.findings)-1].Path = v.path
}

func (l *loader) fail(v value, code, format string, args ...any) {
	l.report(ir.Error, v, code, format, args...)
}

func (l *loader) warn(v value, code, format string, args ...any) {
	l.report(ir.Warning, v, code, format, args...)
}

// file returns a location that stands for a file or folder of the package.
func (l *loader) file(path string) value {
	return value{path: path, at: ir.Position{File: l.name(path)}}
}

// module returns the value of a whole file, or of one property of it.
func (l *loader) module(path, property string, root *tree.Node) value {
	v := l.file(path).withNode(root)
	if property != "" {
		v.path += "#" + property
	} else {
		v.whole = true
	}
	return v
}
