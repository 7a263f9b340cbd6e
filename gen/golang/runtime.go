package golang

import (
	"bytes"
	"io/fs"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/runtime"
)

// RuntimeImport is the import path of the runtime that tangram-gen's own module holds.
const RuntimeImport = "github.com/tangram-gen/tangram-gen/runtime/tangram"

const runtimeFolder = "tangram"

// copyRuntime returns the runtime's sources as they must be at importPath.
func copyRuntime(importPath string) ([]gen.File, error) {
	var files []gen.File
	err := fs.WalkDir(runtime.Go, runtimeFolder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := runtime.Go.ReadFile(path)
		data = bytes.ReplaceAll(data, []byte(`"`+RuntimeImport), []byte(`"`+importPath))
		files = append(files, gen.File{Path: path, Data: append([]byte(generatedLine+"\n\n"), data...)})
		return err
	})
	return files, err
}
