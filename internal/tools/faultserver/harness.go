// Package faultserver drives a runtime through faulty calls to a loopback server,
// and checks that each ends as it must. runtime/conformance/README.md has the protocol.
package faultserver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

const (
	seed          = 1
	calls         = 1000
	inFlight      = 16
	driverTimeout = 3 * time.Minute
)

// Setup is the first line to a driver: how to make its client.
type Setup struct {
	Table       string            `json:"table"`
	BaseURL     string            `json:"baseUrl"`
	Token       string            `json:"token"`
	Credentials map[string]string `json:"credentials"`
	Retries     int               `json:"retries"`
	BackoffMs   int               `json:"backoffMs"`
	Limits      map[string]int    `json:"limits"`
}

// Run starts driver, which must not have been started, and fails t for each thing that its runtime does wrong.
func Run(t testing.TB, driver *exec.Cmd) {
	t.Helper()
	s := newServer(newScenarios(seed, calls))
	defer s.close()
	d := start(t, driver)
	defer d.stop()

	d.write(Setup{
		Table:   filepath.Join(testenv.Root(t), "runtime/conformance/tables/feed.json"),
		BaseURL: s.api.URL, Token: token, Credentials: map[string]string{"key": apiKey},
		Retries: retries, BackoffMs: 1, Limits: map[string]int{"responseBytes": bodyLimit, "eventBytes": bodyLimit},
	})
	outcomes := d.send(s.scenarios)
	d.write(map[string]bool{"end": true})
	var last struct{ Left *int }
	d.read(&last)
	if last.Left == nil || *last.Left != 0 {
		t.Errorf("goroutines, threads or tasks are left: %s", d.lines.Text())
	}
	for end := time.Now().Add(3 * time.Second); s.open.Load() > 0 && time.Now().Before(end); {
		time.Sleep(5 * time.Millisecond)
	}
	problems := s.check(outcomes)
	for _, problem := range problems[:min(len(problems), 20)] {
		t.Error(problem)
	}
}

// check returns what went wrong, while the driver is still running.
func (s *server) check(outcomes map[int]Outcome) (problems []string) {
	if open, strayed := s.open.Load(), s.strayed.Load(); open+strayed > 0 {
		problems = append(problems, fmt.Sprintf("%d connections are left open, and %d requests went to another origin", open, strayed))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	owners := map[string]int{}
	for id, scenario := range s.scenarios {
		keys := s.keys[id]
		problem := scenario.check(outcomes[id], keys)
		if scenario.hasIdempotencyKey && len(keys) > 0 {
			if other, taken := owners[keys[0]]; taken {
				problem = fmt.Sprint("it has the idempotency key of call ", other)
			}
			owners[keys[0]] = id
		}
		if problem != "" {
			problems = append(problems, fmt.Sprintf("call %d (%s, %s %d, %d times): %s", id, scenario.Ref, scenario.name, scenario.status, scenario.times, problem))
		}
	}
	return problems
}

func (s *scenario) check(got Outcome, keys []string) string {
	refused := s.status == 429 // the one fault that comes before the action
	switch want := s.want; {
	case s.hasIdempotencyKey && slices.ContainsFunc(keys, func(key string) bool { return key == "" || key != keys[0] }):
		return fmt.Sprintf("its attempts have the idempotency keys %q", keys)
	case s.irreversible && !s.hasIdempotencyKey && !refused && len(keys) > 1:
		return fmt.Sprintf("an Irreversible action ran %d times", len(keys))
	case got.Error != want.Error || got.Status != want.Status || got.MayHaveHappened != want.MayHaveHappened || !sameJSON(got.Result, want.Result):
		gotLine, _ := json.Marshal(got)
		wantLine, _ := json.Marshal(want)
		return fmt.Sprintf("got %s, want %s", gotLine, wantLine)
	case s.attempts > 0 && len(keys) != s.attempts:
		return fmt.Sprintf("it arrived %d times, want %d", len(keys), s.attempts)
	}
	return ""
}

func sameJSON(a, b []byte) bool {
	var x, y any
	_, _ = json.Unmarshal(a, &x), json.Unmarshal(b, &y) // a missing result is null
	return reflect.DeepEqual(x, y)
}

// A process is a running driver.
type process struct {
	t     testing.TB
	in    *json.Encoder
	lines *bufio.Scanner
	stop  func()
}

func start(t testing.TB, driver *exec.Cmd) *process {
	var stderr bytes.Buffer
	driver.Stderr, driver.WaitDelay = &stderr, time.Second
	stdin, err := driver.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	stdout, err := driver.StdoutPipe()
	if err == nil {
		err = driver.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	watchdog := time.AfterFunc(driverTimeout, func() { _ = driver.Process.Kill() })
	return &process{t, json.NewEncoder(stdin), bufio.NewScanner(stdout), func() {
		if _ = stdin.Close(); t.Failed() {
			watchdog.Reset(time.Second)
		}
		if err := driver.Wait(); err != nil || stderr.Len() > 0 {
			t.Errorf("the driver ended with %v, and wrote to standard error:\n%s", err, &stderr)
		}
		watchdog.Stop()
	}}
}

func (p *process) write(line any) {
	if err := p.in.Encode(line); err != nil {
		p.t.Fatal("the driver stopped reading:", err)
	}
}

func (p *process) read(into any) {
	if !p.lines.Scan() {
		p.t.Fatal("the driver stopped answering:", p.lines.Err())
	}
	line := p.lines.Text()
	if strings.Contains(line, token) || strings.Contains(line, apiKey) {
		p.t.Fatal("a credential leaked:", line)
	}
	if err := json.Unmarshal([]byte(line), into); err != nil {
		p.t.Fatalf("%v: %s", err, line)
	}
}

func (p *process) send(scenarios []*scenario) map[int]Outcome {
	outcomes := map[int]Outcome{}
	for i := range len(scenarios) + inFlight {
		if i >= inFlight {
			var o Outcome
			p.read(&o)
			outcomes[o.ID] = o
		}
		if i < len(scenarios) {
			p.write(scenarios[i].Request)
		}
	}
	return outcomes
}
