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
		files = append(files, gen.File{Path: path, Data: append(header(data), data...)})
		return err
	})
	return files, err
}

// header gives a source its language version through a build line, so that it
// also compiles in a module whose go.mod names an older one.
func header(source []byte) []byte {
	if bytes.HasPrefix(source, []byte("//go:build")) {
		return []byte(generatedLine + "\n\n")
	}
	return []byte(generatedLine + "\n\n//go:build go" + goVersion + "\n\n")
}
