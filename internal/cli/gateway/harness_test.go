package gateway

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tangram-gen/tangram-gen/examples/library/server"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// TestMain lets the test's binary stand in for the program, which spares a link.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "tangram-gateway" {
		Main()
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A site is an operator's machine: a store, keys, and a connection to a library that notes its requests.
type site struct {
	*testing.T
	dir, store, backend string
	env                 []string

	mu       sync.Mutex
	library  http.Handler
	requests map[string]int // by method and path
}

func newSite(t *testing.T, location string) *site {
	s := &site{T: t, dir: t.TempDir(), store: location}
	s.restock()
	if location == "" {
		s.store = filepath.Join(s.dir, "store.db")
	}
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests[r.Method+" "+r.URL.Path]++
		library := s.library
		s.mu.Unlock()
		library.ServeHTTP(w, r)
	}))
	t.Cleanup(backend.Close)
	s.backend = backend.URL
	s.env = append(s.env, "PATH="+os.Getenv("PATH"), "TANGRAM_GATEWAY_STORE="+s.store, "TANGRAM_GATEWAY_KEYS="+s.path("keys"), "CARD="+server.Card, "HOOK=hook-secret", "GORACE=atexit_sleep_ms=0")
	s.ok("connection", "add", "library", s.example("library/openapi.yaml"), "--backend", s.backend,
		"--secret", "token=env:CARD", "--webhook", "github", "--secret", "webhook=env:HOOK")
	return s
}

func (s *site) restock() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.library, s.requests = server.New(), map[string]int{}
}

func (s *site) reached(request string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[request]
}

func (s *site) path(name string) string    { return filepath.Join(s.dir, name) }
func (s *site) example(name string) string { return filepath.Join(testenv.Root(s), "examples", name) }

type outcome struct {
	status int
	text   string
	Data   struct {
		Token, Address, Summary string
		Approvals               []struct{ ID, State string }
		Events                  []map[string]any
		Keys                    []struct{ ID string }
	}
	Error struct{ Code, Message, Approval string }
}

// run runs a command in this process.
func (s *site) run(args ...string) (o outcome) {
	var stdout, stderr bytes.Buffer
	o.status = run(s.Context(), append([]string{"--store", s.store, "--keys", s.path("keys")}, args...), strings.NewReader(""), &stdout, &stderr)
	o.text = stdout.String() + stderr.String()
	_ = json.Unmarshal(stdout.Bytes(), &o)
	return o
}

func (s *site) ok(args ...string) outcome {
	s.Helper()
	o := s.run(args...)
	if o.status != 0 {
		s.Fatalf("%v: exit %d: %s", args, o.status, o.text)
	}
	return o
}

func (s *site) contains(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("%s\nlacks %s", text, part)
		}
	}
}

// command returns one that runs in a process of its own.
func (s *site) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(s.Context(), must(os.Executable()), args...)
	command.Args[0], command.Env, command.Dir = "tangram-gateway", s.env, "/"
	return command
}

type replica struct {
	*exec.Cmd
	address string
	log     bytes.Buffer // complete once it has ended
}

func (s *site) serve(flags ...string) *replica {
	s.Helper()
	r := &replica{Cmd: s.command(append([]string{"serve", "--log-level", "debug"}, flags...)...)}
	r.Stderr = &r.log
	stdout := must(r.StdoutPipe())
	must(0, r.Start())
	s.Cleanup(func() {
		r.kill()
		if strings.Contains(r.log.String(), "DATA RACE") {
			s.Error(r.log.String())
		}
	})
	var ready outcome
	if line, _ := bufio.NewReader(stdout).ReadBytes('\n'); json.Unmarshal(line, &ready) != nil || ready.Data.Address == "" {
		s.Fatalf("serve printed %s", line)
	}
	r.address = ready.Data.Address
	return r
}

func (r *replica) kill() {
	_ = r.Process.Kill()
	_ = r.Wait()
}

// post returns the status 0 if there is no whole answer.
func post(url, body string, header ...string) (o outcome) {
	req := must(http.NewRequest(http.MethodPost, url, strings.NewReader(body)))
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return o
	}
	defer resp.Body.Close()
	if text, err := io.ReadAll(resp.Body); err == nil && json.Unmarshal(text, &o) == nil {
		o.status, o.text = resp.StatusCode, string(text)
	}
	return o
}

func invoke(address, token, body string) outcome {
	return post(address+"/v1/invoke", body, "Authorization", "Bearer "+token)
}
