package skill

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

const entry = "scripts/tangram_agent.py"

// pythonPath is the interpreter itself: a version manager's shim costs more than a call.
var pythonPath = sync.OnceValues(func() (string, error) {
	path, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	return string(path), err
})

func interpreter(t testing.TB) string {
	path, err := pythonPath()
	if err != nil {
		t.Fatalf("the tests need python3 on PATH: %v", err)
	}
	return path
}

func load(t testing.TB, path string) *ir.Graph {
	g, findings := loader.Load(t.Context(), path, loader.Options{})
	if g == nil {
		t.Fatal(findings)
	}
	return g
}

// A folder is a skill on disk.
type folder struct {
	t   testing.TB
	dir string
	env []string
}

func write(t testing.TB, g *ir.Graph, opts Options) folder {
	output, err := Generate(g, opts)
	if err != nil {
		t.Fatal(err)
	}
	output.Dir = filepath.Join(t.TempDir(), Name(g.Name))
	if _, err := gen.Write(output); err != nil {
		t.Fatal(err)
	}
	return folder{t: t, dir: output.Dir}
}

func notes(t testing.TB, opts Options) folder { return write(t, load(t, "testdata/notes.yaml"), opts) }

func permit(patterns ...string) Options {
	return Options{Policy: ir.Policy{Allow: patterns, Confirmed: patterns}}
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) read(name string) string {
	data, err := os.ReadFile(f.path(name))
	if err != nil {
		f.t.Fatal(err)
	}
	return string(data)
}

func (f folder) put(name, text string) {
	err := errors.Join(os.MkdirAll(filepath.Dir(f.path(name)), 0o755), os.WriteFile(f.path(name), []byte(text), 0o644))
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f folder) remove(name string) {
	if err := os.Remove(f.path(name)); err != nil {
		f.t.Fatal(err)
	}
}

type answer struct {
	status int
	text   string
	Data   map[string]json.RawMessage
	Error  struct {
		Code, Message string
		Status        int
		Failures      []struct{ Path string }
	}
}

func (f folder) run(stdin string, args ...string) answer {
	f.t.Helper()
	return f.python(stdin, append([]string{"-I", "-S", f.path(entry)}, args...)...)
}

func (f folder) python(stdin string, args ...string) answer {
	f.t.Helper()
	command := exec.CommandContext(f.t.Context(), interpreter(f.t), args...)
	var stderr bytes.Buffer
	command.Stdin, command.Stderr, command.Env = strings.NewReader(stdin), &stderr, append(os.Environ(), f.env...)
	stdout, _ := command.Output()
	a := answer{status: command.ProcessState.ExitCode(), text: string(stdout)}
	if err := json.Unmarshal(stdout, &a); err != nil || stderr.Len() > 0 || strings.Count(a.text, "\n") != 1 {
		f.t.Fatalf("%q printed no single envelope: %v\n%s%s", args, err, stdout, &stderr)
	}
	return a
}

func (a answer) expect(t testing.TB, status int, code string) answer {
	t.Helper()
	if a.status != status || a.Error.Code != code {
		t.Errorf("want exit %d and code %q, got exit %d: %.400s", status, code, a.status, a.text)
	}
	return a
}

// A backend answers every request alike, and notes what it got.
type backend struct {
	url  string
	mu   sync.Mutex
	seen []string
}

func serve(t testing.TB, contentType, body string) *backend {
	b := new(backend)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent, _ := io.ReadAll(r.Body)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.seen = append(b.seen, strings.Join(strings.Fields(r.Method+" "+r.RequestURI+" "+r.Header.Get("Authorization")), " ")+" "+string(sent))
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	b.url = server.URL
	return b
}

// take returns the requests since it was last called, one to a line.
func (b *backend) take() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	seen := strings.TrimSpace(strings.Join(b.seen, "\n"))
	b.seen = nil
	return seen
}
