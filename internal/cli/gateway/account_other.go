//go:build !unix

package gateway

import (
	"errors"
	"syscall"
)

type account struct {
	ids *[2]int
	env []string
}

func accountOf(name string) (account, error) {
	if name != "" {
		return account{}, errors.New("this system cannot change a program's user; give that user a `token`")
	}
	return account{}, nil
}

func (account) isOperator() bool                 { return true }
func (account) attributes() *syscall.SysProcAttr { return nil }
func (account) can(_, _ string) bool             { return true }
