//go:build !windows

package gen

import (
	"errors"
	"os"
	"syscall"
)

// hold waits until no other run is writing to the folder. It locks the folder
// itself, so a killed run leaves nothing behind.
func hold(root *os.Root, write bool) (release func(), err error) {
	dir, err := root.Open(".")
	if err != nil {
		return nil, err
	}
	how := syscall.LOCK_SH
	if write {
		how = syscall.LOCK_EX
	}
	// Any other error means a file system without locks, which is no reason to
	// refuse to generate.
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(dir.Fd()), how)
	}
	return func() { _ = dir.Close() }, nil
}
