//go:build !unix

package postgres

import (
	"errors"
	"syscall"
)

const shortTempDir = ""

type account struct{}

func serverAccount(string) (account, error) {
	return account{}, errors.New("a private PostgreSQL needs Linux or macOS; on Windows, use WSL")
}

func (account) chown(string) error               { return nil }
func (account) attributes() *syscall.SysProcAttr { return nil }
func (account) hint() string                     { return "" }
