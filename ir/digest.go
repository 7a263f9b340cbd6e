package ir

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
)

// Digest returns Tangram's package digest of every file under the given
// folders of fsys. A folder that is absent counts as empty.
func Digest(fsys fs.FS, roots ...string) (string, error) {
	var paths []string
	for _, root := range roots {
		err := fs.WalkDir(fsys, root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case path == root && errors.Is(err, fs.ErrNotExist):
			case err != nil:
				return err
			case entry.Type()&fs.ModeSymlink != 0:
				return fmt.Errorf("%s is a symbolic link; replace it with the file itself", path)
			case entry.Type().IsRegular():
				paths = append(paths, path)
			}
			return nil
		})
		if err != nil {
			return "", err
		}
	}
	slices.Sort(paths) // UTF-8 sorts by code point

	sum := sha256.New()
	for _, path := range paths {
		content, err := fs.ReadFile(fsys, path)
		if err != nil {
			return "", err
		}
		writeSized(sum, []byte(path))
		writeSized(sum, content)
	}
	return "sha256:" + hex.EncodeToString(sum.Sum(nil)), nil
}

func writeSized(sum io.Writer, data []byte) {
	_, _ = sum.Write(binary.BigEndian.AppendUint64(nil, uint64(len(data)))) // a hash never fails
	_, _ = sum.Write(data)
}
