package app_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// A task is a process, which its start time tells from a later one with its id.
type task struct{ pid, parent, name, started string }

func liveTasks() (tasks []task) {
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		text, _ := os.ReadFile(file)
		at := strings.LastIndex(string(text), ") ")
		if at < 0 {
			continue
		}
		pid, name, _ := strings.Cut(string(text[:at]), " (")
		if fields := strings.Fields(string(text[at+2:])); fields[0] != "Z" {
			tasks = append(tasks, task{pid, fields[1], name, fields[19]})
		}
	}
	return tasks
}

func (r *running) descendants() (found []task) {
	all := liveTasks()
	for parents := []string{strconv.Itoa(r.cmd.Process.Pid)}; len(parents) > 0; parents = parents[1:] {
		for _, t := range all {
			if t.parent == parents[0] {
				found, parents = append(found, t), append(parents, t.pid)
			}
		}
	}
	return found
}

// family returns what r has started, once that includes programs with the given names.
func (r *running) family(names ...string) (tasks []task) {
	r.Helper()
	r.eventually("the app's processes ran", func() bool {
		tasks = r.descendants()
		return !slices.ContainsFunc(names, func(name string) bool {
			return !slices.ContainsFunc(tasks, func(t task) bool { return t.name == name })
		})
	})
	return tasks
}

func (u *user) allEnd(tasks []task) {
	u.Helper()
	u.eventually("all the app's processes ended", func() bool {
		return !slices.ContainsFunc(liveTasks(), func(live task) bool {
			return slices.ContainsFunc(tasks, func(t task) bool { return t.pid == live.pid && t.started == live.started })
		})
	})
}

// troubled gives the backend a child, and a family in a session of its own. It lets files make the backend hang at its start or crash.
const troubled = `
import os, subprocess, threading, time

subprocess.Popen(["sleep", "600"])
subprocess.Popen(["sh", "-c", "tail -f /dev/null; true"], start_new_session=True)
if os.path.exists("hang"):
    time.sleep(600)

def crash_when_told():
    while not os.path.exists("crash"):
        time.sleep(0.02)
    os.remove("crash")
    print("the last words")
    os._exit(7)

threading.Thread(target=crash_when_told, daemon=True).start()
`

func TestHoweverARunEndsNothingStraysAndNoDataIsLost(t *testing.T) {
	testenv.NeedAll(t)
	u := newUser(t)
	u.write(mainPy, u.read(mainPy)+troubled)
	start := func(title string) (*running, []task) {
		run := u.start("run", "todo", "--no-ui")
		run.ready()
		if a := u.add("todo", title); a.Data.Session != "attached" {
			t.Errorf("the call did not attach: %+v", a)
		}
		return run, run.family("postgres", "python", "sleep", "tail")
	}

	run, tasks := start("before the interrupt")
	run.interrupt()
	u.allEnd(tasks)

	run, tasks = start("before the hang-up")
	u.must(run.cmd.Process.Signal(syscall.SIGHUP))
	if status := run.wait(); status != 0 {
		t.Errorf("a hang-up gave status %d", status)
	}
	u.allEnd(tasks)

	run, tasks = start("before the crash")
	u.write("crash", "")
	u.refused(run.finish(), "", "exit status 7", "the last words")
	u.allEnd(tasks)

	u.write("hang", "")
	run = u.start("run", "todo", "--no-ui", "--startup-timeout", "2")
	tasks = run.family("postgres", "python")
	u.refused(run.finish(), "", "did not answer within 2s", "--startup-timeout")
	u.allEnd(tasks)
	u.must(os.Remove(u.path("hang")))

	run, tasks = start("before the kill")
	sockets := strings.Split(u.read(".preview/pgdata/postmaster.pid"), "\n")[4]
	u.must(run.cmd.Process.Kill())
	run.wait()
	u.contains(u.list("todo"), "the interrupt", "the hang-up", "the crash", "the kill") // at once, while the old database may be ending
	u.allEnd(tasks)

	for _, stale := range []string{u.path(".preview/session.json"), u.path(".preview/pgdata/postmaster.pid"), sockets} {
		if _, err := os.Stat(stale); err == nil {
			t.Errorf("%s is left", stale)
		}
	}
}

func TestStartsAtOnceShareOneApp(t *testing.T) {
	u := newUser(t)
	create := []string{"call", "todo", "Todo.Create", "--local", "--allow-mutation", "--startup-timeout", "300", "--input-json"}
	calls := []*running{u.start(append(create, `{"title": "left"}`)...), u.start(append(create, `{"title": "right"}`)...)}
	runs := []*running{u.start("run", "todo", "--no-ui", "--startup-timeout", "300"), u.start("run", "todo", "--no-ui", "--startup-timeout", "300")}
	for _, call := range calls {
		if a := call.finish(); a.status != 0 {
			t.Errorf("a call failed: %+v", a.Error)
		}
	}
	winner, loser := runs[0].next(), runs[1].next()
	if winner.Data.BackendURL == "" {
		winner, loser, runs[1] = loser, winner, runs[0]
	}
	loser.status = runs[1].wait()
	u.refused(loser, "", "already running at "+winner.Data.BackendURL)
	u.contains(u.list("todo"), "left", "right")
}

func TestARunUnderNohupOutlastsAHangUp(t *testing.T) {
	u := newUser(t)
	u.withoutDatabase("[]")
	run := u.launch("nohup", u.program, "run", "todo", "--no-ui")
	run.ready()
	u.must(run.cmd.Process.Signal(syscall.SIGHUP))
	if a := u.succeeds("call", "todo", "Todo.List", "--local"); a.Data.Session != "attached" {
		t.Errorf("the call did not attach: %+v", a)
	}
}

func TestAStartWaitsForAnotherThatIsPreparingAndSaysSo(t *testing.T) {
	u := newUser(t)
	u.withoutDatabase("[]")
	// The first start is held up where it would install: on its first use of Python.
	u.write("python", fmt.Sprintf("#!/bin/sh\ntouch held\nwhile [ -e held ]; do sleep 0.05; done\nexec %q \"$@\"\n", testenv.Tool(t, "python3.12")))
	u.must(os.Chmod(u.path("python"), 0o755))
	first := u.start("run", "todo", "--no-ui", "--python", u.path("python"))
	held := filepath.Join(u.dir, "held")
	u.eventually("the first start was held up", func() bool { _, err := os.Stat(held); return err == nil })

	hasty := u.start("call", "todo", "Todo.List", "--local", "--startup-timeout", "0.2")
	patient := u.start("call", "todo", "Todo.List", "--local")
	_, _ = hasty.stdin.Close(), patient.stdin.Close()
	u.eventually("the wait was shown", func() bool { return strings.Contains(hasty.stderr(), "Waiting for another start") })
	time.Sleep(time.Second)
	if !slices.ContainsFunc(liveTasks(), func(t task) bool { return t.pid == strconv.Itoa(hasty.cmd.Process.Pid) }) {
		t.Errorf("it gave up: %+v", hasty.finish().Error)
	}

	u.must(os.Remove(held))
	first.ready()
	if a := patient.finish(); a.Data.Session != "attached" {
		t.Errorf("the call did not attach: %+v", a)
	}
}

func TestAStartGivesUpOnAnotherThatNeverServes(t *testing.T) {
	u := newUser(t)
	u.withoutDatabase("[]")
	u.write(mainPy, u.read(mainPy)+troubled)
	u.write("hang", "")
	u.start("run", "todo", "--no-ui", "--startup-timeout", "300").family("sleep")
	u.refused(u.start("run", "todo", "--startup-timeout", "0.2").finish(), "", "another run has held", "--startup-timeout")
}
