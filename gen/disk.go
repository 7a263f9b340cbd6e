package gen

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
	"path"
	"sync"
	"syscall"
)

// noPolling means nothing to a regular file. It saves the four system calls with which Go would set and clear it.
const noPolling = syscall.O_NONBLOCK

const chunkSize = 128 << 10

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

func copyFile(w io.Writer, root *os.Root, name string) error {
	file, err := root.OpenFile(name, os.O_RDONLY|noPolling, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(buffer)
	_, err = io.CopyBuffer(w, struct{ io.Reader }{file}, buffer[:]) // a bare file would bring a buffer of its own
	return err
}

// subfolders keeps the folders under a root open, since an [os.Root] would open
// each folder of a path again for every file. It is safe for concurrent use.
type subfolders struct {
	root    *os.Root // nil if the folder does not exist
	creates bool     // those that are missing

	mutex  sync.Mutex
	opened map[string]subfolder
}

type subfolder struct {
	root *os.Root
	err  error
}

// of returns the folder that a file is in, and the file's name there.
func (s *subfolders) of(file string) (*os.Root, string, error) {
	dir, name := path.Split(file)
	if s.root == nil {
		return nil, name, fs.ErrNotExist
	} else if dir == "" {
		return s.root, name, nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	sub, ok := s.opened[dir]
	if !ok {
		sub.root, sub.err = s.open(path.Clean(dir))
		if s.opened == nil {
			s.opened = map[string]subfolder{}
		}
		s.opened[dir] = sub
	}
	return sub.root, name, sub.err
}

func (s *subfolders) open(dir string) (*os.Root, error) {
	if s.creates {
		if err := s.root.MkdirAll(dir, 0o777); err != nil {
			return nil, err
		}
	} else if info, err := s.root.Stat(dir); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, syscall.ENOTDIR
	}
	return s.root.OpenRoot(dir)
}

// close closes and forgets the subfolders, but not the root.
func (s *subfolders) close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, sub := range s.opened {
		if sub.root != nil {
			_ = sub.root.Close()
		}
	}
	s.opened = nil
}

// A diskFile is what is at a path. Its content is read only when asked for.
type diskFile struct {
	dir        *os.Root
	name       string
	info       fs.FileInfo // nil if nothing is there
	sum, sumLF string
	returns    carriageReturns // known once it is hashed
	err        error           // of any look at it
}

// look describes a file without following it.
func (s *subfolders) look(file string) (f diskFile) {
	f.dir, f.name, f.err = s.of(file)
	if f.err == nil {
		f.info, f.err = f.dir.Lstat(f.name)
	}
	if isAbsent(f.err) {
		f.err = nil
	}
	return f
}

func (f *diskFile) isRegular() bool { return f.info != nil && f.info.Mode().IsRegular() }

func (f *diskFile) hash() string {
	if f.sum == "" {
		sum := sha256.New()
		f.err = cmp.Or(f.err, copyFile(io.MultiWriter(sum, &f.returns), f.dir, f.name))
		f.sum = spellHash(sum.Sum(nil))
	}
	return f.sum
}

// hashWithLF is the hash of [withLF] of the content, unless that is compressed, and so has no lines.
func (f *diskFile) hashWithLF() string {
	if sum := f.hash(); !bool(f.returns) || path.Ext(f.name) == ".gz" {
		return sum
	}
	if f.sumLF == "" {
		data, err := f.dir.ReadFile(f.name)
		f.sumLF, f.err = hash(withLF(data)), cmp.Or(f.err, err)
	}
	return f.sumLF
}

// carriageReturns says whether any was written to it.
type carriageReturns bool

func (c *carriageReturns) Write(data []byte) (int, error) {
	*c = *c || bytes.IndexByte(data, '\r') >= 0
	return len(data), nil
}

// isUntouched reports whether two looks saw one file, with no write between them.
func isUntouched(before, after fs.FileInfo) bool {
	return os.SameFile(before, after) && before.Size() == after.Size() && before.ModTime().Equal(after.ModTime())
}
