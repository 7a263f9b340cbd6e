//go:build !unix

package gateway

import "io/fs"

const withoutWaiting = 0

func hasOtherNames(fs.FileInfo) bool { return false }
