package agent

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Folder holds the files that calls upload and save. Neither a name nor a link
// leads out of it. It is safe for concurrent use.
type Folder struct {
	root *os.Root
}

// OpenFolder opens a folder that exists.
func OpenFolder(dir string) (*Folder, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return &Folder{root}, nil
}

// Close releases the folder.
func (f *Folder) Close() { _ = f.root.Close() } // nothing is written through it

// FS returns the files of the folder.
func (f *Folder) FS() fs.FS { return f.root.FS() }

// save makes a new file of what write writes. The file appears only once it is
// whole, and never replaces another. For a name that cannot be used, write is not called.
func (f *Folder) save(name string, write func(*os.File) error) error {
	name = filepath.FromSlash(name)
	file, partial, err := f.begin(name)
	if err != nil {
		return Errorf(tangram.CodeInvalidArguments, "not sent: the file %s %v", name, err)
	}
	defer func() { _ = f.root.Remove(partial) }()
	if err := cmp.Or(write(file), file.Close()); err != nil {
		return err
	}
	if err := f.root.Link(partial, name); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	return f.root.Rename(partial, name) // the file system has no links
}

func (f *Folder) begin(name string) (file *os.File, partial string, err error) {
	if !filepath.IsLocal(name) {
		return nil, "", errors.New("is not inside the folder; give a relative path with no .. in it")
	}
	if _, err = f.root.Lstat(name); err == nil {
		return nil, "", errors.New("exists; remove it or choose another name")
	}
	partial = filepath.Join(filepath.Dir(name), ".partial-"+rand.Text())
	if errors.Is(err, fs.ErrNotExist) {
		err = f.root.MkdirAll(filepath.Dir(name), 0o755)
	}
	if err == nil {
		file, err = f.root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	}
	if err != nil {
		return nil, "", fmt.Errorf("cannot be made in the folder: %w", err)
	}
	return file, partial, nil
}
