//go:build unix

package evaluate

import (
	"syscall"
	"time"
)

// suspend stops a process group, and returns once what it had sent has been
// read. The group resumes shortly after, to find its input closed.
func suspend(group int) {
	const pause = 100 * time.Millisecond
	_ = syscall.Kill(-group, syscall.SIGSTOP)
	time.Sleep(pause)
	time.AfterFunc(pause, func() { _ = syscall.Kill(-group, syscall.SIGCONT) })
}
