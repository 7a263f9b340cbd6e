//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

// peakMemory is that of the process or of its largest child. Linux starts the
// count at the parent's peak, so bench must never hold a large document itself.
func peakMemory(state *os.ProcessState) float64 {
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak * 1024
}
