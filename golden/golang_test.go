package golden

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/golang"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
)

const modulePath = "example.test/clients"

func TestGoClientsMakeTypedCalls(t *testing.T) {
	var graphs []*ir.Graph
	for _, e := range examples(t) {
		graphs = append(graphs, e.graph)
	}
	answers, _ := load(t, "testdata/answers.yaml", "answers")
	desk, _ := load(t, "testdata/desk.yaml", "desk")
	testGoClients(t, "calls", append(graphs, boundGraph(t), answers, desk))
}

// policies are given at generation, by the graph's name.
var policies = map[string]ir.Policy{
	"bound": {Allow: []string{"Orders.Create", "Orders.Delete"}, Confirmed: []string{"Orders.Create"}},
}

// boundGraph has an action with two bindings.
func boundGraph(t *testing.T) *ir.Graph {
	graph, _ := load(t, "testdata/bound.yaml", "bound")
	get, last := graph.Actions[1], len(graph.Actions)-1
	byNumber := graph.Actions[last].Bindings[0]
	byNumber.ID = ir.BindingID(get.ID, byNumber.OperationID)
	get.Bindings, graph.Actions = append(get.Bindings, byNumber), graph.Actions[:last]
	if err := graph.Check(); err != nil {
		t.Fatal(err)
	}
	return graph
}

func TestGoClientsForGitHubAndStripe(t *testing.T) {
	testenv.NeedAll(t)
	github, _ := load(t, testenv.Document(t, "github"), "github")
	stripe, _ := load(t, testenv.Document(t, "stripe.com.json"), "stripe")
	testGoClients(t, "vendors", []*ir.Graph{github, stripe})
}

func TestGoClientBuildsInAnOlderModule(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, generateGo(t, examples(t)[0].graph, golang.Options{ImportPath: modulePath})...)
	write(t, dir, gen.File{Path: "go.mod", Data: []byte("module " + modulePath + "\n\ngo 1.21\n")})
	execute(t, dir, "go", "vet", "-trimpath", "./...")
}

// testGoClients makes one module of the clients, their READMEs' programs and
// the tests in a folder of testdata, so that each is compiled once. The clients
// share a runtime in the first one's folder, which the tests import as "tangram".
func testGoClients(t *testing.T, tests string, graphs []*ir.Graph) {
	dir := t.TempDir()
	write(t, dir, gen.File{Path: "go.mod", Data: []byte("module " + modulePath + "\n\ngo 1.24\n")})
	shared := graphs[0].Name + "/tangram"
	write(t, filepath.Join(dir, shared), golang.SharedRuntime(modulePath+"/"+shared)...)
	for _, graph := range graphs {
		opts := golang.Options{ImportPath: modulePath + "/" + graph.Name, RuntimeImport: modulePath + "/" + shared, Policy: policies[graph.Name]}
		files := generateGo(t, graph, opts)
		write(t, filepath.Join(dir, graph.Name), append(files, firstCall(t, files))...)
	}
	for _, folder := range []string{tests, "server"} {
		if err := os.CopyFS(filepath.Join(dir, folder), os.DirFS("testdata/"+folder)); err != nil {
			t.Fatal(err)
		}
	}
	if unformatted := execute(t, dir, "gofmt", "-l", "."); unformatted != "" {
		t.Errorf("not gofmt-clean:\n%s", unformatted)
	}
	// With -trimpath, the build cache serves a later run in another folder.
	execute(t, dir, "go", "vet", "-trimpath", "./...")
	if out := execute(t, dir, "go", "test", "-trimpath", "-vet=off", "-count=1", "-v", "./"+tests); !strings.Contains(out, "--- PASS") {
		t.Errorf("no test ran:\n%s", out)
	}
}

func firstCall(t *testing.T, files []gen.File) gen.File {
	t.Helper()
	readme := files[slices.IndexFunc(files, func(f gen.File) bool { return f.Path == "README.md" })]
	_, rest, _ := strings.Cut(string(readme.Data), "```go\n")
	program, _, _ := strings.Cut(rest, "```")
	return gen.File{Path: "firstcall/main.go", Data: []byte(program)}
}

func execute(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off", "GOFLAGS=")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}
