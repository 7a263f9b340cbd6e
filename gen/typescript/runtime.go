package typescript

import (
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/code"
	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/runtime"
)

const (
	runtimePackage = "tangram-runtime"
	runtimeFolder  = "tangram"
	runtimeSources = "typescript/src"
)

// runtimeModule returns the quoted specifier of an entry point of the runtime, or of a part such as "codec/form".
func (g *generator) runtimeModule(name string) string {
	if g.ImportRuntime {
		return quote(strings.TrimSuffix(runtimePackage+"/"+name, "/index"))
	}
	return quote("./" + runtimeFolder + "/" + joinedName(name) + ".js")
}

// joinedName returns the module of a client's copy that holds one of the runtime's: each folder becomes one file.
func joinedName(name string) string {
	folder, _, _ := strings.Cut(name, "/")
	return folder
}

// specifiers yields the modules that some of the runtime's text imports or exports from, as "./core/call".
func specifiers(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			before, after, found := strings.Cut(text, `.js"`)
			if !found {
				return
			}
			quote := strings.LastIndexByte(before, '"') + 1
			if strings.HasSuffix(before[:quote], `from "`) && strings.HasPrefix(before[quote:], ".") && !yield(before[quote:]) {
				return
			}
			text = after
		}
	}
}

// A runtimeCopy collects the modules of the runtime that a client needs.
type runtimeCopy struct {
	texts map[string]string
	order []string // each after those that it imports
}

// add reads a module and all that it imports. The module "parts" brings none of its own.
func (c *runtimeCopy) add(name string) error {
	if _, ok := c.texts[name]; ok {
		return nil
	}
	text, err := runtime.Read(runtime.TypeScript, runtimeSources+"/"+name+".ts")
	if err != nil {
		return fmt.Errorf("the TypeScript runtime has no module %s", name)
	}
	c.texts[name] = text
	if name == "parts" {
		text = ""
	}
	for from := range specifiers(text) {
		if err := c.add(path.Join(path.Dir(name), from)); err != nil {
			return err
		}
	}
	c.order = append(c.order, name)
	return nil
}

// runtimeFiles returns the index that exports the runtime's names, and the runtime's copy if there is to be one.
func (g *generator) runtimeFiles(parts []string) ([]gen.File, error) {
	c := runtimeCopy{texts: map[string]string{}}
	for _, name := range append([]string{"index", "generated", "node", "testing"}, parts...) {
		if err := c.add(name); err != nil {
			return nil, err
		}
	}
	files := []gen.File{g.module("index", func(s *source) { g.emitIndex(s, c.texts["index"]) })}
	if g.ImportRuntime {
		return files, nil
	}
	joined := map[string][]string{}
	for _, name := range c.order {
		joined[joinedName(name)] = append(joined[joinedName(name)], name)
	}
	return append(files, parallel.Map(slices.Sorted(maps.Keys(joined)), func(to string) gen.File {
		names, emit := joined[to], c.emitFolder
		if to == names[0] {
			emit = c.emitEntryPoint
		}
		return g.module(runtimeFolder+"/"+to, func(s *source) { emit(s, names) })
	})...), nil
}

// emitEntryPoint writes a module that is in no folder, less what it exports of parts that the copy lacks.
func (c *runtimeCopy) emitEntryPoint(s *source, names []string) {
	for line := range strings.Lines(c.texts[names[0]]) {
		for specifier := range specifiers(line) {
			if from := path.Clean(specifier); c.texts[from] != "" {
				line = strings.Replace(line, specifier, "./"+joinedName(from), 1)
			} else {
				line = ""
			}
		}
		s.WriteString(line)
	}
}

// emitFolder writes the modules of one folder as one, under their merged imports.
// A test keeps the runtime's top-level names distinct.
func (c *runtimeCopy) emitFolder(s *source, names []string) {
	imported := map[string]map[string]bool{} // by module, whether each name is a value
	var bodies []string
	for _, name := range names {
		about, body, _ := strings.Cut(c.texts[name], "\n\n")
		for strings.HasPrefix(body, "import ") {
			var statement string
			statement, body, _ = strings.Cut(body, ";\n")
			clause, specifier, _ := strings.Cut(strings.TrimPrefix(statement, "import "), ` from "`)
			from := joinedName(path.Join(path.Dir(name), strings.TrimSuffix(specifier, `.js"`)))
			if from != joinedName(name) {
				imported[from] = addImports(imported[from], clause)
			}
		}
		bodies = append(bodies, "\n// ---- ", name, " ----\n", about, "\n\n", strings.TrimPrefix(body, "\n"))
	}
	for _, from := range slices.Sorted(maps.Keys(imported)) {
		s.line("import ", importClause(imported[from]), ` from "./`, from, `.js";`)
	}
	(*code.Buffer)(s).Pass(bodies...)
}

// addImports adds the names in a clause such as "{ a, type B }", "type { B }" or "* as all".
func addImports(isValue map[string]bool, clause string) map[string]bool {
	if isValue == nil {
		isValue = map[string]bool{}
	}
	clause, onlyTypes := strings.CutPrefix(clause, "type ")
	for item := range strings.SplitSeq(strings.Trim(clause, "{},\n "), ",") {
		name, isType := strings.CutPrefix(strings.TrimSpace(item), "type ")
		isValue[name] = isValue[name] || !onlyTypes && !isType
	}
	return isValue
}

func importClause(isValue map[string]bool) string {
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(isValue)) {
		if strings.HasPrefix(name, "*") {
			return name
		}
		if !isValue[name] {
			name = "type " + name
		}
		lines.WriteString("  " + name + ",\n")
	}
	return "{\n" + lines.String() + "}"
}

// emitIndex exports the runtime's names one by one, so that they beat types of
// the same name. Those keep their names, in their own module.
func (g *generator) emitIndex(s *source, runtimeIndex string) {
	s.line(`export { type Client, createClient } from "./client.js";`)
	s.line(`export { createCore, isAPIError } from "./core.js";`)
	s.line(`export type * from "./types.js";`, "\n")
	for line := range strings.Lines(runtimeIndex) {
		for specifier := range specifiers(line) {
			line = strings.Replace(line, `"`+specifier+`.js"`, g.runtimeModule("index"), 1)
		}
		s.WriteString(line)
	}
}

// importParts imports parts, each as [partName] calls it.
func (g *generator) importParts(s *source, parts []string) {
	for _, part := range parts {
		s.line("import { ", partName(part)[1:], " as ", partName(part), " } from ", g.runtimeModule(part), ";")
	}
}

// partName returns "_codecForm" for "codec/form": the name that its file exports, made unlike any method's.
func partName(part string) string {
	kind, name, _ := strings.Cut(part, "/")
	return "_" + kind + strings.ToUpper(name[:1]) + name[1:]
}
