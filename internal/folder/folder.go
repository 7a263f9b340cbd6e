// Package folder confines the files that calls upload and download to one
// folder, which the operator names. Neither a name nor a link leads out of it.
package folder

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Folder is safe for concurrent use.
type Folder struct {
	root *os.Root
}

// Open opens a folder that exists.
func Open(dir string) (*Folder, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return &Folder{root}, nil
}

// Close releases the folder.
func (f *Folder) Close() { _ = f.root.Close() } // nothing is written through it

// Uploads lets a call's input name one of the folder's files as {"file": name}.
func (f *Folder) Uploads() tangram.Option { return tangram.WithFiles(f.FS()) }

// FS returns the files of the folder.
func (f *Folder) FS() fs.FS { return f.root.FS() }

// A NameError says that no new file can have a name. Nothing has been asked for yet.
type NameError struct {
	Name, Reason string
}

func (e *NameError) Error() string { return fmt.Sprintf("%s %s", e.Name, e.Reason) }

// Save makes a new file of what write writes. The file appears only once it is
// whole, and never replaces another. Unless the name will do, write is not called.
func (f *Folder) Save(name string, write func(io.Writer) error) error {
	name = filepath.FromSlash(name)
	file, partial, err := f.begin(name)
	if err != nil {
		return err
	}
	defer func() { _ = f.root.Remove(partial) }()
	err = write(file)
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return err
	}
	if err := f.root.Link(partial, name); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	return f.root.Rename(partial, name) // the file system has no links
}

func (f *Folder) begin(name string) (file *os.File, partial string, err error) {
	if !filepath.IsLocal(name) {
		return nil, "", &NameError{name, "is not inside the folder; give a relative path without .."}
	}
	if _, err = f.root.Lstat(name); err == nil {
		return nil, "", &NameError{name, "exists; remove it or choose another name"}
	}
	partial = filepath.Join(filepath.Dir(name), ".partial-"+rand.Text())
	if errors.Is(err, fs.ErrNotExist) {
		err = f.root.MkdirAll(filepath.Dir(name), 0o755)
	}
	if err == nil {
		file, err = f.root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	}
	if err != nil {
		return nil, "", &NameError{name, "cannot be made in the folder: " + err.Error()}
	}
	return file, partial, nil
}
