//go:build unix

package postgres

import (
	"errors"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// shortTempDir keeps a socket's path within its limit of about 100 bytes.
const shortTempDir = "/tmp"

// An account is who the server runs as. The zero value is the caller.
type account struct {
	name       string
	credential *syscall.Credential
}

func serverAccount() (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		if u, err := user.Lookup(name); err == nil {
			uid, _ := strconv.Atoi(u.Uid) // numbers, on Unix
			gid, _ := strconv.Atoi(u.Gid)
			return account{name, &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil
		}
	}
	return account{}, errors.New("PostgreSQL does not run as root, and there is no user postgres or nobody; add one, or run as another user")
}

func (a account) adopt(path string) error {
	if a.credential == nil {
		return nil
	}
	return os.Chown(path, int(a.credential.Uid), int(a.credential.Gid))
}

// attributes put the server in a group of its own, so that an interrupt reaches its clients first.
func (a account) attributes() *syscall.SysProcAttr {
	return endWithParent(&syscall.SysProcAttr{Credential: a.credential, Setpgid: true})
}

func (a account) hint() string {
	if a.credential == nil {
		return ""
	}
	return " (as the user " + a.name + ", who must be able to reach the folder)"
}
