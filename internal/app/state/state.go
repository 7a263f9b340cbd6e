// Package state knows where local apps keep things, and who may touch them. The
// places and the locks are those of Tangram's SDK, so the two exclude each other.
package state

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tangram-gen/tangram-gen/internal/home"
)

// Preview is the folder, beside manifests/, that holds an app's data and logs.
const Preview = ".preview"

// ErrBusy says that another process holds a lock.
var ErrBusy = errors.New("another process holds the lock")

// LockProject claims the package at root, or fails with [ErrBusy]. The system
// releases a lock when its holder ends, however it ends, so none is ever stale.
func LockProject(root string) (release func(), err error) {
	root, err = filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	root, err = filepath.EvalSymlinks(root)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(root))
	path, err := home.Path("locks", fmt.Sprintf("%x.lock", sum[:16]))
	if err != nil {
		return nil, err
	}
	outer, err := tryLock(path)
	if err != nil {
		return nil, err
	}
	if err := prepare(filepath.Join(root, Preview)); err != nil {
		outer()
		return nil, err
	}
	if runtime.GOOS == "windows" { // an open file would keep the store from moving the folder
		return outer, nil
	}
	inner, err := tryLock(filepath.Join(root, Preview, "runtime.lock")) // for a holder with another home
	if err != nil {
		outer()
		return nil, err
	}
	return func() { inner(); outer() }, nil
}

func prepare(preview string) error {
	info, err := os.Lstat(preview)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if err := os.MkdirAll(preview, 0o700); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(preview, ".gitignore"), []byte("*\n"), 0o644)
	case err == nil && !info.IsDir():
		return fmt.Errorf("%s is a link or a file, and the app's data goes there; move it away", preview)
	}
	return err
}

// BeginPreparing makes [IsPreparing] hold until done is first called, or this process ends.
func BeginPreparing(ctx context.Context, root string) (done func(), err error) {
	return Lock(ctx, preparingLock(root))
}

// IsPreparing reports whether the holder of the package at root is at steps that have no time limit.
func IsPreparing(root string) bool {
	release, err := tryLock(preparingLock(root))
	if err == nil {
		release()
	}
	return errors.Is(err, ErrBusy)
}

func preparingLock(root string) string { return filepath.Join(root, Preview, "preparing.lock") }

// Lock waits for the lock on the file at path, which it makes if need be.
func Lock(ctx context.Context, path string) (release func(), err error) {
	for {
		release, err = tryLock(path)
		if !errors.Is(err, ErrBusy) {
			return release, err
		}
		if err := Pause(ctx); err != nil {
			return nil, err
		}
	}
}

func tryLock(path string) (release func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDWR|os.O_CREATE), flock.SetPermissions(0o644))
	if locked, err := lock.TryLock(); !locked {
		return nil, cmp.Or(err, ErrBusy)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Pause is the wait between two looks at something that another process does.
func Pause(ctx context.Context) error {
	select {
	case <-time.After(25 * time.Millisecond):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Cached returns the folder that all apps share for a kind of tool and a key.
// If there is no complete one yet, one process calls fill while the others wait, which they tell progress.
func Cached(ctx context.Context, kind string, key []string, progress func(doing string) (done func()), fill func(dir string) error) (string, error) {
	sum := sha256.Sum256([]byte(strings.Join(key, "\n")))
	parent, err := home.Path("cache", kind)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	parent, err = filepath.EvalSymlinks(parent) // installers write the path into what they install
	if err != nil {
		return "", err
	}
	dir := filepath.Join(parent, fmt.Sprintf("%x", sum[:8]))
	marker := filepath.Join(dir, ".whole")
	isComplete := func() bool { _, err := os.Stat(marker); return err == nil }
	if isComplete() {
		return dir, nil
	}
	release, err := tryLock(dir + ".lock")
	if errors.Is(err, ErrBusy) {
		done := progress("Waiting for libraries that another start is installing")
		release, err = Lock(ctx, dir+".lock")
		done()
	}
	if err != nil {
		return "", err
	}
	defer release()
	if isComplete() {
		return dir, nil
	}
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o755)); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		_ = os.RemoveAll(dir)
		return "", err
	}
	return dir, os.WriteFile(marker, nil, 0o644)
}

// FreePort returns a port of 127.0.0.1 on which nothing listens.
func FreePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}
