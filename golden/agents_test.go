package golden

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/gen/skill"
	"github.com/tangram-gen/tangram-gen/ir"
)

func TestExpectedAgentFolders(t *testing.T) {
	graph, _ := load(t, "../examples/library/openapi.yaml", "library")
	request := gen.Request{Dir: "library", Policy: ir.Policy{Allow: []string{"Books.Borrow"}}}
	for name, target := range map[string]gen.Target{
		"mcp-tools": mcp.Target{Mode: "tools"}, "mcp-catalog": mcp.Target{Mode: "catalog"}, "skill": skill.Target{},
	} {
		t.Run(name, func(t *testing.T) {
			output, err := target.Generate(graph, request)
			if err != nil {
				t.Fatal(err)
			}
			if again, _ := target.Generate(graph, request); !reflect.DeepEqual(output, again) {
				t.Error("two runs differ")
			}
			got := &txtar.Archive{Comment: []byte("The folder of examples/library with --allow Books.Borrow, without copied code, the graph, the call table and the search index.\n\n")}
			for _, f := range output.Files {
				if !isTestedElsewhere(f.Path) {
					got.Files = append(got.Files, txtar.File{Name: f.Path, Data: f.Data})
				}
			}
			slices.SortFunc(got.Files, func(a, b txtar.File) int { return strings.Compare(a.Name, b.Name) })
			expect(t, "testdata/agents/"+name+".txtar", got)
		})
	}
}

func isTestedElsewhere(path string) bool {
	return strings.HasPrefix(path, "scripts/") || strings.HasSuffix(path, "graph.json") ||
		path == "assets/call-table.json" || path == "assets/search-index.json"
}

// expect compares an archive with the one at path, which -update rewrites.
func expect(t *testing.T, path string, got *txtar.Archive) {
	t.Helper()
	if *update {
		write(t, ".", gen.File{Path: path, Data: txtar.Format(got)})
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	compareLines(t, path, string(txtar.Format(got)), string(want))
}
