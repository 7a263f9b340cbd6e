package rehearsal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/atomicfile"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A file is replaced only while it holds what this run found or left there.
type file struct {
	path   string
	asJSON bool
	perm   fs.FileMode
	held   []byte
}

func openFile(path string) (*file, error) {
	if path == "" || path == "-" || os.IsPathSeparator(path[len(path)-1]) {
		return nil, errors.New("name the file to write, such as policy.yaml")
	}
	f := &file{path: path, asJSON: strings.EqualFold(filepath.Ext(path), ".json"), perm: 0o644}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	info, err := os.Stat(path)
	if err == nil {
		f.path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; name another file", err)
	}
	f.perm = info.Mode().Perm()
	if info.Mode().IsRegular() {
		data, unread := tree.ReadFile(path)
		text, _ := tree.Decode(path, data) // what cannot be decoded has no seal
		if info.Size() == 0 || !unread.Has(ir.Error) && isSealed(text) {
			f.held = data
			return f, nil
		}
	}
	return nil, fmt.Errorf("%s is not a rehearsal's file, or has been edited since; name another file, or remove it", path)
}

func (f *file) write(p *policy) error {
	text, err := p.text(f.asJSON)
	if err != nil {
		return err
	}
	found, err := os.ReadFile(f.path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
	case bytes.Equal(found, text):
	case len(found) > 0 && !bytes.Equal(found, f.held):
		return fmt.Errorf("%s has been changed during the rehearsal, and is left as it is; move it away, and the next call writes it again", f.path)
	default:
		err = atomicfile.Write(f.path, text, f.perm)
	}
	if err != nil {
		return fmt.Errorf("the rehearsal's policy cannot be written: %w", err)
	}
	f.held = text
	return nil
}
