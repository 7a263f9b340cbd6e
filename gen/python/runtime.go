package python

import (
	"io/fs"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/runtime"
)

const (
	installedRuntime = "tangram_runtime"
	copiedRuntime    = "_tangram"
	// runtimeInterface must be the runtime's sdk.INTERFACE, or a client refuses to be imported.
	runtimeInterface = "2"
)

// copyRuntime returns the runtime's sources, which import one another relatively.
func copyRuntime() ([]gen.File, error) {
	const root = "python/" + installedRuntime
	var files []gen.File
	for _, sources := range []fs.FS{runtime.PythonCore, runtime.PythonSDK} {
		err := fs.WalkDir(sources, root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(sources, path)
			files = append(files, gen.File{Path: copiedRuntime + strings.TrimPrefix(path, root), Data: append([]byte(header), data...)})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
