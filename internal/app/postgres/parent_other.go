//go:build unix && !linux

package postgres

import "syscall"

func endWithParent(attr *syscall.SysProcAttr) *syscall.SysProcAttr { return attr }
