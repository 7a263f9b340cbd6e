package typescript

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tailscale/hujson"

	"github.com/tangram-gen/tangram-gen/internal/readlog"
)

// No spelling of a relative import suits every project. Node needs "./table.js", which
// Turbopack, webpack and Metro do not find in table.ts. So bare sources follow their project.

// isBundled reports whether the project that holds dir leaves running its sources to a bundler.
func isBundled(dir string) bool {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return false
	}
	for _, folder := range selfAndParents(dir) {
		if file := filepath.Join(folder, "tsconfig.json"); readlog.IsFile(file) {
			o := readCompilerOptions(file, map[string]bool{})
			return strings.EqualFold(o.ModuleResolution, "bundler") && o.NoEmit != nil && *o.NoEmit
		}
		if readlog.IsFile(filepath.Join(folder, "jsconfig.json")) {
			return true // a JavaScript project does not run tsc
		}
	}
	return false
}

func selfAndParents(dir string) []string {
	folders := []string{dir}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, filepath.Dir(dir))
	}
	return folders
}

type compilerOptions struct {
	ModuleResolution string
	NoEmit           *bool
}

// readCompilerOptions reads a tsconfig.json with those that it extends. One that
// cannot be read sets nothing: the compiler will say what is wrong with it.
func readCompilerOptions(file string, seen map[string]bool) compilerOptions {
	text, err := readlog.ReadFile(file)
	if err != nil || seen[file] {
		return compilerOptions{}
	}
	seen[file] = true
	var config struct {
		Extends         any // a name, or a list of them
		CompilerOptions compilerOptions
	}
	text, err = hujson.Standardize(bytes.TrimPrefix(text, []byte("\ufeff")))
	if err != nil || json.Unmarshal(text, &config) != nil {
		return compilerOptions{}
	}
	bases, isList := config.Extends.([]any)
	if !isList {
		bases = []any{config.Extends}
	}
	o := config.CompilerOptions
	for _, base := range slices.Backward(bases) {
		if name, ok := base.(string); ok {
			inherited := readCompilerOptions(findBase(filepath.Dir(file), name), seen)
			o = compilerOptions{cmp.Or(o.ModuleResolution, inherited.ModuleResolution), cmp.Or(o.NoEmit, inherited.NoEmit)}
		}
	}
	return o
}

// findBase returns the file that a tsconfig.json in dir means by a name in "extends", or "".
func findBase(dir, name string) string {
	places := []string{filepath.Join(dir, name)}
	if !strings.HasPrefix(name, ".") {
		places = nil
		for _, folder := range selfAndParents(dir) {
			places = append(places, filepath.Join(folder, "node_modules", name))
		}
	}
	for _, place := range places {
		for _, file := range []string{place, place + ".json", filepath.Join(place, "tsconfig.json")} {
			if readlog.IsFile(file) {
				return file
			}
		}
	}
	return ""
}

// relativeImports finds the statements that name another file. A document's text never starts a line.
var relativeImports = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((?:import|export|\}).* from "\./[\w./-]+)\.js(";\n)$`)
})

// withoutExtensions returns a module whose imports are spelt for a bundler.
func withoutExtensions(module []byte) []byte {
	out := make([]byte, 0, len(module))
	for line := range bytes.Lines(module) {
		if bytes.HasSuffix(line, []byte(".js\";\n")) {
			line = relativeImports().ReplaceAll(line, []byte("$1$2"))
		}
		out = append(out, line...)
	}
	return out
}
