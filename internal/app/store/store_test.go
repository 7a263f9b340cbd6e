package store_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/tangram-gen/tangram-gen/internal/app/store"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/manifest"
)

func install(t *testing.T, text string) *store.Entry {
	t.Helper()
	file := &fstest.MapFile{Data: []byte(text)}
	files := fstest.MapFS{"manifests/app.pkl": file, "README.md": file, "seed.db": file}
	pkg := &manifest.Package{Graph: &ir.Graph{Package: ir.Package{ID: "com.example/notes"}}, Files: files}
	e, err := store.Install(t.Context(), pkg, "notes", true)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestWhatABackendWritesInItsFolderIsData(t *testing.T) {
	home := t.TempDir()
	t.Setenv("TANGRAM_HOME", home)
	e := install(t, "first")
	var want []string
	for _, name := range []string{"seed.db", "uploads/a.txt", ".preview/schedules.json"} {
		want = append(want, filepath.Join(e.Root, name))
		write(t, filepath.Join(e.Root, name), "mine")
	}
	write(t, filepath.Join(e.Root, "manifests/app.pkl"), "edited")
	install(t, "second")

	// As an installation leaves the store if it is killed between its two renames.
	replacedDir := filepath.Join(home, ".installing", "replaced")
	write(t, filepath.Join(replacedDir, "..", "new", "README.md"), "unfinished")
	if err := os.Mkdir(replacedDir, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(e.Root, filepath.Join(replacedDir, filepath.Base(e.Root))); err != nil {
		t.Fatal(err)
	}
	e = install(t, "third")

	for name, text := range map[string]string{"seed.db": "mine", "uploads/a.txt": "mine", "README.md": "third", "manifests/app.pkl": "third"} {
		if got, err := os.ReadFile(filepath.Join(e.Root, name)); string(got) != text {
			t.Errorf("%s holds %q, want %q: %v", name, got, text, err)
		}
	}
	var listed []string
	for _, d := range e.Data() {
		listed = append(listed, d.Path)
	}
	if !slices.Equal(listed, want) {
		t.Errorf("uninstalling would list %q, want %q", listed, want)
	}
}
