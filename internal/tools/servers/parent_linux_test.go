package servers

import "syscall"

// endWithParent leaves no server behind tests that time out or are killed.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
