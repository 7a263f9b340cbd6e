package golang

import (
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
)

// SharedRuntime returns a copy of the runtime for the folder with the given
// import path, which several clients can then have as their RuntimeImport.
func SharedRuntime(importPath string) ([]gen.File, error) {
	files, err := copyRuntime(importPath)
	for i := range files {
		files[i].Path = strings.TrimPrefix(files[i].Path, runtimeFolder+"/")
	}
	return files, err
}
