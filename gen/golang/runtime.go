package golang

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/runtime"
)

// RuntimeImport is the import path of the runtime that tangram-gen's own module holds.
const RuntimeImport = "github.com/tangram-gen/tangram-gen/runtime/tangram"

const (
	runtimeFolder = "tangram"
	partsFile     = "parts.go"
)

// optionParts are in every copy of the runtime, because options that work with any API use them.
var optionParts = []string{"codec/form", "codec/multipart", "pager/link", "signer/oauth"}

// A runtimeSource is one file of the runtime, cut so that it can be joined to others without parsing.
type runtimeSource struct {
	name, doc, body string
	imports         []string
	joinedAs        string // the file of a copy that holds it, or "" if none does
	part, variable  string // if it declares a part
}

var runtimeSources = sync.OnceValue(func() (sources []runtimeSource) {
	for _, pattern := range []string{"/*.go", "/tangramtest/*.go"} {
		names, _ := fs.Glob(runtime.Go, runtimeFolder+pattern) // the patterns are valid, and the files embedded
		for _, name := range names {
			text, _ := runtime.Read(runtime.Go, name)
			s := cutSource(strings.TrimPrefix(name, runtimeFolder+"/"), text)
			if last := len(sources) - 1; last >= 0 && strings.HasPrefix(s.name, strings.ReplaceAll(sources[last].part, "/", "_")+"_") {
				s.part = sources[last].part // as codec_xml_read.go belongs to codec/xml
			}
			sources = append(sources, s)
		}
	}
	return sources
})

// Prepare implements [gen.Preparer].
func (Target) Prepare() { runtimeSources() }

// cutSource relies on the layout that gofmt gives a file.
func cutSource(name, text string) runtimeSource {
	s := runtimeSource{name: name, joinedAs: joinedName(name)}
	if !strings.HasPrefix(text, "package ") {
		s.doc, text, _ = strings.Cut(text, "\npackage ")
		s.doc = "\n" + s.doc
	}
	_, s.body, _ = strings.Cut(text, "\n\n")
	if block, ok := strings.CutPrefix(s.body, "import "); ok {
		end := "\n\n"
		if block[0] == '(' {
			end = "\n)\n\n"
		}
		block, s.body, _ = strings.Cut(block, end)
		s.imports = strings.FieldsFunc(strings.TrimPrefix(block, "("), func(r rune) bool { return r == '\n' || r == '\t' })
	}
	if s.joinedAs != partsFile {
		return s
	}
	if before, after, ok := strings.Cut(s.body, ` = newPart("`); ok {
		s.part, _, _ = strings.Cut(after, `"`)
		s.variable = before[strings.LastIndexByte(before, ' ')+1:]
	}
	return s
}

func joinedName(name string) string {
	switch prefix, _, _ := strings.Cut(name, "_"); {
	case strings.HasPrefix(name, "feature_host"):
		return ""
	case path.Dir(name) == "tangramtest":
		return "tangramtest/tangramtest.go"
	case prefix == "feature":
		return "features.go"
	case slices.Contains([]string{"codec", "signer", "pager", "transport", "keyword"}, prefix):
		return partsFile
	}
	return "core.go"
}

// partVariables returns the runtime's variables for the parts that a call table names.
func partVariables(parts []string) ([]string, error) {
	variables := make([]string, len(parts))
	for i, part := range parts {
		at := slices.IndexFunc(runtimeSources(), func(s runtimeSource) bool { return s.part == part })
		if at < 0 {
			return nil, fmt.Errorf("the API needs the part %s, and the Go runtime has no %s.go that declares it", part, strings.ReplaceAll(part, "/", "_"))
		}
		variables[i] = runtimeSources()[at].variable
	}
	return variables, nil
}

// SharedRuntime returns a copy of the runtime, with every part, for the folder with the
// given import path. Several clients can then have it as their RuntimeImport.
func SharedRuntime(importPath string) []gen.File {
	return copyRuntime(nil, "", importPath, func(string) bool { return true })
}

// copyRuntime returns the runtime with the wanted parts, joined into a few files in folder, as it must be at importPath.
func copyRuntime(stage *gen.Stage, folder, importPath string, wanted func(part string) bool) []gen.File {
	joined := map[string][]runtimeSource{}
	for _, s := range runtimeSources() {
		if s.joinedAs != "" && (s.part == "" || slices.Contains(optionParts, s.part) || wanted(s.part)) {
			joined[s.joinedAs] = append(joined[s.joinedAs], s)
		}
	}
	joined[partsFile] = append(joined[partsFile], listOfParts(joined[partsFile]))
	return parallel.Map(slices.Sorted(maps.Keys(joined)), func(name string) gen.File {
		pkg := path.Base(path.Dir(runtimeFolder + "/" + name))
		return stage.Join(gen.File{Path: path.Join(folder, name)}, join(pkg, importPath, joined[name]))
	})
}

// listOfParts stands in a copy for feature_host_parts.go. No part registers itself there, so the linker drops those that nothing names.
func listOfParts(sources []runtimeSource) runtimeSource {
	body := "func newPart(name string, impl any) Part { return Part{name, impl} }\n\nfunc allParts() []Part {\n\treturn []Part{\n"
	for _, s := range sources {
		if s.variable != "" {
			body += "\t\t" + s.variable + ",\n"
		}
	}
	return runtimeSource{name: "the parts in this copy", body: body + "\t}\n}\n"}
}

// join gives a file its language version through a build line, so that it
// also compiles in a module whose go.mod names an older one.
func join(pkg, importPath string, sources []runtimeSource) []string {
	var doc string
	var imports []string
	for _, s := range sources {
		doc += s.doc
		for _, line := range s.imports {
			if line != `"`+RuntimeImport+`"` && !slices.Contains(imports, line) {
				imports = append(imports, line)
			}
		}
	}
	slices.SortFunc(imports, func(a, b string) int { // by path, whatever name stands before it
		return strings.Compare(a[strings.IndexByte(a, '"'):], b[strings.IndexByte(b, '"'):])
	})
	block := strings.Join(imports, "\n\t")
	if pkg != runtimeFolder {
		block += "\n\n\t" + strings.TrimSpace(fmt.Sprintf("%s %q", runtimeAlias(importPath), importPath))
	}
	pieces := []string{fmt.Sprintf("%s\n\n//go:build go%s\n%s\npackage %s\n\nimport (\n\t%s\n)\n", generatedLine, goVersion, doc, pkg, block)}
	for _, s := range sources {
		pieces = append(pieces, "\n// ---- ", path.Base(s.name), " ----\n\n", s.body)
	}
	return pieces
}
