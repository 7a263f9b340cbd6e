//go:build unix

package gateway

import (
	"io/fs"
	"syscall"
)

// withoutWaiting keeps a named pipe from holding up the call that opens it.
const withoutWaiting = syscall.O_NONBLOCK

// hasOtherNames reports whether a file may also be one outside the folder.
func hasOtherNames(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }
