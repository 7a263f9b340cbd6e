package servers

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// Every server has one account, and every client is generated under one name.
const (
	username = "admin"
	password = "correct-horse"
	apiName  = "api"
)

var (
	untyped  = []string{"call", "mcp", "skill"}
	typed    = []string{"go", "python", "typescript"}
	programs = append([]string{"call"}, typed...) // those that have a way around the document
)

type object = map[string]any

// A server is one that runs, and what users do with it.
type server struct {
	name     string // its folder in testdata
	url      string // the base URL that a user gives
	document []byte
	overlay  string // what a user adds to the document, if anything
	auth     string // the Authorization header of plain HTTP

	// signIn returns the credential variables for call, MCP and a skill. The
	// operator gets a token with call, since agents are not shown secrets.
	signIn func(operator *user) []string

	// jobs are done in order, and checked after the last, so those that write come first.
	jobs []job
	// jobArguments follow the URL on the command line of a typed program that runJobs runs.
	jobArguments []string

	postReads *regexp.Regexp // the paths whose POST only reads

	// misdeclared are the paths of reads whose answer is of another kind than the document says.
	// A typed method that cannot return it must fail, and point to the raw response.
	misdeclared []string
}

// A job is one thing that a user does. Each typed program prints what it saw under the job's name.
type job struct {
	name  string
	only  []string // the surfaces that can do it, if not all
	do    func(u *user) any
	check func(h *plain, saw any)
}

// generator is the path of tangram-gen.
var generator string

// begin returns the folder for a server's data.
func begin(t *testing.T) string {
	t.Helper()
	testenv.NotQuick(t, "it starts a real server")
	if generator == "" { // tests run one at a time until they call Parallel
		generator = testenv.Program(t)
	}
	t.Parallel()
	return t.TempDir()
}

// run tests the server on every surface, one after the other, since they edit the same objects.
func (s *server) run(t *testing.T) {
	w := newWorkspace(t, s)
	reads := s.reads(t, w)
	for _, surface := range slices.Concat(untyped, typed) {
		t.Run(surface, func(t *testing.T) {
			writeFile(t, w.path("files/photo.png"), photo(surface))
			credentials := s.signIn(&user{t: t, name: surface, send: w.call(nil), workspace: w})
			if slices.Contains(typed, surface) {
				s.runTyped(t, w, surface, credentials, reads)
			} else {
				s.runUntyped(t, w, surface, credentials, reads)
			}
		})
	}
}

func (s *server) runUntyped(t *testing.T, w *workspace, surface string, credentials []string, reads []read) {
	send := w.surface(t, surface, credentials)
	s.eachJob(t, surface, func(t *testing.T, j job) any {
		return j.do(&user{t: t, name: surface, send: send, workspace: w})
	})
	s.sweep(t, surface, reads, func(t *testing.T) map[string]any {
		seen := map[string]any{}
		for _, r := range reads {
			seen[r.path] = send(t, request{ref: r.ref, whole: true}).seen()
		}
		return seen
	})
}

func (s *server) runTyped(t *testing.T, w *workspace, language string, credentials []string, reads []read) {
	run := w.build(t, language)
	seen := run(t, "jobs", nil, s.url, username, password)
	s.eachJob(t, language, func(t *testing.T, j job) any {
		saw, ok := seen[j.name]
		if !ok {
			t.Fatal("the program did not do this job")
		}
		return saw
	})
	s.sweep(t, language, reads, func(t *testing.T) map[string]any {
		args := []string{s.url}
		for _, r := range reads {
			args = append(args, r.ref)
		}
		return run(t, "sweep", credentials, args...)
	})
}

func (s *server) eachJob(t *testing.T, surface string, do func(*testing.T, job) any) {
	for _, j := range s.jobs {
		if j.only == nil || slices.Contains(j.only, surface) {
			t.Run(j.name, func(t *testing.T) { j.check(s.plain(t, surface), do(t, j)) })
		}
	}
}

// photo is a surface's own file to upload. It is not valid UTF-8.
func photo(surface string) []byte {
	data := []byte("\x89PNG\r\n\x1a\n" + surface)
	for i := range 1024 {
		data = append(data, byte(i))
	}
	return data
}

func writeFile(t *testing.T, path string, data []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, data, 0o644))
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
