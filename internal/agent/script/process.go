package script

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/script/wire"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// An Engine runs scripts, each in a process of its own. A server keeps one. It is safe for concurrent use.
type Engine struct {
	program func() (string, error)
	slots   chan struct{}
}

// patience is how long a script waits for its turn.
const patience = 30 * time.Second

// NewEngine returns an engine whose processes are the program that find returns, such as [FindProgram] or
// [os.Executable]. At most atOnce run together, and others wait. If that is 0, it follows the number of cores.
func NewEngine(find func() (path string, err error), atOnce int) *Engine {
	if atOnce == 0 {
		atOnce = min(max(2*runtime.GOMAXPROCS(0), 4), 16)
	}
	return &Engine{program: find, slots: make(chan struct{}, atOnce)}
}

// A process is a running child. It ends by itself when its input does, and so with this process.
type process struct {
	cmd     *exec.Cmd
	in      io.Writer
	out     *bufio.Scanner
	stderr  head
	release func()
}

func (e *Engine) start(ctx context.Context) (*process, *agent.Error) {
	path, err := e.program()
	if err != nil {
		return nil, agent.Errorf(tangram.CodeUnsupportedRequirement, "%v", err)
	}
	select {
	case e.slots <- struct{}{}:
	case <-time.After(patience):
		return nil, agent.Errorf(tangram.CodeRateLimited, "not run: %d scripts are running already; try again shortly", cap(e.slots))
	case <-ctx.Done():
		return nil, failed(0, "the script was cancelled before it started")
	}
	p := &process{cmd: exec.Command(path, wire.Command), release: func() { <-e.slots }}
	if err := p.start(); err != nil {
		p.release()
		return nil, agent.Errorf(tangram.CodeUnsupportedRequirement, "the engine for scripts cannot be started: %v", err)
	}
	return p, nil
}

func (p *process) start() (err error) {
	p.cmd.Env, p.cmd.Dir, p.cmd.Stderr = []string{}, string(os.PathSeparator), &p.stderr
	p.cmd.WaitDelay = time.Second
	if p.in, err = p.cmd.StdinPipe(); err != nil {
		return err
	}
	out, err := p.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	p.out = bufio.NewScanner(out)
	p.out.Buffer(nil, wire.MaxMessageBytes)
	return p.cmd.Start()
}

// kill ends the process, and waits for that. It may be called again.
func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	_ = p.cmd.Wait()         // ProcessState says how
}

func (p *process) close() {
	p.kill()
	p.release()
}

// A head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), 2000-len(*h))]...)
	return len(p), nil
}
