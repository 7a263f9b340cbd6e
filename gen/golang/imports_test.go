package golang

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/imports"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/loader"
)

// requireUnchangedByGoimports writes a module's files, since goimports reads a file's neighbours and what it imports.
func requireUnchangedByGoimports(t *testing.T, module string, files []gen.File) {
	dir := t.TempDir()
	for _, f := range append(files, gen.File{Path: "go.mod", Data: []byte("module " + module + "\n\ngo 1.24\n")}) {
		path := filepath.Join(dir, f.Path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, f.Data, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)
	for _, f := range files {
		if !strings.HasSuffix(f.Path, ".go") {
			continue
		}
		fixed, err := imports.Process(filepath.Join(dir, f.Path), f.Data, nil)
		if err != nil || !bytes.Equal(fixed, f.Data) {
			t.Errorf("goimports would change %s (%v) to:\n%.1000s", f.Path, err, fixed)
		}
	}
}

func TestGoimportsChangesNothing(t *testing.T) {
	graph := loadText(t, strings.Replace(shop, "note: {type: string}",
		"paid: {type: string, format: date-time}, days: {type: array, items: {type: string, format: date}}, fee: {type: number, format: money}", 1))
	for _, module := range []string{"example.test/app", "app"} {
		t.Run(module, func(t *testing.T) {
			own := OwnTypes{Formats: map[string]OwnType{"date": {module + "/time", "Date"}, "money": {"math/big", "Rat"}}}
			files := []gen.File{{Path: "time/time.go", Data: []byte("package time\n\ntype Date string\n")}}
			add := func(folder string, generated []gen.File, err error) {
				if err != nil {
					t.Fatal(err)
				}
				for _, f := range generated {
					files = append(files, gen.File{Path: folder + "/" + f.Path, Data: f.Data})
				}
			}
			copied, err := Generate(graph, Options{ImportPath: module + "/shop"})
			add("shop", copied, err)
			shared, err := Generate(graph, Options{ImportPath: module + "/other", RuntimeImport: module + "/common", OwnTypes: own})
			add("other", shared, err)
			add("common", SharedRuntime(module+"/common"), nil)
			requireUnchangedByGoimports(t, module, files)
		})
	}
}

func TestGoimportsChangesNothingInGitHubsClient(t *testing.T) {
	testenv.NeedAll(t)
	graph, findings := loader.Load(t.Context(), testenv.Document(t, "github"), loader.Options{})
	if graph == nil {
		t.Fatal(findings)
	}
	files, err := Generate(graph, Options{ImportPath: "example.test/github"})
	if err != nil {
		t.Fatal(err)
	}
	requireUnchangedByGoimports(t, "example.test/github", files)
}
