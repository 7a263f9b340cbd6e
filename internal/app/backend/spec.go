package backend

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const pythonRuntime = "python-3.12"

// A Spec is what a package's pyproject.toml says of its backend.
type Spec struct {
	root         string // the package
	sources      string
	entry        string // a module's name
	dependencies []string
}

// ReadSpec reads the declaration of the package at root.
func ReadSpec(root string) (*Spec, error) {
	dir := filepath.Join(root, "manifests", "deployment", "source", "backend")
	path := filepath.Join(dir, "pyproject.toml")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the package has no backend to run: add %s, or call a running one with --backend URL", path)
	} else if err != nil {
		return nil, err
	}
	var file struct {
		Project struct{ Dependencies []string }
		Tool    struct {
			Tangram struct {
				Backend struct{ Entry, Runtime string }
			}
		}
	}
	if err := toml.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &file); err != nil {
		if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := fault.Position()
			path += fmt.Sprintf(":%d:%d", line, column)
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	declared := file.Tool.Tangram.Backend
	entry := strings.NewReplacer("/", ".", `\`, ".").Replace(strings.TrimSuffix(strings.TrimSpace(declared.Entry), ".py"))
	s := &Spec{root: root, sources: filepath.Join(dir, "src"), entry: entry, dependencies: file.Project.Dependencies}
	switch {
	case entry == "":
		return nil, fmt.Errorf(`%s: add [tool.tangram.backend] with entry = "main", the module under src/ that defines app`, path)
	case declared.Runtime != "" && declared.Runtime != pythonRuntime:
		return nil, fmt.Errorf("%s: the runtime %q is unknown; use %q", path, declared.Runtime, pythonRuntime)
	case !s.hasEntry():
		return nil, fmt.Errorf("%s: src/ has no module %q; add it, or correct entry", path, entry)
	case slices.ContainsFunc(s.dependencies, func(d string) bool { return strings.HasPrefix(d, "-") }):
		return nil, fmt.Errorf("%s: a dependency is an installer's option; list only requirements, such as \"httpx>=0.28\"", path)
	}
	return s, nil
}

func (s *Spec) hasEntry() bool {
	module := strings.ReplaceAll(s.entry, ".", "/")
	return slices.ContainsFunc([]string{module + ".py", module + "/__init__.py"}, func(file string) bool {
		_, err := fs.Stat(os.DirFS(s.sources), file)
		return err == nil
	})
}
