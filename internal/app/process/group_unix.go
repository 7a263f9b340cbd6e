//go:build unix

package process

import (
	"os/exec"
	"syscall"
)

// startInGroup starts cmd in the process group of a shell that waits on a pipe from
// this program. When the pipe closes, for whatever reason, it kills its own group.
func startInGroup(cmd *exec.Cmd) (killGroup func(), err error) {
	guard := exec.Command("/bin/sh", "-c", `trap "" HUP INT TERM; read -r _; kill -s KILL 0`)
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	killGroup = func() {
		_ = pipe.Close()
		_ = guard.Wait() // it is among the killed
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	if err := cmd.Start(); err != nil {
		killGroup()
		return nil, err
	}
	return killGroup, nil
}
