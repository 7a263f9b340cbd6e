package cli

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func TestBuildReplacesOnlyWhatItWrites(t *testing.T) {
	doc := libraryDocument(t)
	t.Chdir(t.TempDir())
	for _, format := range []string{"2", "2", "table", "table", "2"} {
		mustExecute(t, "build", doc, "--format", format, "--output", "out.json")
	}
	for name, text := range map[string]string{"notes.txt": "Call the library.\n", "book.json": `{"type":"object"}`, "list.json": `{"actions":[]}`} {
		putFile(t, name, text)
		if o := execute(t, "", "build", doc, "--output", name); o.status != 2 || !strings.Contains(o.Error.Message, "choose another --output") || textOf(t, name) != text {
			t.Errorf("%s: exit %d, %s", name, o.status, o.stdout)
		}
	}
}

func TestATargetThatLeavesTheConfigurationIsReportedAndRemoved(t *testing.T) {
	doc := textOf(t, libraryDocument(t))
	t.Chdir(t.TempDir())
	putFile(t, "api.yaml", doc)
	const kept = "sources:\n  library:\n    source: api.yaml\n    mcp: tools\n"
	putFile(t, "tangram-gen.yaml", kept+"    skill: skills/library\n  second:\n    source: api.yaml\n    mcp: more\n")
	mustExecute(t, "generate")
	putFile(t, "more/mine.txt", "mine")
	mustExecute(t, "generate", "--check")
	mustExecute(t, "generate", "--check", "--config", "tangram-gen.yaml", "second")

	putFile(t, "tangram-gen.yaml", kept)
	o := execute(t, "", "generate", "--check", "--verbose")
	for _, want := range []string{"SKILL.md: error: left over", "tools.json: error: left over", "tangram-gen.targets: error: stale"} {
		if o.status != 1 || !strings.Contains(o.stderr, want) {
			t.Errorf("exit %d, without %q:\n%s", o.status, want, o.stderr)
		}
	}

	manual := textOf(t, "skills/library/SKILL.md")
	putFile(t, "skills/library/SKILL.md", manual+"My own advice.\n")
	if o := execute(t, "", "generate"); o.status == 0 || !strings.Contains(textOf(t, "skills/library/SKILL.md"), "My own advice") {
		t.Errorf("an edited file did not stop the removal: %s", o.stdout)
	}
	putFile(t, "skills/library/SKILL.md", manual)
	mustExecute(t, "generate")
	mustExecute(t, "generate", "--check")
	if left, _ := os.ReadDir("more"); len(left) != 1 || left[0].Name() != "mine.txt" {
		t.Errorf("left in the folder: %v", left)
	}
	if _, err := os.Stat("skills/library"); err == nil {
		t.Error("the skill's folder is still there")
	}
}

func TestAConnectorsFormat1GraphCallsTheVendorsPath(t *testing.T) {
	testenv.NotQuick(t, "it runs Pkl")
	t.Setenv("PATH", filepath.Dir(testenv.Pkl(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(t), "examples", "connector"))); err != nil {
		t.Fatal(err)
	}
	graph := filepath.Join(dir, "graph.json")
	mustExecute(t, "build", dir, "--format", "1", "--output", graph)
	putFile(t, graph, strings.ReplaceAll(textOf(t, graph), `"required": true`, `"required": false`)) // or it would be blocked
	url, _ := countingServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/books" {
			http.NotFound(w, r)
		}
	}))
	mustExecute(t, "call", graph, "Book.Search", "--backend", url, "--input-json", "{}")
}
