// Package authoring holds the skills that teach a coding agent to write Tangram packages.
package authoring

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// The skills' names.
const (
	AppBuilder       = "tangram-app-builder"
	ConnectorBuilder = "tangram-connector-builder"
)

// The app builder's template is a copy of examples/todo/manifests, and a test keeps it so.
//
//go:embed tangram-app-builder tangram-connector-builder
var skills embed.FS

// filesOf returns a skill's files by their paths. The connector's template takes its Pkl project from the app's.
func filesOf(name string) (map[string][]byte, error) {
	if name != AppBuilder && name != ConnectorBuilder {
		return nil, fmt.Errorf("there is no skill %q; choose %s or %s", name, AppBuilder, ConnectorBuilder)
	}
	files := map[string][]byte{}
	return files, fs.WalkDir(skills, ".", func(file string, entry fs.DirEntry, err error) error {
		skill, rest, _ := strings.Cut(file, "/")
		if err == nil && !entry.IsDir() && (skill == name || strings.HasPrefix(entry.Name(), "PklProject")) {
			files[path.Join(name, rest)], err = skills.ReadFile(file)
		}
		return err
	})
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
