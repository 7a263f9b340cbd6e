//go:build !unix

package gateway

import "io/fs"

const nonblocking = 0

func hasOtherLinks(fs.FileInfo) bool { return false }
