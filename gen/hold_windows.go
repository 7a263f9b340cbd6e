package gen

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	deleteOnClose    = 0x04000000
	sharingViolation = syscall.Errno(32)
	poll             = 20 * time.Millisecond
)

// hold waits until no other run is writing to the folder. Windows cannot lock
// a folder, so a writer opens a file there that no one else may open and that
// the system deletes when the process ends, however it ends. A reader must
// write nothing, and so holds nothing.
func hold(root *os.Root, write bool) (release func(), err error) {
	if !write {
		return func() {}, nil
	}
	name, err := syscall.UTF16PtrFromString(filepath.Join(root.Name(), ownPrefix+".busy"))
	if err != nil {
		return nil, err
	}
	for denials := 0; ; time.Sleep(poll) {
		handle, err := syscall.CreateFile(name, syscall.GENERIC_WRITE, 0, nil, syscall.OPEN_ALWAYS,
			deleteOnClose|syscall.FILE_FLAG_OPEN_REPARSE_POINT, 0)
		switch {
		case err == nil:
			return func() { _ = syscall.CloseHandle(handle) }, nil
		case errors.Is(err, sharingViolation):
		case errors.Is(err, syscall.ERROR_ACCESS_DENIED) && denials < 50:
			denials++ // also the answer while the last holder's file is being deleted
		default:
			return nil, err
		}
	}
}
