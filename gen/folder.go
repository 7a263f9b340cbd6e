package gen

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// A folder is an output folder, held against other runs until it is closed.
type folder struct {
	dir     string   // as the user wrote it
	real    string   // absolute, with links resolved
	root    *os.Root // nil if the folder does not exist
	release func()
	created []string // the folders made to reach it, innermost first
	above   *folder  // see parent
}

// folders maps each Dir of a call to its folder. Two spellings may share one.
type folders map[string]*folder

// openFolders takes the folders in one order, so that two runs cannot deadlock.
func openFolders(dirs []string, write bool) (folders, error) {
	var queue []*folder
	for _, dir := range dirs {
		queue = append(queue, &folder{dir: dir, real: RealPath(dir)})
	}
	slices.SortStableFunc(queue, func(a, b *folder) int { return strings.Compare(fold(a.real), fold(b.real)) })
	open := folders{}
	for _, f := range queue {
		if same := open.find(f.real); same != nil {
			open[f.dir] = same
			continue
		}
		open[f.dir] = f
		if err := f.open(write); err != nil {
			open.close()
			return nil, fmt.Errorf("cannot use %s as an output folder: %w", f.dir, err)
		}
	}
	return open, nil
}

// RealPath returns path made absolute, with the links followed in as much of it as exists.
func RealPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}

func (all folders) find(dir string) *folder {
	for _, f := range all {
		if f.real == dir || f.isAt(dir) {
			return f
		}
	}
	return nil
}

// close removes the folders that this run made and left empty, then lets other
// runs in.
func (all folders) close() {
	var created []string
	for _, f := range all {
		created = append(created, f.created...)
		if f.root != nil {
			_ = f.root.Close()
		}
		if f.above != nil {
			_ = f.above.root.Close()
		}
	}
	slices.Sort(created)
	removeEmpty := func() {
		for _, dir := range slices.Backward(created) {
			_ = os.Remove(dir)
		}
	}
	if runtime.GOOS == "windows" {
		defer removeEmpty() // there the hold is itself a file in the folder
	} else {
		removeEmpty()
	}
	for _, f := range all {
		if f.release != nil {
			f.release()
			f.release = nil
		}
	}
}

func (f *folder) open(write bool) error {
	for {
		if write {
			if err := f.create(); err != nil {
				return err
			}
		}
		root, err := os.OpenRoot(f.real)
		if err == nil {
			f.root = root
			if f.release, err = hold(root, write); err == nil && f.isAt(f.real) {
				return nil
			}
			if err == nil {
				f.release()
			}
			_ = root.Close()
			f.root, f.release = nil, nil
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if !write {
			return nil
		}
		// The run that we waited for made the folder, failed and removed it.
	}
}

func (f *folder) create() error {
	for dir := f.real; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		f.created = append(f.created, dir)
	}
	return os.MkdirAll(f.real, 0o777)
}

// parent returns the folder that f is in, which is not held, and is closed with f.
func (f *folder) parent() (*folder, error) {
	if f.above != nil {
		return f.above, nil
	}
	above := &folder{dir: filepath.Join(f.dir, ".."), real: filepath.Dir(f.real)}
	var err error
	if above.root, err = os.OpenRoot(above.real); err != nil {
		return nil, err
	}
	if f.above = above; !above.isAt(above.dir) { // f was reached through a link
		above.dir = above.real
	}
	return above, nil
}

func (f *folder) isAt(dir string) bool {
	if f.root == nil {
		return false
	}
	held, err1 := f.root.Stat(".")
	named, err2 := os.Stat(dir)
	return err1 == nil && err2 == nil && os.SameFile(held, named)
}

// show gives a file's path as the user would write it.
func (f *folder) show(name string) string { return filepath.Join(f.dir, name) }

// key identifies a file across nested folders.
func (f *folder) key(name string) string { return filepath.Join(f.real, name) }

// relative is the inverse of key.
func (f *folder) relative(key string) string {
	return strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(key, f.real)), "/")
}

// stat describes name without following it, and gives nil if nothing is there.
func (f *folder) stat(name string) (fs.FileInfo, error) {
	if f.root == nil {
		return nil, nil
	}
	info, err := f.root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return info, f.failed("read", name, err)
}

// read is stat, with the content of a regular file.
func (f *folder) read(name string) (fs.FileInfo, []byte, error) {
	info, err := f.stat(name)
	if info == nil || !info.Mode().IsRegular() {
		return info, nil, err
	}
	file, err := f.root.Open(name)
	if err != nil {
		return nil, nil, f.failed("read", name, err)
	}
	defer func() { _ = file.Close() }()
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(file)
	return info, data.Bytes(), f.failed("read", name, err)
}

// failed names the user's file in place of the system call and our work files.
func (f *folder) failed(verb, name string, err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot %s %s: %w", verb, f.show(name), err)
}
