//go:build unix

package engine

import (
	"syscall"
	"time"
)

// confine keeps the process from opening any file or socket, and from leaving a core. A script
// has no function that could, so this is for a fault in QuickJS.
func confine() {
	time.Sleep(time.Nanosecond) // the first timer opens the runtime's poller
	for _, resource := range []int{syscall.RLIMIT_NOFILE, syscall.RLIMIT_CORE} {
		_ = syscall.Setrlimit(resource, &syscall.Rlimit{}) // a sandbox may refuse, and has limits of its own
	}
}
