package readlog

import (
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"io/fs"
	"os"
)

// FS returns the files under root, and notes what is found there. Its facts
// are checked through a root too, since a link may come to lead out of it.
func FS(root *os.Root) fs.FS {
	if current.Load() == nil {
		return root.FS()
	}
	add(Fact{Root: root.Name(), Path: ".", Found: irregular})
	return rootFS{root}
}

type rootFS struct{ root *os.Root }

func (r rootFS) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(r.root.FS(), name)
	if errors.Is(err, fs.ErrNotExist) {
		add(Fact{Root: r.root.Name(), Path: name, Found: absent})
	} else if err != nil || !info.Mode().IsRegular() {
		Unrepeatable()
	}
	return info, err
}

func (r rootFS) Open(name string) (fs.File, error) {
	file, err := r.root.FS().Open(name)
	if err != nil {
		Unrepeatable()
		return nil, err
	}
	return &hashedFile{File: file, fact: Fact{Root: r.root.Name(), Path: name}, hash: sha256.New()}, nil
}

// A hashedFile notes its content once it is read to the end.
type hashedFile struct {
	fs.File
	fact Fact
	hash hash.Hash
	size int
}

func (f *hashedFile) Read(p []byte) (int, error) {
	n, err := f.File.Read(p)
	f.hash.Write(p[:n])
	f.size += n
	if errors.Is(err, io.EOF) {
		f.fact.Found = spell(f.hash.Sum(nil))
		addLater(func() Fact { return f.fact }, f.size)
	}
	return n, err
}

func lookIn(folder, name string) string {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return unreachable
	}
	defer func() { _ = root.Close() }() // only read from
	return look(name, root.Stat, root.Open)
}
