// Package atomicfile writes a file whole or not at all, so that neither a reader nor a crash meets part of one.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path. Folders that it makes are private if the file is.
func Write(path string, data []byte, perm fs.FileMode) error {
	return Fill(path, perm, writing(data))
}

// Fill is like [Write], with what fill writes. If that fails, the file stays as it was.
func Fill(path string, perm fs.FileMode, fill func(io.Writer) error) error {
	return stage(path, perm, fill, os.Rename)
}

// Create is like [Write], but fails with [fs.ErrExist] if there is a file, however newly made.
func Create(path string, data []byte, perm fs.FileMode) error {
	return stage(path, perm, writing(data), os.Link)
}

func writing(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

func stage(path string, perm fs.FileMode, fill func(io.Writer) error, place func(from, to string) error) error {
	const executable = 0o111
	dir, dirPerm := filepath.Dir(path), fs.FileMode(0o755)
	if perm&0o077 == 0 {
		dirPerm = 0o700
	}
	if err := os.MkdirAll(dir, dirPerm); err != nil {
		return err
	}
	staged, err := os.OpenFile(filepath.Join(dir, ".staged-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm&^executable)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(staged.Name()) }() // gone after a rename
	if err = fill(staged); err == nil && perm&executable != 0 {
		err = staged.Chmod(perm) // only now that fill has vouched for it
	}
	if err == nil {
		err = staged.Sync()
	}
	if err = errors.Join(err, staged.Close()); err != nil {
		return err
	}
	return place(staged.Name(), path)
}
