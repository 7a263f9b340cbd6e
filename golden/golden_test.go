package golden

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/golang"
	"github.com/tangram-gen/tangram-gen/gen/reference"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// An example is an archive. Its first file is the document.
type example struct {
	name, path string
	archive    *txtar.Archive
	graph      *ir.Graph
	findings   ir.Findings
}

func examples(t *testing.T) []example {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no archives in testdata")
	}
	var all []example
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		e := example{name: strings.TrimSuffix(filepath.Base(path), ".txtar"), path: path, archive: archive}
		dir, document := t.TempDir(), archive.Files[0]
		write(t, dir, gen.File{Path: document.Name, Data: document.Data})
		e.graph, e.findings = load(t, filepath.Join(dir, document.Name), e.name)
		all = append(all, e)
	}
	return all
}

func load(t *testing.T, path, name string) (*ir.Graph, ir.Findings) {
	t.Helper()
	graph, findings := loader.Load(t.Context(), path, loader.Options{Name: name})
	if graph == nil {
		t.Fatalf("loading %s: %v", name, findings)
	}
	return graph, findings
}

func write(t *testing.T, dir string, files ...gen.File) {
	t.Helper()
	for _, f := range files {
		path := filepath.Join(dir, f.Path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, f.Data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// generateGo also checks that a second run gives the same bytes.
func generateGo(t *testing.T, graph *ir.Graph, opts golang.Options) []gen.File {
	t.Helper()
	files, err := golang.Generate(graph, opts)
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := golang.Generate(graph, opts); !reflect.DeepEqual(files, again) {
		t.Errorf("%s: two runs differ", graph.Name)
	}
	return files
}

func TestExpectedOutput(t *testing.T) {
	for _, e := range examples(t) {
		t.Run(e.name, func(t *testing.T) {
			got := &txtar.Archive{Comment: e.archive.Comment, Files: []txtar.File{e.archive.Files[0], findingsFile(e.findings)}}
			for _, f := range generateGo(t, e.graph, golang.Options{WriteModule: true}) {
				// The reference, the runtime and the call table have tests of their own.
				if f.Path != reference.FileName && !strings.HasPrefix(f.Path, "tangram/") && !strings.HasSuffix(f.Path, ".json") {
					got.Files = append(got.Files, txtar.File{Name: "go/" + f.Path, Data: f.Data})
				}
			}
			if *update {
				write(t, ".", gen.File{Path: e.path, Data: txtar.Format(got)})
				return
			}
			compareLines(t, e.path, string(txtar.Format(got)), string(txtar.Format(e.archive)))
		})
	}
}

func findingsFile(findings ir.Findings) txtar.File {
	file := txtar.File{Name: "findings"}
	for _, f := range findings {
		f.File = filepath.Base(f.File)
		file.Data = fmt.Appendln(file.Data, f)
	}
	return file
}

func compareLines(t *testing.T, path, got, want string) {
	t.Helper()
	const end = "(the end)"
	gotLines, wantLines := strings.Split(got+end, "\n"), strings.Split(want+end, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("%s:%d differs; run with -update and review the change\n got: %s\nwant: %s", path, i+1, gotLines[i], wantLines[i])
		}
	}
}
