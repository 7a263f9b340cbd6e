// Package authoring holds the skills that teach a coding agent to write Tangram packages.
package authoring

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/tangram-gen/tangram-gen/examples/todo"
)

// The skills' names.
const (
	AppBuilder       = "tangram-app-builder"
	ConnectorBuilder = "tangram-connector-builder"
)

//go:embed tangram-app-builder tangram-connector-builder
var skills embed.FS

// filesOf returns a skill's files by their paths. The app's template is the
// to-do example, and the connector's takes its Pkl project from there.
func filesOf(name string) (map[string][]byte, error) {
	borrowed := map[string]string{AppBuilder: "manifests", ConnectorBuilder: "manifests/PklProject*"}[name]
	if borrowed == "" {
		return nil, fmt.Errorf("there is no skill %q; choose %s or %s", name, AppBuilder, ConnectorBuilder)
	}
	files := map[string][]byte{}
	add := func(fsys fs.FS, root, under string) error {
		return fs.WalkDir(fsys, root, func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files[path.Join(under, file)], err = fs.ReadFile(fsys, file)
			}
			return err
		})
	}
	roots, err := fs.Glob(todo.Package, borrowed)
	for _, root := range roots {
		err = errors.Join(err, add(todo.Package, root, name+"/template"))
	}
	return files, errors.Join(err, add(skills, name, ""))
}

// Install writes a skill into a folder of skills and returns the path of its
// SKILL.md. Without force it writes nothing if a file there differs from ours.
func Install(name, dir string, force bool) (string, error) {
	files, err := filesOf(name)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(dir) // so that no link in a project leads a write elsewhere
	if err != nil {
		return "", err
	}
	defer root.Close()
	names := slices.Sorted(maps.Keys(files))
	for _, file := range names {
		if there, err := root.ReadFile(file); err == nil && !force && !bytes.Equal(there, files[file]) {
			return "", fmt.Errorf("%s is there and differs; add --force to replace it", filepath.Join(dir, file))
		}
	}
	for _, file := range names {
		if err := root.MkdirAll(path.Dir(file), 0o755); err != nil {
			return "", err
		}
		if err := root.WriteFile(file, files[file], 0o644); err != nil {
			return "", err
		}
	}
	return filepath.Join(dir, name, "SKILL.md"), nil
}
