package skill

import (
	"embed"
	"io/fs"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/python"
	"github.com/tangram-gen/tangram-gen/ir"
)

//go:embed scripts/*.py scripts/tangram_skill/*.py
var runner embed.FS

// runnerFiles returns the entry script, its commands and what the table needs of the Python runtime.
func runnerFiles(table *ir.Table) ([]gen.File, error) {
	files, err := python.StandaloneRuntime(table)
	if err != nil {
		return nil, err
	}
	for i := range files {
		files[i].Path = "scripts/" + files[i].Path
	}
	err = fs.WalkDir(runner, "scripts", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := runner.ReadFile(path)
		files = append(files, gen.File{Path: path, Data: python.RenameImports(data)})
		return err
	})
	return files, err
}
