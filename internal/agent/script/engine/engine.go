// Package engine is the child process that runs one script in QuickJS. It speaks [wire] and can do nothing else:
// the script's only way out is the function that writes a message.
//
// Only tangram-gateway may link it, so that a go:generate line does not compile it.
package engine

import (
	"bufio"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/quickjs"

	"github.com/tangram-gen/tangram-gen/internal/agent/script/wire"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
)

// Each of these is the text of one function. That of api.js takes the other two.
var (
	//go:embed api.js
	apiSource string
	//go:embed json.js
	jsonSource string
	//go:embed planned.js
	plannedSource string
)

// Main runs a script as this process, and exits.
func Main() {
	debug.SetMaxStack(256 << 20)
	confine()
	fmt.Println(wire.Hello)
	lines := make(chan string, wire.MaxCallsAtOnce+1)
	go readLines(lines)
	var start wire.Start
	err := json.Unmarshal([]byte(<-lines), &start)
	if err == nil {
		err = run(start, lines)
	}
	fail(failureOf(err))
}

// readLines ends the process with its input, whatever the script is doing: the host is gone.
func readLines(lines chan<- string) {
	in := bufio.NewReader(os.Stdin)
	for {
		line, err := in.ReadString('\n')
		if err != nil {
			os.Exit(0)
		}
		lines <- line
	}
}

var output sync.Mutex

func send(line string) {
	output.Lock()
	defer output.Unlock()
	if _, err := os.Stdout.WriteString(line + "\n"); err != nil {
		os.Exit(1)
	}
}

func fail(f wire.Failure) {
	line, _ := json.Marshal(wire.Message{Failure: &f}) // plain values
	send(string(line))
	os.Exit(0)
}

// A machine runs a script in turns. In each, it has a reply to handle and runs until it must wait.
type machine struct {
	vm      *quickjs.VM
	memory  uintptr
	left    time.Duration // of computing
	expired atomic.Bool
}

// run returns only an error. Otherwise the host ends the process, once it has the script's last message.
func run(start wire.Start, replies <-chan string) error {
	m, err := newMachine(start)
	if err != nil {
		return err
	}
	code := wrap(start.Code)
	if _, err := m.vm.Compile(code, quickjs.EvalGlobal); err != nil {
		return clampLine(err, strings.Count(strings.TrimRight(start.Code, "\n"), "\n")+1)
	}
	code = annotate(code)
	if start.Plan {
		if code, err = guard(code); err != nil {
			return err
		}
	}
	err = m.turn(func() (any, error) { return m.vm.Eval("$tangram_start"+code, quickjs.EvalGlobal) })
	for err == nil {
		reply := <-replies
		err = m.turn(func() (any, error) { return m.vm.Call("$tangram_receive", reply) })
	}
	return err
}

// wrap makes a function of its body, and keeps the numbers of the lines.
func wrap(body string) string {
	if strings.HasPrefix(body, "#!") {
		body = "//" + body
	}
	return "(async function () {" + body + "\n})"
}

func newMachine(start wire.Start) (*machine, error) {
	const stackSlots = 10_000 // about one for each call, and well within the goroutine's stack
	vm, err := quickjs.NewVM()
	if err != nil {
		return nil, err
	}
	vm.SetMaxStackSize(stackSlots)
	err = vm.RegisterHostFunc("$tangram_send", func(args []any) (any, error) {
		line := fmt.Sprint(args...)
		if line == "" { // there was no room to copy it
			fail(wire.Failure{Bound: wire.BoundMemory})
		}
		send(line)
		return nil, nil
	})
	if err != nil {
		return nil, err
	}
	planned := "undefined"
	if start.Plan {
		planned = plannedSource
	}
	// Through eval, our frames are in <input> and only the script's are in <eval>.
	setup := fmt.Sprintf("const load = (source) => (0, eval)(source); load(%s)(load(%s), load(%s), %d, %d)",
		quote(apiSource), quote(jsonSource), quote(planned), wire.MaxCallsAtOnce, wire.MaxMessageBytes)
	if _, err := vm.Eval("{"+setup+"}", quickjs.EvalGlobal); err != nil {
		return nil, err
	}
	return &machine{vm: vm, memory: uintptr(start.MemoryBytes), left: start.Compute}, trackRejections(vm, "$tangram_rejections")
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string
	return quoted
}

func (m *machine) turn(begin func() (any, error)) error {
	const grace, reserve = 300 * time.Millisecond, 32 << 20
	started := time.Now()
	watchdog := time.AfterFunc(m.left, func() {
		m.expired.Store(true)
		m.vm.Interrupt()
		time.Sleep(grace) // in which the script may stop, and its line be found
		fail(wire.Failure{Bound: wire.BoundCompute})
	})
	m.vm.SetMemoryLimit(m.memory)
	_, err := begin()
	for ran := 1; ran > 0 && err == nil && !m.expired.Load(); {
		ran, err = m.vm.ExecutePendingJobs()
		if ran >= 1<<20 { // it only pauses there
			err = nil
		}
	}
	m.vm.SetMemoryLimit(m.memory + reserve) // to report that there is no more
	if err == nil && !m.expired.Load() {
		_, err = m.vm.Call("$tangram_idle")
	}
	if m.expired.Load() {
		line, _ := m.vm.Call("$tangram_stoppedAt")
		n, _ := line.(int)
		fail(wire.Failure{Bound: wire.BoundCompute, Line: max(n, failureOf(err).Line)})
	}
	watchdog.Stop()
	m.left -= time.Since(started)
	return err
}

// clampLine keeps a syntax error inside the script. One that is past its end is about what was left open.
func clampLine(err error, last int) error {
	if e, ok := errtype.As[*quickjs.Error](err); ok && e.LineNumber > last {
		return &lineError{last, errors.New("SyntaxError: the script ends too soon, or its brackets do not match")}
	}
	return err
}

// A lineError is about one line of the script.
type lineError struct {
	line int
	error
}

// failureOf describes an error that api.js did not see.
func failureOf(err error) (f wire.Failure) {
	if err == nil {
		return f
	}
	f.Message = err.Error()
	if e, ok := errtype.As[*lineError](err); ok {
		f.Line = e.line
	}
	if e, ok := errtype.As[*quickjs.Error](err); ok {
		_, frame, _ := strings.Cut(e.Stack, "<eval>:")
		_, _ = fmt.Sscanf(frame, "%d", &f.Line) // it stays 0
		switch {
		case e.Message == "out of memory" || f.Message == "null": // there was no room for an error either
			f.Bound = wire.BoundMemory
		case e.Message == "stack overflow":
			f.Bound = wire.BoundStack
		}
	}
	return f
}
