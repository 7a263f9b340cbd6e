package oidctest

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// A process is a script of testdata that answers each line of JSON with another.
// It ends when its input does, so it outlives no test.
type process struct {
	mu      sync.Mutex
	input   io.Writer
	answers *json.Decoder
	log     string
}

func startProcess(t testing.TB, script string, args ...string) *process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer log.Close()
	script = filepath.Join(testenv.Root(t), "internal/tools/oidctest/testdata", script)
	command := exec.Command(testenv.Tool(t, "node22"), append([]string{script}, args...)...)
	command.Stderr = log
	input, err := command.StdinPipe()
	must(t, err)
	output, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() {
		_ = input.Close()
		_ = command.Wait() // a failure has shown in an answer
	})
	return &process{input: input, answers: json.NewDecoder(output), log: log.Name()}
}

// ask calls one of the script's functions, and decodes what it returns into result.
func (p *process) ask(t testing.TB, name string, input, result any) {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	answer := struct {
		Result any
		Error  string
	}{Result: result}
	err := json.NewEncoder(p.input).Encode([]any{name, input})
	if err == nil {
		err = p.answers.Decode(&answer)
	}
	if err != nil || answer.Error != "" {
		log, _ := os.ReadFile(p.log)
		t.Fatalf("%s: %s (%v)\n%s", name, answer.Error, err, log)
	}
}

// modules returns the node_modules of a folder of .tools.
func modules(t testing.TB, folder string) string {
	return filepath.Join(testenv.Root(t), ".tools", folder, "node_modules")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
