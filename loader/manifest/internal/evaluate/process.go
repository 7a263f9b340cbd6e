package evaluate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"time"

	"github.com/apple/pkl-go/pkl"

	"github.com/tangram-gen/tangram-gen/internal/home"
)

const installAdvice = "run `tangram-gen doctor --fix`, or install it from https://pkl-lang.org " +
	"and put it on PATH or in $TANGRAM_HOME/bin"

// findProgram returns the named program, or else the pkl on PATH or in Tangram's home.
func findProgram(name string) (string, error) {
	if name != "" {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("the Pkl program %s cannot be run; correct the path, or %s", name, installAdvice)
		}
		return path, nil
	}
	installed, _ := home.Pkl() // without a home there is only PATH
	for _, candidate := range []string{"pkl", installed} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", errors.New("a manifest package needs the program pkl, which was not found; " + installAdvice)
}

var errStopped = errors.New("pkl stopped without an answer; check that it runs, with `pkl eval pkl:platform`")

// A process is a Pkl server. It exits when its input closes, even in
// mid-evaluation, so it does not outlive us however we end.
//
// It has a single evaluator, because Pkl 0.30 garbles its output when it is
// asked for another just after an evaluation.
type process struct {
	manager   pkl.EvaluatorManager
	evaluator pkl.Evaluator
	memory    int64
	busy      bool // an evaluation was abandoned
}

func start(program string, memory int64, options ...func(*pkl.EvaluatorOptions)) (*process, error) {
	p := &process{manager: pkl.NewEvaluatorManagerWithCommand([]string{program}), memory: memory}
	_, err := p.manager.GetVersion()
	if err != nil {
		return nil, fmt.Errorf("%s does not answer --version as Pkl does; %s", program, installAdvice)
	}
	// pkl-go cannot be closed safely after giving up on this short step.
	p.evaluator, err = p.manager.NewEvaluator(context.Background(), options...)
	if p.evaluator == nil {
		p.close()
		return nil, cmp.Or(err, errStopped)
	}
	return p, nil
}

// evaluate decodes the property "result" of the module with the given text.
func (p *process) evaluate(ctx context.Context, module string, out any) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go p.watchMemory(ctx, p.id(), cancel)

	// pkl-go reports a cancelled or interrupted evaluation as an empty success.
	raw, err := p.evaluator.EvaluateExpressionRaw(ctx, pkl.TextSource(module), "result")
	if err != nil {
		return err
	}
	if raw == nil {
		p.busy = true
		return cmp.Or(context.Cause(ctx), errStopped)
	}
	return pkl.Unmarshal(raw, out)
}

// watchMemory cancels an evaluation that grows too large. Pkl has no such
// limit of its own, and under an operating system's it crashes.
func (p *process) watchMemory(ctx context.Context, id int, cancel context.CancelCauseFunc) {
	tick := time.NewTicker(25 * time.Millisecond)
	defer tick.Stop()
	for residentBytes(id) <= p.memory {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
	cancel(fmt.Errorf("evaluation took more than %d MiB of memory; look for a value that grows without end", p.memory>>20))
}

// residentBytes returns a process's memory, or 0 on a system without /proc.
func residentBytes(id int) int64 {
	var size, resident int64
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", id))
	_, _ = fmt.Sscan(string(statm), &size, &resident)
	return resident * int64(os.Getpagesize())
}

// id returns the process id, which pkl-go does not export, or 0.
func (p *process) id() int {
	v := reflect.ValueOf(p.manager)
	for _, field := range []string{"impl", "cmd", "Process", "Pid"} {
		for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
			v = v.Elem()
		}
		if v.Kind() != reflect.Struct {
			return 0
		}
		v = v.FieldByName(field)
	}
	if !v.CanInt() {
		return 0
	}
	return int(v.Int())
}

// close ends the process and waits for it. A second call does nothing.
func (p *process) close() {
	if id := p.id(); p.busy && id > 0 {
		// pkl-go panics if a message, such as a trace, arrives while it closes.
		suspend(id)
	}
	_ = p.manager.Close() // it fails only to kill what is already gone
}
