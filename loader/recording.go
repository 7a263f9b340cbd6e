package loader

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/tangram-gen/tangram-gen/internal/readlog"
)

// A recordingFS notes the files that are looked for, whether or not they exist, and tells [readlog] what it finds.
type recordingFS struct {
	fs.FS
	folder string
	paths  *[]string
}

func (r recordingFS) Stat(name string) (fs.FileInfo, error) {
	path := filepath.Join(r.folder, name)
	*r.paths = append(*r.paths, path)
	readlog.RealPath(path) // a link may come to lead out of the folder
	info, err := fs.Stat(r.FS, name)
	if errors.Is(err, fs.ErrNotExist) {
		readlog.Absent(path)
	}
	return info, err
}

func (r recordingFS) Open(name string) (fs.File, error) {
	file, err := r.FS.Open(name)
	if err != nil {
		return nil, err
	}
	return &recordingFile{File: file, path: filepath.Join(r.folder, name)}, nil
}

type recordingFile struct {
	fs.File
	path string
	data []byte
}

func (f *recordingFile) Read(p []byte) (int, error) {
	n, err := f.File.Read(p)
	f.data = append(f.data, p[:n]...)
	if errors.Is(err, io.EOF) {
		readlog.Read(f.path, f.data)
	}
	return n, err
}
