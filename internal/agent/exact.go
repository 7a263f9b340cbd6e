package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
)

// ErrUploadChanged is the fault of a file that is not as [Call.Uploads] has it.
var ErrUploadChanged = errors.New("a file has changed since it was approved")

// exactFiles opens a copy of a file, so that what is sent is what was hashed, whatever becomes of the original.
type exactFiles struct {
	folder fs.FS
	sums   map[string]string
}

func (e exactFiles) Open(name string) (fs.File, error) {
	original, err := e.folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = original.Close() }()
	copied, err := os.CreateTemp("", "tangram-upload")
	if err != nil {
		return nil, err
	}
	file, sum := temporaryFile{copied, os.Remove(copied.Name()) == nil}, sha256.New()
	if _, err = io.Copy(io.MultiWriter(copied, sum), original); err == nil {
		_, err = copied.Seek(0, io.SeekStart)
	}
	if err == nil && hex.EncodeToString(sum.Sum(nil)) != e.sums[name] {
		err = ErrUploadChanged
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// A temporaryFile is removed while it is open where the system allows that, and otherwise when it is closed.
type temporaryFile struct {
	*os.File
	removed bool
}

func (f temporaryFile) Close() error {
	err := f.File.Close()
	if !f.removed {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return err
}
