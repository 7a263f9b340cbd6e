package skill

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

// program runs Python that has imported the skill's client, with bytecode on, and returns what it prints.
func (f folder) program(code string) string {
	f.t.Helper()
	const prelude = `import sys
sys.path.insert(0, sys.argv[1])
from tangram_agent import Client, Error
def show(call, *args, **options):
    try:
        print(repr(call(*args, **options)))
    except Error as error:
        assert error.__context__ is None or error.code == "capability_graph_stale"
        print(error.code, *error.details)
`
	printed, err := exec.CommandContext(f.t.Context(), interpreter(f.t), "-I", "-S", "-c", prelude+code, f.path("scripts")).CombinedOutput()
	if err != nil {
		f.t.Fatalf("%v: %s", err, printed)
	}
	return strings.TrimSpace(string(printed))
}

func TestClientKeepsThePolicyAndHidesWhatTheRunnerDoes(t *testing.T) {
	t.Parallel()
	server := serve(t, "application/json", `{"id": 9007199254740993, "size": 1.5, "email": "a@example.com"}`)
	opts := permit("Notes.Create")
	opts.Backends, opts.Policy.Scopes = []string{server.url}, []ir.Scope{{Hide: []string{"email"}}}
	f := notes(t, opts)
	got := f.program(`api = Client()
show(api.call, "Notes.Nope")
show(api.call, "Notes.Create", {"text": "é", "size": 2**64 + 1})
show(api.call, "Notes.Delete", {"id": "n1"})
show(api.call, "Notes.Create", {"text": 7})
show(api.call, "Notes.Create", {"text": "[hidden]"})
show(api.call, "Notes.Create", {"text": object()})
show(api.call, "--backend=x")
show(Client, permit="*")
`)
	want := `invalid_arguments
{'id': 9007199254740993, 'size': 1.5, 'email': '[hidden]'}
policy_denied
invalid_input failures
invalid_input failures
invalid_arguments
invalid_arguments
invalid_arguments`
	if sent := server.take(); got != want || sent != `POST /notes {"text":"é","size":18446744073709551617}` {
		t.Errorf("it printed\n%s\nand sent\n%s", got, sent)
	}
	f.run("", "verify").expect(t, 0, "") // the import has left no bytecode

	f.put("assets/policy.json", f.read("assets/policy.json")+" ")
	if got := f.program("show(Client)"); got != "capability_graph_stale" {
		t.Errorf("a changed skill gives %s", got)
	}
}

func TestClientKeepsThePins(t *testing.T) {
	t.Parallel()
	server := serve(t, "application/json", "{}")
	code, want := "import json\napi = Client()\n", ""
	for _, call := range scopedCalls {
		code, want = code+fmt.Sprintf("show(api.call, %q, json.loads(%q))\n", call.ref, call.input), want+call.code+"\n"
	}
	if got := forge(t, server.url).program(code); got != strings.TrimSpace(want) || server.take() != "" {
		t.Errorf("it printed\n%s\nand not\n%s", got, want)
	}
}

func TestClientGivesAllItemsOrFails(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.RawQuery == "" {
			w.Header().Set("Link", `</notes?page=2>; rel="next"`)
		}
		_, _ = io.WriteString(w, `["`+r.URL.RawQuery+`"]`)
	}))
	defer server.Close()
	f := notes(t, Options{Backends: []string{server.URL}})
	got := f.program("api = Client()\nshow(api.all, 'Notes.List', limit=2)\nshow(api.all, 'Notes.List', limit=1)\n")
	if want := "['', 'page=2']\ninvalid_arguments"; got != want {
		t.Errorf("it printed\n%s", got)
	}

	example := regexp.MustCompile("(?s)```python\n(.*?)```").FindStringSubmatch(f.read("SKILL.md"))
	command := exec.CommandContext(t.Context(), interpreter(t), "-B", "-c", example[1])
	command.Dir = f.dir
	if printed, err := command.CombinedOutput(); err != nil || string(printed) != "['']\n" {
		t.Errorf("the example of SKILL.md: %v: %s", err, printed)
	}
	if got := f.program(fmt.Sprintf("sys.path.insert(0, %q)\nshow(Client)", forge(t).path("scripts"))); got != "unsupported_requirement" {
		t.Errorf("a second skill gives %s", got)
	}
}
