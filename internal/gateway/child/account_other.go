//go:build !unix

package child

import (
	"errors"
	"syscall"
)

// Lookup returns the account with a name or an id. For "" it returns the operator's.
func Lookup(name string) (Account, error) {
	if name != "" {
		return Account{}, errors.New("this system cannot change a program's user; give that user a `token`")
	}
	return Account{}, nil
}

func (Account) attributes() *syscall.SysProcAttr { return nil }

// Can reports true, since the account is the operator's.
func (Account) Can(_, _ string) bool { return true }
