package app_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/examples/todo"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

const (
	mainPy     = "manifests/deployment/source/backend/src/main.py"
	migrations = "manifests/deployment/migrations/main/"
	patience   = 5 * time.Minute // a cold cache is filled within it
)

var program struct {
	sync.Mutex
	path string
}

// A user has a store of their own, and a copy of the to-do app in the folder "todo".
type user struct {
	*testing.T
	dir, home, program string
	env                []string
}

func newUser(t *testing.T) *user {
	testenv.NotQuick(t, "it runs the built program")
	t.Parallel()
	program.Lock()
	defer program.Unlock()
	if program.path == "" {
		program.path = testenv.Program(t)
	}
	u := &user{T: t, dir: t.TempDir(), home: t.TempDir(), program: program.path}
	tools := filepath.Join(testenv.Root(t), ".tools")
	path := []string{filepath.Dir(u.program), filepath.Dir(testenv.Pkl(t)), filepath.Join(tools, "bin"), os.Getenv("PATH"), filepath.Join(tools, "postgres", "bin")}
	u.env = append(os.Environ(), "TANGRAM_HOME="+u.home, "BROWSER=false", "PATH="+strings.Join(path, string(os.PathListSeparator)))
	u.must(os.Mkdir(filepath.Join(u.home, "cache"), 0o755))
	for _, kind := range []string{"python", "ui"} { // all tests share what is slow to install
		shared := filepath.Join(tools, "app-cache", kind)
		u.must(os.MkdirAll(shared, 0o755))
		u.must(os.Symlink(shared, filepath.Join(u.home, "cache", kind)))
	}
	u.must(os.CopyFS(u.path(""), todo.Package))
	return u
}

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) path(file string) string { return filepath.Join(u.dir, "todo", file) }

func (u *user) read(file string) string {
	u.Helper()
	text, err := os.ReadFile(u.path(file))
	u.must(err)
	return string(text)
}

func (u *user) write(file, text string) {
	u.Helper()
	u.must(os.MkdirAll(filepath.Dir(u.path(file)), 0o755))
	u.must(os.WriteFile(u.path(file), []byte(text), 0o644))
}

// withoutDatabase replaces the backend with one that has the same routes, and whose list is the Python expression.
func (u *user) withoutDatabase(list string) {
	u.must(os.RemoveAll(u.path("manifests/deployment/dependencies.pkl")))
	source, err := todo.Package.ReadFile(mainPy)
	u.must(err)
	u.write(mainPy, strings.NewReplacer(
		"import tangram", "import os, time, tangram",
		"-> list[Todo]:\n", "-> object:\n    return "+list+"\n",
	).Replace(string(source)))
}

// An answer is a command's envelope.
type answer struct {
	status int
	stderr string
	Error  struct{ Code, Message string }
	Data   struct {
		Result                     json.RawMessage
		Session, BackendURL, UIURL string
		Apps                       []struct{ ID, Version string }
		Installed                  struct{ Root string }
		Skill                      string
	}
}

// A running is a command that has been started.
type running struct {
	*user
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
	log    string // its standard error
}

func (u *user) launch(name string, args ...string) *running {
	u.Helper()
	log, err := os.CreateTemp(u.home, "stderr")
	u.must(err)
	defer log.Close()
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = u.dir, u.env, log
	stdout, err := cmd.StdoutPipe()
	u.must(err)
	stdin, err := cmd.StdinPipe()
	u.must(err)
	u.must(cmd.Start())
	watchdog := time.AfterFunc(patience, func() { _ = cmd.Process.Kill() })
	u.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
		watchdog.Stop()
	})
	return &running{u, cmd, stdin, bufio.NewReader(stdout), log.Name()}
}

func (u *user) start(args ...string) *running { return u.launch(u.program, args...) }

func (r *running) stderr() string {
	text, _ := os.ReadFile(r.log)
	return string(text)
}

// next reads one envelope.
func (r *running) next() (a answer) {
	r.Helper()
	line, _ := r.stdout.ReadString('\n')
	a.stderr = r.stderr()
	if json.Unmarshal([]byte(line), &a) != nil {
		r.Fatalf("%v printed %q\n%s", r.cmd.Args, line, a.stderr)
	}
	return a
}

func (r *running) ready() answer {
	r.Helper()
	a := r.next()
	if a.Data.BackendURL == "" {
		r.Fatalf("%v did not start: %+v", r.cmd.Args, a.Error)
	}
	return a
}

func (r *running) wait() int {
	_, _ = io.Copy(io.Discard, r.stdout)
	_ = r.cmd.Wait()
	return r.cmd.ProcessState.ExitCode()
}

func (r *running) finish() answer {
	r.Helper()
	_ = r.stdin.Close()
	a := r.next()
	a.status = r.wait()
	return a
}

func (r *running) interrupt() {
	r.Helper()
	r.must(r.cmd.Process.Signal(os.Interrupt))
	if status := r.wait(); status != 0 {
		r.Fatalf("an interrupt gave status %d\n%s", status, r.stderr())
	}
}

func (u *user) succeeds(args ...string) answer {
	u.Helper()
	a := u.start(args...).finish()
	if a.status != 0 {
		u.Fatalf("%v: status %d: %+v\n%s", args, a.status, a.Error, a.stderr)
	}
	return a
}

func (u *user) add(app, title string) answer {
	u.Helper()
	return u.succeeds("call", app, "Todo.Create", "--local", "--allow-mutation", "--input-json", `{"title": "`+title+`"}`)
}

func (u *user) list(app string, flags ...string) string {
	u.Helper()
	return string(u.succeeds(append([]string{"call", app, "Todo.List", "--local"}, flags...)...).Data.Result)
}

// refused checks that a is a failure with the code, "" being that of the runtime, and a message that has the phrases.
func (u *user) refused(a answer, code string, phrases ...string) {
	u.Helper()
	code = cmp.Or(code, "local_runtime_failed")
	if a.status == 0 || a.Error.Code != code {
		u.Errorf("status %d with %+v, want %s", a.status, a.Error, code)
	}
	u.contains(a.Error.Message, phrases...)
}

func (u *user) contains(text string, phrases ...string) {
	u.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			u.Errorf("%q is not in: %s", phrase, text)
		}
	}
}

func (u *user) eventually(what string, holds func() bool) {
	u.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatalf("it never happened that %s", what)
		}
	}
}
