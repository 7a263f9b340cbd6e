// Package backend runs an app's FastAPI backend from its source.
package backend

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/tangram-gen/tangram-gen/internal/app/process"
	"github.com/tangram-gen/tangram-gen/internal/app/state"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
)

//go:embed python/tangram/*.py
var module embed.FS

// inherited are the only variables of the user's that a backend sees.
var inherited = []string{"PATH", "HOME", "TMPDIR", "LANG", "LC_ALL", "LC_CTYPE", "TERM", "SYSTEMROOT", "TEMP", "TMP", "USERPROFILE"}

// Options say how a backend is started.
type Options struct {
	Graph   *ir.Graph // what it must serve
	Python  string    // from [Spec.Prepare]
	Port    int
	Env     []string
	Timeout time.Duration // until it must answer
}

// A Backend is a running backend.
type Backend struct {
	*process.Process
	log      string
	logStart int64 // where this run's output begins
}

// URL returns the address of the backend on port.
func URL(port int) string { return "http://127.0.0.1:" + strconv.Itoa(port) }

// Log returns the path of the log of the package at root.
func Log(root string) string { return filepath.Join(root, state.Preview, "backend.log") }

// Start returns once the backend serves every operation of the graph.
func (s *Spec) Start(ctx context.Context, opts Options) (*Backend, error) {
	sdkDir := filepath.Join(s.root, state.Preview, "backend-sdk")
	files, _ := fs.Sub(module, "python") // the name is valid
	if err := errors.Join(os.RemoveAll(sdkDir), os.CopyFS(sdkDir, files)); err != nil {
		return nil, err
	}
	b := &Backend{log: Log(s.root)}
	log, err := os.OpenFile(b.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	b.logStart, err = log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(opts.Python, "-P", "-m", "tangram._serve")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.root, s.environment(opts, sdkDir), log, log
	b.Process, err = process.Start(cmd)
	if err != nil {
		return nil, fmt.Errorf("the backend cannot be started; remove %s to have it made again: %w", filepath.Dir(filepath.Dir(opts.Python)), err)
	}
	served, err := b.awaitOperations(ctx, opts)
	if err == nil {
		err = served.check(opts.Graph)
	}
	if err != nil {
		b.Stop()
		return nil, err
	}
	return b, nil
}

func (s *Spec) environment(opts Options, sdkDir string) []string {
	env := append([]string{}, opts.Env...) // of two with one name, the later wins
	for _, name := range inherited {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return append(env,
		"PYTHONPATH="+sdkDir+string(os.PathListSeparator)+s.sources, "PYTHONUNBUFFERED=1", "PYTHONDONTWRITEBYTECODE=1",
		"TANGRAM_WORKSPACE=local", "TANGRAM_APP="+path.Base(opts.Graph.Package.ID), "TANGRAM_RUNTIME="+pythonRuntime,
		"TANGRAM_ENTRY="+s.entry, "TANGRAM_PORT="+strconv.Itoa(opts.Port), "TANGRAM_LOCAL_SOURCE_DIR="+s.sources)
}

func (b *Backend) awaitOperations(ctx context.Context, opts Options) (Operations, error) {
	limited, cancel := context.WithTimeout(ctx, opts.Timeout)
	defer cancel()
	for {
		served, err := FetchOperations(limited, URL(opts.Port))
		if err == nil {
			return served, nil
		}
		select {
		case <-b.Exited():
			return nil, b.Failure()
		default:
		}
		if errors.Is(err, errNoDocument) {
			return nil, b.errorWithLog("the backend %v; leave FastAPI's openapi_url as it is", err)
		}
		if state.Pause(limited) != nil {
			return nil, b.errorWithLog("the backend did not answer within %v; fix what holds it up, or raise --startup-timeout", opts.Timeout)
		}
	}
}

// Failure describes a backend that has ended by itself.
func (b *Backend) Failure() error { return b.errorWithLog("the backend ended (%s)", b.Status()) }

// errorWithLog adds the end of the log to a message.
func (b *Backend) errorWithLog(format string, args ...any) error {
	var output []byte
	if log, err := os.Open(b.log); err == nil {
		defer log.Close()
		const enough = 16 << 10
		size, _ := log.Seek(0, io.SeekEnd) // without a log, the message stands alone
		output, _ = io.ReadAll(io.NewSectionReader(log, max(b.logStart, size-enough), enough))
	}
	if len(output) == 0 {
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("%s. %s ends:\n%s", fmt.Sprintf(format, args...), b.log, process.Tail(string(output)))
}

// Operations holds the routes that a backend serves, by operation id.
type Operations map[string][]string

var errNoDocument = errors.New("does not serve an OpenAPI document at /openapi.json")

// FetchOperations reads the live document of the backend at url.
func FetchOperations(ctx context.Context, url string) (Operations, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/openapi.json", nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request) // no proxy, no redirect
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var document struct {
		Paths map[string]map[string]json.RawMessage
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, 64<<20)).Decode(&document); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil || response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%w (status %d)", errNoDocument, response.StatusCode)
	}
	served := Operations{}
	for path, item := range document.Paths {
		for method, text := range item {
			var operation struct{ OperationID string }
			if json.Unmarshal(text, &operation) == nil && operation.OperationID != "" {
				served[operation.OperationID] = append(served[operation.OperationID], strings.ToUpper(method)+" "+path)
			}
		}
	}
	return served, nil
}

func (served Operations) check(g *ir.Graph) error {
	var problems []string
	for t := range g.Targets() {
		id, route := t.Binding.OperationID, t.Binding.Route()
		switch routes := served[id]; {
		case len(routes) == 0:
			problems = append(problems, fmt.Sprintf("%s: add the route %s with operation_id=%q", t.Action.Ref(), route, id))
		case len(routes) > 1:
			problems = append(problems, fmt.Sprintf("%s: %d routes have operation_id=%q; keep it only on %s", t.Action.Ref(), len(routes), id, route))
		case routes[0] != route:
			problems = append(problems, fmt.Sprintf("%s: %s is served as %s; make it %s", t.Action.Ref(), id, routes[0], route))
		}
	}
	if len(problems) > 0 {
		return errors.New("the backend does not serve what the manifest declares:\n  " + strings.Join(problems, "\n  "))
	}
	return nil
}

const pythonRuntime = "python-3.12"

// A Spec is what a package's pyproject.toml says of its backend.
type Spec struct {
	root         string // the package
	sources      string
	entry        string // a module's name
	dependencies []string
}

// ReadSpec reads the declaration of the package at root.
func ReadSpec(root string) (*Spec, error) {
	dir := filepath.Join(root, "manifests", "deployment", "source", "backend")
	path := filepath.Join(dir, "pyproject.toml")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the package has no backend to run: add %s, or call a running one with --backend URL", path)
	} else if err != nil {
		return nil, err
	}
	var file struct {
		Project struct{ Dependencies []string }
		Tool    struct {
			Tangram struct {
				Backend struct{ Entry, Runtime string }
			}
		}
	}
	if err := toml.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &file); err != nil {
		if decodeErr, ok := errtype.As[*toml.DecodeError](err); ok {
			line, column := decodeErr.Position()
			path += fmt.Sprintf(":%d:%d", line, column)
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	declared := file.Tool.Tangram.Backend
	entry := strings.NewReplacer("/", ".", `\`, ".").Replace(strings.TrimSuffix(strings.TrimSpace(declared.Entry), ".py"))
	s := &Spec{root: root, sources: filepath.Join(dir, "src"), entry: entry, dependencies: file.Project.Dependencies}
	switch {
	case entry == "":
		return nil, fmt.Errorf(`%s: add [tool.tangram.backend] with entry = "main", the module under src/ that defines app`, path)
	case declared.Runtime != "" && declared.Runtime != pythonRuntime:
		return nil, fmt.Errorf("%s: the runtime %q is unknown; use %q", path, declared.Runtime, pythonRuntime)
	case !s.hasEntry():
		return nil, fmt.Errorf("%s: src/ has no module %q; add it, or correct entry", path, entry)
	case slices.ContainsFunc(s.dependencies, func(d string) bool { return strings.HasPrefix(d, "-") }):
		return nil, fmt.Errorf("%s: a dependency is an installer's option; list only requirements, such as \"httpx>=0.28\"", path)
	}
	return s, nil
}

func (s *Spec) hasEntry() bool {
	module := strings.ReplaceAll(s.entry, ".", "/")
	return slices.ContainsFunc([]string{module + ".py", module + "/__init__.py"}, func(file string) bool {
		_, err := fs.Stat(os.DirFS(s.sources), file)
		return err == nil
	})
}
