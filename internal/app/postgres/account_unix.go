//go:build unix

package postgres

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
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

func serverAccount(data string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	if info, err := os.Stat(data); err == nil { // a user's cluster stays theirs
		if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
			return account{strconv.Itoa(int(owner.Uid)), &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}, nil
		}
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

// chown gives the account what root has made or copied at path.
func (a account) chown(path string) error {
	info, err := os.Stat(path)
	if a.credential == nil || err != nil || info.Sys().(*syscall.Stat_t).Uid != 0 {
		return err
	}
	uid, gid := int(a.credential.Uid), int(a.credential.Gid)
	err = filepath.WalkDir(path, func(inner string, _ fs.DirEntry, err error) error {
		if err != nil || inner == path { // last, so that a change that is cut short is repeated
			return err
		}
		return os.Lchown(inner, uid, gid)
	})
	if err != nil {
		return err
	}
	return os.Chown(path, uid, gid)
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
