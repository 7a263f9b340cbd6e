package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// recipe returns a section of CONTRIBUTING.md, and a copy of some folders of the module with the section's files saved in it.
func recipe(t *testing.T, title string, folders ...string) (text, dir string) {
	testenv.NotQuick(t, "it compiles a copy of the module")
	_, text, _ = strings.Cut(pages(t)["../CONTRIBUTING.md"], "\n## "+title+"\n")
	text, _, _ = strings.Cut(text, "\n## ")
	dir = t.TempDir()
	for _, folder := range folders {
		if err := os.CopyFS(filepath.Join(dir, folder), os.DirFS(filepath.Join("..", folder))); err != nil {
			t.Fatal(err)
		}
	}
	save(t, dir, "go.mod", read(t, "../go.mod"))
	save(t, dir, "go.sum", read(t, "../go.sum"))
	runPage(t, dir, nil, text)
	return text, dir
}

func TestTheSignerRecipe(t *testing.T) {
	text, dir := recipe(t, "Add a signer", "runtime")
	if err := os.Symlink(filepath.Join(testenv.Root(t), ".tools"), filepath.Join(dir, ".tools")); err != nil {
		t.Fatal(err)
	}
	_, commands, _ := strings.Cut(text, "```sh\n")
	commands, _, _ = strings.Cut(commands, "```")
	if strings.Count(commands, "\n") != 3 {
		t.Fatalf("want a command for each runtime, got %q", commands)
	}
	env := []string{"PATH=" + filepath.Dir(testenv.Tool(t, "node")) + string(os.PathListSeparator) + os.Getenv("PATH")}
	for command := range strings.Lines(commands) {
		if printed := testenv.Run(t, dir, env, "bash", "-c", command); !regexp.MustCompile(`it.signs`).MatchString(printed) {
			t.Errorf("%sdid not run the vector:\n%s", command, printed)
		}
	}
}

func TestTheBackEndRecipe(t *testing.T) {
	_, dir := recipe(t, "Add a back end", "cmd", "gen", "internal", "ir", "loader", "runtime")
	const list = "internal/project/targets/targets.go"
	save(t, dir, list, strings.NewReplacer(
		"import (\n", "import (\n\"github.com/tangram-gen/tangram-gen/gen/routes\"\n",
		"[]gen.Target{\n", "[]gen.Target{\nroutes.Target{},\n",
	).Replace(read(t, "../"+list)))
	source := filepath.Join(testenv.Root(t), "examples/library/openapi.yaml")
	testenv.Run(t, dir, nil, "go", "run", "-trimpath", "./cmd/tangram-gen", "generate", source, "--routes", "out")
	if routes := read(t, filepath.Join(dir, "out/routes.txt")); !strings.Contains(routes, "POST /books/{id}/borrow\n") {
		t.Errorf("it wrote %q", routes)
	}
}

func TestThePagingRecipeQuotesThePager(t *testing.T) {
	_, text, _ := strings.Cut(pages(t)["../CONTRIBUTING.md"], "\n## Add a paging kind\n")
	quoted := regexp.MustCompile("(?s)```ts\n(.+?)```").FindStringSubmatch(text)
	if quoted == nil || !strings.Contains(read(t, "../runtime/typescript/src/pager/lastid.ts"), quoted[1]) {
		t.Errorf("pager/lastid.ts does not have %q", quoted)
	}
}
