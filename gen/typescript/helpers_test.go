package typescript_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/typescript"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

const (
	exampleDir = "../../examples/typescript"
	shopAPI    = exampleDir + "/openapi.yaml"
	awkwardAPI = "testdata/awkward.yaml"
)

func load(t *testing.T, document, name string) *ir.Graph {
	t.Helper()
	graph, findings := loader.Load(t.Context(), document, loader.Options{Name: name})
	if graph == nil {
		t.Fatalf("loading %s: %v", document, findings)
	}
	return graph
}

func generate(t *testing.T, document string, opts typescript.Options) []gen.File {
	t.Helper()
	files, err := typescript.Generate(load(t, document, opts.Name), opts)
	must(t, err)
	return files
}

func generateInto(t *testing.T, dir, document string, opts typescript.Options) {
	t.Helper()
	for _, f := range generate(t, document, opts) {
		save(t, filepath.Join(dir, f.Path), string(f.Data))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func save(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

// run runs a tool in dir, with the pinned compiler on PATH, and returns what it printed.
func run(t *testing.T, dir, tool string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, tool), args...)
	path := filepath.Dir(testenv.Tool(t, "tsc")) + string(filepath.ListSeparator) + os.Getenv("PATH")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "PATH="+path, "npm_config_update_notifier=false")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// install packs each package and installs the tarballs into project, with no network.
func install(t *testing.T, project string, packages ...string) {
	t.Helper()
	save(t, filepath.Join(project, "package.json"), `{"private": true, "type": "module"}`)
	run(t, project, "npm", append([]string{"pack", "--silent", "--foreground-scripts"}, packages...)...)
	tarballs, _ := filepath.Glob(filepath.Join(project, "*.tgz"))
	run(t, project, "npm", append([]string{"install", "--offline", "--no-audit", "--cache", t.TempDir()}, tarballs...)...)
}

// checkOutput runs a compiled program, whose source ends in a comment with what it prints.
func checkOutput(t *testing.T, dir, name string) {
	t.Helper()
	_, want, _ := strings.Cut(read(t, filepath.Join(dir, name+".ts")), "// Output:\n")
	want = strings.ReplaceAll("\n"+want, "\n// ", "\n")[1:]
	if got := run(t, dir, "node", "dist/"+name+".js"); got != want || want == "" {
		t.Errorf("%s printed:\n%s\nwant:\n%s", name, got, want)
	}
}

// codeBlocks returns the TypeScript in a Markdown file.
func codeBlocks(t *testing.T, path string) []string {
	t.Helper()
	blocks := strings.Split(read(t, path), "```ts\n")[1:]
	if len(blocks) == 0 {
		t.Fatalf("%s has no TypeScript", path)
	}
	for i := range blocks {
		blocks[i], _, _ = strings.Cut(blocks[i], "```")
	}
	return blocks
}
