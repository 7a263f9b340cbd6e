package script_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent/script"
	"github.com/tangram-gen/tangram-gen/internal/agent/script/scripttest"
	"github.com/tangram-gen/tangram-gen/internal/agent/script/wire"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func TestARunawayScriptEndsAndTheEngineGoesOn(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, everything)
	l.engine = script.NewEngine(func() (string, error) { return scripttest.Program(t), nil }, 1) // a slot that leaked would stop it
	brief, small := script.Limits{Compute: 50 * time.Millisecond}, script.Limits{MemoryBytes: 8 << 20, Compute: time.Minute}
	patient := script.Limits{Compute: time.Minute} // on a busy machine too
	for _, c := range []struct {
		limits     script.Limits
		code, want string
	}{
		{brief, `for (;;) {}`, "50ms of computing"},
		{brief, `for (;;) await 1`, "50ms of computing"},
		{brief, `for (;;) try { await (async () => { for (;;); })() } catch {}`, "50ms of computing"},
		{brief, `/(a+)+b/.test("a".repeat(60))`, "50ms of computing"},
		{brief, `return {get x() { for (;;); }}`, "50ms of computing"},
		{script.Limits{Time: 100 * time.Millisecond}, `await api.books.get({book: 504})`, "time limit of 100ms"},
		{small, `const a = []; for (;;) a.push({a})`, "8 MB of memory"},
		{small, `await 1; let a = null; for (;;) a = {a}`, "8 MB of memory"},
		{small, `globalThis.a = null; for (;;) a = [a, await 1]`, "8 MB of memory"},
		{small, `let s = "x"; for (;;) s += s`, "8 MB of memory"},
		{small, `new Uint8Array(2 ** 30)`, "8 MB of memory"},
		{small, `for (;;) api.books.get({book: 504})`, "8 MB of memory"},
		{small, `const f = async () => { await 1; await f() }; await f()`, "8 MB of memory"},
		{patient, "\nconst f = () => f() + 1; f()", "line 2: stack overflow"},
		{patient, `const f = async () => await f(); await f()`, "stack overflow"},
		{patient, `let a = []; for (let i = 0; i < 2e4; i++) a = [a]; return a`, "stack overflow"},
		{patient, strings.Repeat("[", 100_000), "stack overflow"},
		{patient, `for (;;) console.log("")`, "16000 bytes of logs"},
		{patient, `console.log("x".repeat(17 << 20))`, "16 MB for one"},
		{script.Limits{ResultBytes: 100}, `return "x".repeat(99)`, "limit of 100 bytes"},
		{script.Limits{Calls: 5}, `for (;;) await api.call("Nope").catch(() => {})`, "limit of 5 calls"},
		{script.Limits{CodeBytes: 5}, `return 1`, "more than 5 bytes"},
	} {
		l.fails(script.Script{Code: c.code, Limits: c.limits}, c.want)
	}
	l.returns(code(`const depth = (n) => n && 1 + depth(n - 1); return depth(3000)`), `3000`)
}

func TestAScriptFindsNothingButTheAPI(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, everything)
	for _, text := range []string{`require("fs")`, `await import("os")`, `await import("./testdata/library.yaml")`, `fetch`, `process.env`, `std.getenv("HOME")`} {
		l.fails(code(text), "no modules, files, network, environment or timers")
	}
	outcome, err := l.run(code(`
		const error = await api.books.get({book: 404}).catch((e) => e)
		return [Object.keys(globalThis), api.token, {...api}, {...error}, error.stack]`))
	if err != nil || !strings.HasPrefix(string(outcome.Result), `[["console","api"],null,{},`) || strings.Contains(string(outcome.Result), token) {
		t.Errorf("got %s, %v", outcome.Result, err)
	}
}

// The engine is given one slot, which a script holds while it waits for a call.
func TestScriptsWaitForTheirTurn(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, everything)
	l.engine = script.NewEngine(func() (string, error) { return scripttest.Program(t), nil }, 1)
	holding, release := context.WithCancel(t.Context())
	go l.engine.Run(holding, script.Script{Backend: l.backend, Code: `await api.books.get({book: 504})`}) //nolint:errcheck // it is cancelled
	<-l.stalled
	waiting, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := l.engine.Run(waiting, script.Script{Backend: l.backend, Code: `return 1`}); err == nil || !strings.Contains(err.Message, "before it started") {
		t.Errorf("got %v", err)
	}
	release()
	l.returns(code(`return 1`), `1`)
}

// A parent that dies closes the child's input.
func TestABusyEngineEndsWithItsInput(t *testing.T) {
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), scripttest.Program(t), wire.Command)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = fmt.Fprintf(in, `{"code":"console.log(1); for (;;);","compute":%d,"memoryBytes":%d}`+"\n", time.Hour, 8<<20)
	lines := bufio.NewScanner(out)
	lines.Scan() // the greeting
	if !lines.Scan() || lines.Text() != `{"log":"1"}` {
		t.Fatalf("got %q", lines.Text())
	}
	if runtime.GOOS == "linux" {
		limits, _ := os.ReadFile(fmt.Sprintf("/proc/%d/limits", cmd.Process.Pid))
		if !strings.Contains(strings.Join(strings.Fields(string(limits)), " "), "Max open files 0 0") {
			t.Errorf("it could open files:\n%s", limits)
		}
	}
	_ = in.Close()
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func TestAnotherProgramIsNoEngine(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, everything)
	l.engine = script.NewEngine(func() (string, error) { return testenv.Program(t), nil }, 0)
	if _, err := l.run(code(`return 1`)); err == nil || err.Code != tangram.CodeUnsupportedRequirement || !strings.Contains(err.Message, "same release") {
		t.Errorf("got %v", err)
	}
}
