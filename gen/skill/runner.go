package skill

import (
	"embed"
	"errors"
	"io/fs"
	"path"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/runtime"
)

//go:embed scripts/*.py scripts/tangram_skill/*.py
var runner embed.FS

// runnerFiles returns the entry script, its commands and the Python runtime's core.
func runnerFiles() ([]gen.File, error) {
	var files []gen.File
	add := func(sources fs.FS, from, to string) error {
		names, err := fs.Glob(sources, from+"/*.py")
		for _, name := range names {
			data, readErr := fs.ReadFile(sources, name)
			files = append(files, gen.File{Path: path.Join(to, path.Base(name)), Data: data})
			err = errors.Join(err, readErr)
		}
		return err
	}
	err := errors.Join(
		add(runner, "scripts", "scripts"),
		add(runner, "scripts/tangram_skill", "scripts/tangram_skill"),
		add(runtime.PythonCore, "python/tangram_runtime", "scripts/tangram_runtime"),
	)
	return files, err
}
