package inputs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// standardInput is the name of the file that is standard input.
const standardInput = "-"

// Uploads are the files that words name, under the names that the input has for them.
type Uploads struct {
	paths map[string]string
	stdin io.Reader
}

// Over returns the uploads together with the files of folder, which may be nil. Without either it returns nil.
func (u Uploads) Over(folder fs.FS) fs.FS {
	if len(u.paths) == 0 {
		return folder
	}
	return uploadFS{u, folder}
}

type uploadFS struct {
	Uploads
	folder fs.FS
}

func (u uploadFS) Open(name string) (fs.File, error) {
	switch path, named := u.paths[name]; {
	case named && path == standardInput:
		return stream{u.stdin}, nil
	case named:
		return os.Open(path)
	case u.folder == nil:
		return nil, errors.New("name its folder with --files DIR")
	}
	return u.folder.Open(name)
}

// A stream is a file of unknown size.
type stream struct{ io.Reader }

func (stream) Stat() (fs.FileInfo, error) { return nil, errors.ErrUnsupported }
func (stream) Close() error               { return nil }

// upload returns the value that stands for a file, which the call opens.
func (b *builder) upload(path string) (tree.Node, error) {
	path, err := b.locate(path)
	if err != nil {
		return tree.Node{}, err
	}
	base := filepath.Base(path)
	if path == standardInput {
		base = "stdin"
	}
	name := "@" + strconv.Itoa(len(b.uploads.paths)) + "/" + base // a server sees only the last part
	b.uploads.paths[name] = path
	return tree.Node{Kind: tree.Object, Items: []tree.Node{tree.Keyed("file", textNode(name))}}, nil
}

// read returns the bytes of a file that goes into the input itself.
func (b *builder) read(path string) ([]byte, error) {
	path, err := b.locate(path)
	if err != nil {
		return nil, err
	}
	from := b.uploads.stdin
	if path != standardInput {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		from = file
	}
	const limit = 64 << 20
	data, err := io.ReadAll(io.LimitReader(from, limit+1))
	if len(data) > limit {
		return nil, errors.New("the file is over 64 MiB, which is too much for one value")
	}
	return data, err
}

// locate returns the path of a file that can be read.
func (b *builder) locate(path string) (string, error) {
	if path == standardInput {
		if b.stdinTaken {
			return "", errors.New("standard input can be read only once; name a file")
		}
		b.stdinTaken = true
		return path, nil
	}
	path = expandHome(path)
	info, err := os.Stat(path)
	if fault, ok := errtype.As[*fs.PathError](err); ok {
		return "", fmt.Errorf("the file cannot be read (%w); give its path from the current folder", fault.Err)
	} else if err == nil && info.IsDir() {
		return "", errors.New("that is a folder; name a file")
	}
	return path, err
}

// expandHome does for "~/" what a shell does not do after an "@".
func expandHome(path string) string {
	home, err := os.UserHomeDir()
	if err != nil || !strings.HasPrefix(path, "~/") {
		return path
	}
	return home + path[1:]
}

func namesFile(path string) bool {
	info, err := os.Stat(expandHome(path))
	return path == standardInput || err == nil && !info.IsDir()
}

// decodeText returns UTF-8 without a byte-order mark. With such a mark, the data may be UTF-16.
func decodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("the file is not text in UTF-8; convert it, as with iconv")
	}
	return text, nil
}
