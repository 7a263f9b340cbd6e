package golang

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/golang/pack"
	"github.com/tangram-gen/tangram-gen/ir"
)

const (
	tableFile  = "calls.gen.json"
	packedFile = tableFile + ".gz"
	// packAbove is the size of a table above which a client embeds a compressed copy. A smaller one is not worth a binary file.
	packAbove = 256 << 10
)

// A callTable is what a client needs to know of its table.
type callTable struct {
	json      []byte
	parts     []string        // the runtime's variables for those that it needs
	patterned map[string]bool // the keys of the bindings whose input can meet a pattern
}

func newCallTable(t *ir.Table, json []byte) (callTable, error) {
	parts, err := partVariables(t.Parts())
	if len(t.API.Scopes) > 0 {
		parts = append(parts, "Scopes")
	}
	return callTable{json, parts, patternedBindings(t)}, err
}

func (t callTable) isPacked() bool { return len(t.json) > packAbove }

// entryFor returns the runtime's method that calls a binding, and links no more than its input needs.
func (t callTable) entryFor(key string) string {
	if t.patterned[key] {
		return "Invoke"
	}
	return "InvokeLean"
}

// jobs make the table's files. The text is written even where the client embeds the other, since it is what people review.
func (t callTable) jobs(stage *gen.Stage) (jobs []job) {
	if t.isPacked() {
		jobs = append(jobs, func() gen.File { return stage.Put(gen.File{Path: packedFile, Data: pack.Table(t.json)}) })
	}
	return append(jobs, func() gen.File { return stage.Put(gen.File{Path: tableFile, Data: t.json}) })
}

func (f *file) emitTable() {
	f.imported.embed = true
	f.Line("\n// If this does not compile, the runtime is not the one that this client was generated for.")
	f.Line("const _ = ", f.tangram("TableFormat1"))
	if f.table.isPacked() {
		f.Line("\n//go:embed ", packedFile, "\nvar callTableJSON []byte")
		f.Add("\nvar callTable = tangram.NewPackedTable(")
	} else {
		f.Line("\n//go:embed ", tableFile, "\nvar callTableJSON string")
		f.Add("\nvar callTable = tangram.NewTableWith(")
	}
	f.Line(strings.Join(append([]string{"callTableJSON"}, f.table.parts...), ", tangram."), ")")
}

func patternedBindings(t *ir.Table) map[string]bool {
	patterned := map[string]bool{} // the named schemas that lead to a pattern
	leadsToPattern := func(s ir.TableSchema) bool {
		return hasPattern(s) || slices.ContainsFunc(s.Uses, func(key string) bool { return patterned[key] })
	}
	users := map[string][]string{}
	var pending []string
	for key, s := range t.Schemas {
		for _, used := range s.Uses {
			users[used] = append(users[used], key)
		}
		if hasPattern(s) {
			pending = append(pending, key)
		}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		if key := pending[0]; !patterned[key] {
			patterned[key], pending = true, append(pending, users[key]...)
		}
	}
	bindings := map[string]bool{}
	for _, b := range t.Bindings {
		if slices.ContainsFunc(b.RequestSchemas(), leadsToPattern) {
			bindings[b.Key] = true
		}
	}
	return bindings
}

func hasPattern(s ir.TableSchema) bool {
	return slices.Contains(s.Keywords, "pattern") || slices.Contains(s.Keywords, "patternProperties")
}
