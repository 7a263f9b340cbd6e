package python

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime"
)

const (
	installedRuntime = "tangram_runtime"
	copiedRuntime    = "_tangram"
	// runtimeInterface must be the runtime's sdk.INTERFACE, or a client refuses to be imported.
	runtimeInterface = "4"

	// A copy holds these modules, the table's parts, and all that they import.
	skillModules  = "driver.stdlib transport.gateway"
	clientModules = "transport.gateway sdk sdk.client sdk.params sdk.resource sdk.webhook testing"
	// commonParts are those that an option or an input can call for with any API.
	commonParts = "codec/charset codec/file codec/form codec/multipart keyword/combine keyword/prune signer/oauth"
	// scopesFile enforces what a policy says about arguments and results.
	scopesFile = "scopes"
)

// joinedModules lists the modules that share a file in a copy, because they are imported at about
// the same time. The rest of the core is in "core" too, and any other module has a file of its own.
func joinedModules() map[string]string {
	return map[string]string{
		"table":     "core.errors core.json core.media core.number core.schema core.steps core.table core.urls",
		"core":      "feature.lookup feature.routes feature.secrets feature.typed",
		"client":    "client options driver.base driver.stdlib",
		"hooks":     "feature.addresses feature.audit feature.redact signer.source",
		"paging":    "feature.items feature.paging",
		"page":      "feature.page pager.base pager.link",
		"features":  "feature.checks feature.contract feature.dryrun feature.extras feature.files feature.raw feature.trace feature.webhook sdk.webhook",
		scopesFile:  "feature.hidden feature.hidden_search feature.scope feature.scope_plan feature.scope_schema feature.scope_sent feature.scopes",
		"gateway":   "transport.gateway transport.gateway_http",
		"testing":   "testing transport.fake transport.recorder",
		"codec_xml": "codec.xml codec.xml_layout codec.xml_parse codec.xml_read codec.xml_write",
		"sdk":       "sdk sdk.answer sdk.client sdk.decimals sdk.download sdk.failure sdk.params sdk.resource",
	}
}

// joinedIn maps each of those modules to its file.
var joinedIn = sync.OnceValue(func() map[string]string {
	files := map[string]string{}
	for file, modules := range joinedModules() {
		for module := range strings.FieldsSeq(modules) {
			files[module] = file
		}
	}
	return files
})

// copiedModule returns the name that one of the runtime's modules has in a copy.
func copiedModule(name string) string {
	if file := joinedIn()[name]; file != "" {
		return file
	}
	if strings.HasPrefix(name, "core.") {
		return "core"
	}
	return strings.ReplaceAll(name, ".", "_")
}

// partsOf returns the sorted names of the parts that calls to a table may use.
func partsOf(table *ir.Table) []string {
	parts := append(table.Parts(), strings.Fields(commonParts)...)
	if table.HasKeyword("pattern") || table.HasKeyword("patternProperties") {
		parts = append(parts, "keyword/pattern")
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}

// StandaloneRuntime returns the package tangram_runtime, in folder, for programs that call the table with only
// Python's standard library. It joins modules, so such a program must pass through [RenameImports].
// The program can enforce scopes only if the table has some.
func StandaloneRuntime(table *ir.Table, stage *gen.Stage, folder string) ([]gen.File, error) {
	without := ""
	if len(table.API.Scopes) == 0 {
		without = scopesFile
	}
	copied, err := copyRuntime(table, skillModules, without)
	if err != nil {
		return nil, err
	}
	return copied.put(stage, folder+"/"+installedRuntime), nil
}

// Prepare implements [gen.Preparer]. Most files of a copy are the same for every table.
func (Target) Prepare() {
	if c, err := copyRuntime(new(ir.Table), clientModules); err == nil {
		for name := range c.files {
			c.pieces(name)
		}
	}
}

// RenameImports gives the runtime's modules, in a program's imports, the names that they have in a copy.
// It returns the program in pieces.
func RenameImports(program string) (pieces []string) {
	for piece := range strings.SplitAfterSeq(program, "from "+installedRuntime+".") {
		if len(pieces) > 0 {
			module, rest, _ := strings.Cut(piece, " ")
			pieces, piece = append(pieces, copiedModule(module), " "), rest
		}
		pieces = append(pieces, piece)
	}
	return pieces
}

// A runtimeCopy gathers modules into the files of a copy.
type runtimeCopy struct {
	files map[string][]*runtimeModule
	index string // the source of the package's own module
	seen  map[string]bool
	later []string // modules that are imported only on use, or only for checkers
}

// copyRuntime returns the given modules and the table's parts, with all that they import,
// except for some files that they import only on use.
func copyRuntime(table *ir.Table, modules string, without ...string) (c *runtimeCopy, err error) {
	c = &runtimeCopy{files: map[string][]*runtimeModule{}, seen: map[string]bool{}, later: strings.Fields(modules)}
	c.later = append(c.later, each(partsOf(table), func(part string) string { return strings.ReplaceAll(part, "/", ".") })...)
	for i := 0; i < len(c.later); i++ {
		if slices.Contains(without, copiedModule(c.later[i])) {
			continue
		}
		if err := c.add(c.later[i]); err != nil {
			return nil, err
		}
	}
	c.index, err = runtime.Read(runtime.Python, "python/"+installedRuntime+"/__init__.py")
	return c, err
}

// put returns the copy's files in folder.
func (c *runtimeCopy) put(stage *gen.Stage, folder string) []gen.File {
	files := parallel.Map(slices.Sorted(maps.Keys(c.files)), func(name string) gen.File {
		return stage.Join(gen.File{Path: folder + "/" + name + ".py"}, c.pieces(name))
	})
	return append(files, stage.Join(gen.File{Path: folder + "/__init__.py"}, []string{header, c.narrowIndex()}))
}

// narrowIndex returns the package's own module, without the names whose modules the copy lacks.
func (c *runtimeCopy) narrowIndex() string {
	var edits []string
	for line := range strings.Lines(c.index) {
		home, isHome := strings.CutPrefix(strings.TrimLeft(line, " "), `(".`) // as in (".core.errors", "Error APIError"),
		module, list, isPair := strings.Cut(strings.TrimSuffix(home, "\"),\n"), `", "`)
		if !isHome || !isPair {
			continue
		}
		if c.seen[module] {
			edits = append(edits, `".`+module+`"`, `".`+copiedModule(module)+`"`, " ."+module+" ", " ."+copiedModule(module)+" ")
			continue
		}
		names := strings.Fields(list)
		edits = append(edits, line, "", fromImport("    ", "."+module, names), "")
		for _, name := range names {
			edits = append(edits, "    "+quote(name)+",\n", "")
		}
	}
	return strings.NewReplacer(edits...).Replace(c.index)
}

// add appends a module to its file, after those that it imports at once.
func (c *runtimeCopy) add(module string) error {
	if c.seen[module] {
		return nil
	}
	c.seen[module] = true
	source, err := readModule(module)
	if err != nil {
		return err
	}
	for _, need := range source.needs {
		if need.checkOnly {
			c.later = append(c.later, need.module)
		} else if err := c.add(need.module); err != nil {
			return err
		}
	}
	name := copiedModule(module)
	c.files[name], c.later = append(c.files[name], source), append(c.later, source.onUse...)
	return nil
}

// pieces returns those of one of the copy's files.
func (c *runtimeCopy) pieces(name string) []string {
	key := name + " " + strings.Join(each(c.files[name], func(m *runtimeModule) string { return m.path }), " ")
	pieces, _ := once(key, func() ([]string, error) { return joinModules(name, c.files[name]), nil })
	return pieces
}

func joinModules(name string, modules []*runtimeModule) []string {
	pieces, checksTypes := []string{""}, slices.ContainsFunc(modules, func(m *runtimeModule) bool { return m.checksTypes })
	own, guard := "."+name, imported{module: "typing", name: "TYPE_CHECKING"} // head adds the guard if imports still need it
	var imports []imported
	for _, m := range modules {
		pieces = append(pieces, m.pieces...)
		for _, i := range m.imports {
			if i.module == own || i == guard && !checksTypes {
				continue
			}
			if at := slices.IndexFunc(imports, func(j imported) bool { return j.name == i.name && j.module == i.module }); at >= 0 {
				imports[at].checkOnly = imports[at].checkOnly && i.checkOnly
			} else {
				imports = append(imports, i)
			}
		}
	}
	pieces[0] = (&file{declares: func(string) bool { return false }}).head(imports)
	return pieces
}
