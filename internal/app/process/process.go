// Package process runs programs that cannot outlive this one, even if it is
// killed, and neither can their children. No process id is ever written down.
package process

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// gracePeriod is how long a program has to end by itself.
const gracePeriod = 5 * time.Second

// A Process is a running program with its descendants.
type Process struct {
	cmd       *exec.Cmd
	exited    chan struct{}
	err       error
	killGroup func()
}

// Start starts cmd. When that ends, so does all that it started.
func Start(cmd *exec.Cmd) (*Process, error) {
	cmd.WaitDelay = time.Second // a child may hold the output open
	killGroup, err := startInGroup(cmd)
	if err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, exited: make(chan struct{}), killGroup: sync.OnceFunc(killGroup)}
	go func() {
		p.err = cmd.Wait()
		p.killGroup()
		close(p.exited)
	}()
	return p, nil
}

// Exited is closed when the program has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Status says how a program that has ended did so.
func (p *Process) Status() string { return p.cmd.ProcessState.String() }

// Stop asks the program to end, then makes it, and returns when it has.
func (p *Process) Stop() {
	if p.cmd.Process.Signal(syscall.SIGTERM) == nil {
		p.await()
	}
	p.killGroup()
	p.await() // it may have left its group, to clear up after that
	_ = p.cmd.Process.Kill()
	<-p.exited
}

func (p *Process) await() {
	select {
	case <-p.exited:
	case <-time.After(gracePeriod):
	}
}

// Run runs cmd to its end and returns its standard output. If it fails, the error holds the end of what it printed.
func Run(ctx context.Context, cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	p, err := Start(cmd)
	if err != nil {
		return "", err
	}
	select {
	case <-ctx.Done():
		p.Stop()
		return "", ctx.Err()
	case <-p.exited:
	}
	if !cmd.ProcessState.Success() {
		return "", fmt.Errorf("%w\n%s", p.err, Tail(stdout.String()+stderr.String()))
	}
	return stdout.String(), nil
}

// Tail returns the last lines of a program's output.
func Tail(output string) string {
	const maxBytes, maxLines = 4000, 30
	lines := strings.Split(strings.TrimSpace(output[max(0, len(output)-maxBytes):]), "\n")
	return strings.ToValidUTF8(strings.Join(lines[max(0, len(lines)-maxLines):], "\n"), "")
}
