package postgres

import "syscall"

// endWithParent leaves no server behind a program that is killed.
func endWithParent(attr *syscall.SysProcAttr) *syscall.SysProcAttr {
	attr.Pdeathsig = syscall.SIGINT
	return attr
}
