package golden

import (
	"bytes"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/tangram-gen/tangram-gen/examples/library/server"
	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/python"
	"github.com/tangram-gen/tangram-gen/gen/reference"
	"github.com/tangram-gen/tangram-gen/internal/tools/faultserver"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
)

// generatePython also checks that a second run gives the same bytes.
func generatePython(t *testing.T, graph *ir.Graph, opts python.Options) []gen.File {
	t.Helper()
	files, err := python.Generate(graph, opts)
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := python.Generate(graph, opts); !reflect.DeepEqual(files, again) {
		t.Errorf("%s: two runs differ", graph.Name)
	}
	return files
}

func TestExpectedPython(t *testing.T) {
	for _, e := range examples(t) {
		got := &txtar.Archive{Comment: []byte("The Python client of ../" + e.name + ".txtar, without the runtime and the call table.\n\n")}
		for _, f := range generatePython(t, e.graph, python.Options{}) {
			if f.Path != reference.FileName && !strings.Contains(f.Path, "/_tangram/") && !strings.Contains(f.Path, "/_table") {
				got.Files = append(got.Files, txtar.File{Name: f.Path, Data: f.Data})
			}
		}
		path := "testdata/python/" + e.name + ".txtar"
		if *update {
			write(t, ".", gen.File{Path: path, Data: txtar.Format(got)})
		} else if want, err := os.ReadFile(path); err != nil {
			t.Error(err)
		} else {
			compareLines(t, path, string(txtar.Format(got)), string(want))
		}
	}
}

// runPython runs the pinned Python. Other tools share its packages, so pytest loads no plug-in.
func runPython(t *testing.T, dir string, args ...string) string {
	t.Helper()
	return execute(t, dir, "env", slices.Concat([]string{"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", pinnedPython(t)}, args)...)
}

func pinnedPython(t *testing.T) string {
	t.Helper()
	return filepath.Join(filepath.Dir(testenv.Tool(t, "mypy")), "python")
}

func copyPythonTests(t *testing.T, dir string, folders ...string) {
	t.Helper()
	for _, folder := range folders {
		if err := os.CopyFS(dir, os.DirFS("testdata/python/"+folder)); err != nil {
			t.Fatal(err)
		}
	}
}

func pythonBlocks(markdown []byte) []byte {
	var program []byte
	for _, match := range regexp.MustCompile("(?s)```python\n(.*?)```").FindAllSubmatch(markdown, -1) {
		program = append(program, match[1]...)
	}
	return program
}

func TestPythonClients(t *testing.T) {
	t.Setenv("MYPY_CACHE_DIR", t.TempDir()) // so that the libraries are read once
	t.Run("small", testSmallPythonClients)
	t.Run("GitHub and Stripe", testVendorsPythonClients)
}

// testSmallPythonClients puts the small clients in one project, so that each tool runs once. Shop has
// its own runtime; the others import the installed one, and those in app are bare source in a package.
func testSmallPythonClients(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "tangram_runtime"), os.DirFS("../runtime/python/tangram_runtime")); err != nil {
		t.Fatal(err)
	}
	var generated []string
	for _, e := range examples(t) {
		for _, f := range generatePython(t, e.graph, python.Options{ImportRuntime: e.name != "shop"}) {
			if f.Path == "README.md" {
				f.Path, f.Data = "readme_"+e.name+".py", pythonBlocks(f.Data)
			}
			write(t, dir, f)
		}
		generated = append(generated, e.name)
		if e.name == "feed" {
			write(t, dir, gen.File{Path: "table.json", Data: e.graph.Table(ir.Policy{}).JSON()})
		}
	}
	for _, name := range []string{"clinic", "hostile", "ledger"} {
		graph, _ := load(t, "testdata/python/"+name+".yaml", name)
		write(t, filepath.Join(dir, "app", name), generatePython(t, graph, python.Options{Bare: true, ImportRuntime: true})...)
	}
	manual, err := os.ReadFile("../docs/guides/python.md")
	if err != nil {
		t.Fatal(err)
	}
	onShop, onFeed, _ := bytes.Cut(manual, []byte("\n## Retries\n"))
	write(t, dir, gen.File{Path: "app/__init__.py"},
		gen.File{Path: "manual.py", Data: pythonBlocks(onShop)}, gen.File{Path: "manual_feed.py", Data: pythonBlocks(onFeed)})
	copyPythonTests(t, dir, "server", "calls", "wrong")

	runPython(t, dir, slices.Concat([]string{"-m", "ruff", "check", "--no-cache", "app"}, generated)...)
	runPython(t, dir, "-m", "pytest", "-q", "-W", "error")
	checked := slices.Concat(generated, []string{"app", "manual.py", "manual_feed.py", "readme_shop.py", "readme_shapes.py", "readme_awkward.py", "wrong.py"})
	expectWrongCalls(t, dir, `(?m)^(\S+):(\d+): error`, slices.Concat([]string{"-m", "mypy", "--strict"}, checked)...)
	expectWrongCalls(t, dir, `(?m)([^/\s]+):(\d+):\d+ - error`, slices.Concat([]string{"-m", "pyright", "--pythonpath", pinnedPython(t)}, checked)...)
}

// expectWrongCalls demands that a checker reports the lines that wrong.py marks, and nothing else.
func expectWrongCalls(t *testing.T, dir, report string, args ...string) {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(dir, "wrong.py"))
	if err != nil {
		t.Fatal(err)
	}
	var got, want []string
	for i, line := range strings.Split(string(source), "\n") {
		if strings.Contains(line, "# wrong") {
			want = append(want, "wrong.py:"+strconv.Itoa(i+1))
		}
	}
	cmd := exec.CommandContext(t.Context(), pinnedPython(t), args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "PYRIGHT_PYTHON_IGNORE_WARNINGS=1") // or it asks PyPI for its latest version
	out, _ := cmd.CombinedOutput()                                                   // it must fail
	for _, match := range regexp.MustCompile(report).FindAllStringSubmatch(string(out), -1) {
		got = append(got, match[1]+":"+match[2])
	}
	got = slices.Compact(got)
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("%s reported %v, want %v:\n%s", args[1], got, want, out)
	}
}

func testVendorsPythonClients(t *testing.T) {
	dir, project := t.TempDir(), t.TempDir()
	for name, document := range map[string]string{"github": "github", "stripe": "stripe.com.json"} {
		graph, _ := load(t, testenv.Document(t, document), name)
		write(t, filepath.Join(dir, name), generatePython(t, graph, python.Options{})...)
		runPython(t, dir, "-m", "ruff", "check", "--no-cache", name)
		runPython(t, dir, "-m", "pip", "wheel", "-q", "--no-index", "--no-deps", "--no-build-isolation", "./"+name)
		runPython(t, dir, "-m", "pip", "install", "-q", "--no-index", "--no-deps", "--no-compile", "--target", project, name+"-0.1.0-py3-none-any.whl")
	}
	copyPythonTests(t, project, "server", "vendors")
	runPython(t, project, "-m", "pytest", "-q", "-W", "error", "test_vendors.py")
	runPython(t, project, "-m", "mypy", "--strict", "-p", "github", "-p", "stripe", "-m", "typed_calls")
}

func TestPythonExample(t *testing.T) {
	service, dir := httptest.NewServer(server.New()), t.TempDir()
	defer service.Close()
	graph, _ := load(t, "../examples/library/openapi.yaml", "")
	write(t, filepath.Join(dir, "library"), generatePython(t, graph, python.Options{Bare: true})...)
	program, err := os.ReadFile("../examples/python/borrow.py")
	if err != nil {
		t.Fatal(err)
	}
	write(t, dir, gen.File{Path: "borrow.py", Data: program})
	got := execute(t, dir, "env", "TANGRAM_LIBRARY_TOKEN="+server.Card, pinnedPython(t), "borrow.py", service.URL)
	if want := "found: Moby-Dick on_shelf\nrefused: policy_denied\nborrowed: Moby-Dick on_loan\n"; got != want {
		t.Errorf("printed\n%s\nwant\n%s", got, want)
	}
}

func TestPythonSurvivesFaults(t *testing.T) {
	for _, client := range []string{"sync", "async", "stdlib"} {
		t.Run(client, func(t *testing.T) {
			faultserver.Run(t, exec.CommandContext(t.Context(), pinnedPython(t), "../runtime/python/tests/fault_driver.py", client))
		})
	}
}

func TestPythonWalksGiveEveryItemOrFail(t *testing.T) {
	faultserver.RunWalks(t, exec.CommandContext(t.Context(), pinnedPython(t), "../runtime/python/tests/fault_driver.py", "stdlib"))
}
