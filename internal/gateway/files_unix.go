//go:build unix

package gateway

import (
	"io/fs"
	"syscall"
)

// nonblocking keeps a named pipe from holding up the call that opens it.
const nonblocking = syscall.O_NONBLOCK

// hasOtherLinks reports whether a file may also be one outside the folder.
func hasOtherLinks(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }
