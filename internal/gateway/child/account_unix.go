//go:build unix

package child

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// Lookup returns the account with a name or an id. For "" it returns the operator's.
func Lookup(name string) (Account, error) {
	if name == "" {
		return Account{}, nil
	}
	u, err := user.Lookup(name)
	if err != nil {
		u, err = user.LookupId(name)
	}
	if err != nil {
		return Account{}, fmt.Errorf("there is no user %q", name)
	}
	uid, _ := strconv.Atoi(u.Uid) // numbers, on Unix
	gid, _ := strconv.Atoi(u.Gid)
	if uid == os.Geteuid() {
		return Account{}, nil
	} else if os.Geteuid() != 0 {
		return Account{}, errors.New("only root can run a program as another user; otherwise give that user a `token`")
	}
	return Account{&[2]int{uid, gid}, []string{"HOME=" + u.HomeDir, "USER=" + u.Username, "LOGNAME=" + u.Username}}, nil
}

// attributes leave the child none of the operator's groups.
func (a Account) attributes() *syscall.SysProcAttr {
	if a.IDs == nil {
		return nil
	}
	return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(a.IDs[0]), Gid: uint32(a.IDs[1])}}
}

// Can runs test(1) as the account, which heeds the folders on the way and access lists as the mode bits do not.
func (a Account) Can(test, path string) bool {
	path, _ = filepath.Abs(path) // without one the answer is no
	command := exec.Command("/bin/sh", "-c", `test "$0" "$1"`, test, path)
	command.Env, command.SysProcAttr = []string{}, a.attributes()
	return command.Run() == nil
}
