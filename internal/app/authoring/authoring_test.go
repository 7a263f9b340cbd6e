package authoring

import (
	"io/fs"
	"maps"
	"testing"

	"github.com/tangram-gen/tangram-gen/examples/todo"
)

func TestTheAppTemplateIsTheExample(t *testing.T) {
	contents := func(fsys fs.FS) map[string]string {
		files := map[string]string{}
		err := fs.WalkDir(fsys, "manifests", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(fsys, path)
			files[path] = string(data)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		return files
	}
	template, err := fs.Sub(skills, AppBuilder+"/template")
	if err != nil {
		t.Fatal(err)
	}
	if !maps.Equal(contents(template), contents(todo.Package)) {
		t.Errorf("the two differ; replace %s/template/manifests with a copy of examples/todo/manifests", AppBuilder)
	}
}
