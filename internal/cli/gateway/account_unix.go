//go:build unix

package gateway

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

// An account is who the child of exec runs as. The zero value is the operator.
type account struct {
	ids *[2]int // user and group
	env []string
}

func accountOf(name string) (account, error) {
	if name == "" {
		return account{}, nil
	}
	u, err := user.Lookup(name)
	if err != nil {
		if u, err = user.LookupId(name); err != nil {
			return account{}, fmt.Errorf("there is no user %q", name)
		}
	}
	uid, _ := strconv.Atoi(u.Uid) // numbers, on Unix
	gid, _ := strconv.Atoi(u.Gid)
	if uid == os.Geteuid() {
		return account{}, nil
	} else if os.Geteuid() != 0 {
		return account{}, errors.New("only root can run a program as another user; otherwise give that user a `token`")
	}
	return account{&[2]int{uid, gid}, []string{"HOME=" + u.HomeDir, "USER=" + u.Username, "LOGNAME=" + u.Username}}, nil
}

func (a account) isOperator() bool { return a.ids == nil }

// attributes leave the child none of the operator's groups.
func (a account) attributes() *syscall.SysProcAttr {
	if a.ids == nil {
		return nil
	}
	return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(a.ids[0]), Gid: uint32(a.ids[1])}}
}

// can runs test(1) as the account, which heeds the folders on the way and access lists as the mode bits do not.
func (a account) can(test, path string) bool {
	path, _ = filepath.Abs(path) // without one the answer is no
	command := exec.Command("/bin/sh", "-c", `test "$0" "$1"`, test, path)
	command.Env, command.SysProcAttr = []string{}, a.attributes()
	return command.Run() == nil
}
