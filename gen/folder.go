package gen

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/tangram-gen/tangram-gen/internal/readlog"
)

// A folder is an output folder, locked against other runs until it is closed.
type folder struct {
	dir     string   // as the user wrote it
	real    string   // absolute, with links resolved
	root    *os.Root // nil if the folder does not exist
	mutex   *flock.Flock
	created []string // the folders made to reach it, innermost first
	above   *folder  // see parent
}

// folders maps each Dir of a call to its folder. Two spellings may share one.
type folders map[string]*folder

// openFolders takes the folders in one order, so that two runs cannot deadlock.
func openFolders(dirs []string, write bool) (folders, error) {
	var queue []*folder
	for _, dir := range dirs {
		queue = append(queue, &folder{dir: dir, real: readlog.RealPath(dir)})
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
	for _, dir := range slices.Backward(created) {
		_ = os.Remove(dir)
	}
	for _, f := range all {
		if f.mutex != nil {
			_ = f.mutex.Close()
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
		var err error
		f.root, err = os.OpenRoot(f.real)
		if err == nil {
			err = f.lock(write)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err == nil && f.isAt(f.real) {
			return nil
		}
		if f.root != nil {
			_, _ = f.mutex.Close(), f.root.Close()
			f.root = nil
		}
		if !write {
			return nil
		}
		// The run that we waited for made the folder, failed and removed it.
	}
}

// lock waits until no other run is writing to the folder, and adds nothing to it.
func (f *folder) lock(write bool) error {
	f.mutex = flock.New(f.real, flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS == "windows" { // which locks only files
		f.mutex = flock.New(filepath.Join(os.TempDir(), ownPrefix+"-"+shortHash(fold(f.real))))
	}
	lock := f.mutex.RLock
	if write {
		lock = f.mutex.Lock
	}
	err := lock()
	// A file system that cannot lock a folder, such as NFS, is no reason to refuse to generate.
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK) || errors.Is(err, syscall.EBADF) {
		return nil
	}
	return err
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

// parent returns the folder that f is in, which is not locked, and is closed with f.
func (f *folder) parent() (*folder, error) {
	if f.above != nil {
		return f.above, nil
	}
	root, err := os.OpenRoot(filepath.Dir(f.real))
	if err != nil {
		return nil, err
	}
	f.above = &folder{dir: filepath.Join(f.dir, ".."), real: root.Name(), root: root}
	if !f.above.isAt(f.above.dir) { // f was reached through a link
		f.above.dir = f.above.real
	}
	return f.above, nil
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
	if isAbsent(err) {
		return nil, nil
	}
	return info, f.failed("read", name, err)
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// read is stat, with the content of a regular file.
func (f *folder) read(name string) (fs.FileInfo, []byte, error) {
	info, err := f.stat(name)
	if info == nil || !info.Mode().IsRegular() {
		return info, nil, err
	}
	data, err := f.root.ReadFile(name)
	return info, data, f.failed("read", name, err)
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
