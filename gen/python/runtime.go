package python

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/gen"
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
		"table":         "core.errors core.json core.media core.number core.schema core.steps core.table core.urls",
		"core":          "feature.lookup feature.routes feature.secrets feature.typed",
		"client":        "client options driver.base",
		"hooks":         "feature.addresses feature.audit feature.redact signer.source",
		"paging":        "feature.items feature.paging",
		"page":          "feature.page pager.base pager.link",
		"features":      "feature.checks feature.contract feature.dryrun feature.extras feature.files feature.raw feature.trace feature.webhook sdk.webhook",
		scopesFile:      "feature.hidden feature.hidden_search feature.scope feature.scope_plan feature.scope_schema feature.scope_sent feature.scopes",
		"gateway":       "transport.gateway transport.gateway_http",
		"driver_stdlib": "driver.http1 driver.stdlib",
		"testing":       "testing transport.fake transport.recorder",
		"codec_xml":     "codec.xml codec.xml_layout codec.xml_parse codec.xml_read codec.xml_write",
		"sdk":           "sdk sdk.answer sdk.client sdk.decimals sdk.download sdk.failure sdk.params sdk.resource",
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

// StandaloneRuntime returns the package tangram_runtime for programs that call the table with only
// Python's standard library. It joins modules, so such a program must pass through [RenameImports].
// The program can enforce scopes only if the table has some.
func StandaloneRuntime(table *ir.Table) ([]gen.File, error) {
	without := ""
	if len(table.API.Scopes) == 0 {
		without = scopesFile
	}
	files, err := copyRuntime(table, skillModules, without)
	return within(installedRuntime, files), err
}

// RenameImports gives the runtime's modules, in a program's imports, the names that they have in a copy.
func RenameImports(program []byte) []byte {
	const from = "from " + installedRuntime + "."
	pieces := bytes.Split(program, []byte(from))
	for i, piece := range pieces[1:] {
		module, rest, _ := bytes.Cut(piece, []byte(" "))
		pieces[i+1] = append([]byte(copiedModule(string(module))+" "), rest...)
	}
	return bytes.Join(pieces, []byte(from))
}

// A runtimeCopy gathers modules into the files of a copy.
type runtimeCopy struct {
	files map[string]*joinedFile
	seen  map[string]bool
	later []string // modules that are imported only on use, or only for checkers
}

// copyRuntime returns the given modules and the table's parts, with all that they import,
// except for some files that they import only on use.
func copyRuntime(table *ir.Table, modules string, without ...string) ([]gen.File, error) {
	c := &runtimeCopy{map[string]*joinedFile{}, map[string]bool{}, strings.Fields(modules)}
	c.later = append(c.later, each(partsOf(table), func(part string) string { return strings.ReplaceAll(part, "/", ".") })...)
	for i := 0; i < len(c.later); i++ {
		if slices.Contains(without, copiedModule(c.later[i])) {
			continue
		}
		if err := c.add(c.later[i]); err != nil {
			return nil, err
		}
	}
	index, err := c.index()
	files := []gen.File{index}
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		files = append(files, c.files[name].join())
	}
	return files, err
}

// index returns the package's own module, without the names whose modules the copy lacks.
func (c *runtimeCopy) index() (gen.File, error) {
	source, err := runtime.Read(runtime.Python, "python/"+installedRuntime+"/__init__.py")
	text := source
	for line := range strings.Lines(source) {
		home, isHome := strings.CutPrefix(strings.TrimLeft(line, " "), `(".`) // as in (".core.errors", "Error APIError"),
		module, list, isPair := strings.Cut(strings.TrimSuffix(home, "\"),\n"), `", "`)
		if !isHome || !isPair {
			continue
		}
		names := strings.Fields(list)
		edits := []string{`".` + module + `"`, `".` + copiedModule(module) + `"`, " ." + module + " ", " ." + copiedModule(module) + " "}
		if !c.seen[module] {
			edits = []string{line, "", fromImport("    ", "."+module, names), ""}
			for _, name := range names {
				edits = append(edits, "    "+quote(name)+",\n", "")
			}
		}
		for edit := range slices.Chunk(edits, 2) {
			text = strings.ReplaceAll(text, edit[0], edit[1])
		}
	}
	return gen.File{Path: "__init__.py", Data: []byte(header + text)}, err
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
	name := copiedModule(module)
	if c.files[name] == nil {
		c.files[name] = &joinedFile{file: new(generator).newFile(name + ".py")}
	}
	f := c.files[name]
	for _, need := range source.needs {
		if need.checkOnly {
			c.later = append(c.later, need.module)
		} else if err := c.add(need.module); err != nil {
			return err
		}
	}
	for _, i := range source.imports {
		if i.module != "."+name {
			f.imports[i] = true
		}
	}
	c.later = append(c.later, source.onUse...)
	f.pieces, f.checksTypes = append(f.pieces, source.pieces...), f.checksTypes || source.checksTypes
	return nil
}

// A joinedFile is a file of a copy.
type joinedFile struct {
	*file                // its imports
	pieces      []string // of its code
	checksTypes bool     // the code mentions TYPE_CHECKING
}

func (f *joinedFile) join() gen.File {
	maps.DeleteFunc(f.imports, func(i imported, _ bool) bool { return i.checkOnly && f.imports[imported{i.module, i.name, false}] })
	if !f.checksTypes {
		delete(f.imports, imported{module: "typing", name: "TYPE_CHECKING"}) // finish adds it if it is still needed
	}
	file, size := f.finish(), 0
	for _, piece := range f.pieces {
		size += len(piece)
	}
	file.Data = slices.Grow(file.Data, size)
	for _, piece := range f.pieces {
		file.Data = append(file.Data, piece...)
	}
	return file
}
