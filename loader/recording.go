package loader

import (
	"io/fs"
	"path/filepath"
)

// A recordingFS notes the files that are looked for, whether or not they exist.
type recordingFS struct {
	fs.FS
	folder string
	paths  *[]string
}

func (r recordingFS) Stat(name string) (fs.FileInfo, error) {
	*r.paths = append(*r.paths, filepath.Join(r.folder, name))
	return fs.Stat(r.FS, name)
}
