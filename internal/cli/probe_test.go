//go:build unix

package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/creack/pty"
)

const staleDocument = `openapi: 3.1.0
info: {title: Pets, version: "1"}
paths:
  /pet:
    get:
      responses:
        "200":
          description: OK
          content: {application/json: {schema: {properties: {age: {type: string}}}}}
`

func TestProbe(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path != "/pet" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"age": 7}`)
	}))
	defer server.Close()
	dir := t.TempDir()
	source, fixes, sarif := filepath.Join(dir, "api.yaml"), filepath.Join(dir, "fixes.json"), filepath.Join(dir, "log.sarif")
	if err := os.WriteFile(source, []byte(staleDocument), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		flags    []string
		status   int
		printed  string
		requests int32
	}{
		{nil, 2, "--backend", 0},
		{[]string{"--backend", server.URL, "--rate", "0"}, 2, "--rate", 0},
		{[]string{"--backend", server.URL, "--fix", source}, 2, "was not written by probe", 0},
		{[]string{"--backend", server.URL, "--deny", "*"}, 3, "the policy denies it", 0},
		{[]string{"--backend", server.URL + "/locked"}, 3, `"clean":false`, 1},
		{[]string{"--backend", server.URL, "--findings", "github", "--sarif", sarif, "--fix", fixes}, 1, "line=9,col=62,title=probe.type::", 1},
		{[]string{"--backend", server.URL, "--overlay", fixes}, 0, `"clean":true`, 1},
	} {
		var out strings.Builder
		requests.Store(0)
		status := run(t.Context(), append([]string{"probe", source}, c.flags...), nil, &out, &out)
		if status != c.status || !strings.Contains(out.String(), c.printed) || strings.Contains(out.String(), "\r") || requests.Load() != c.requests {
			t.Errorf("%v: exit %d after %d requests: %s", c.flags, status, requests.Load(), &out)
		}
	}
	if log, _ := os.ReadFile(sarif); !strings.Contains(string(log), `"ruleId": "probe.type"`) {
		t.Errorf("the SARIF log is %s", log)
	}

	t.Setenv("TERM", "xterm")
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	go func() {
		defer terminal.Close()
		run(t.Context(), []string{"probe", source, "--backend", server.URL}, nil, terminal, terminal)
	}()
	if shown, _ := io.ReadAll(screen); !strings.Contains(string(shown), "0 of 1 reads: ") || !strings.Contains(string(shown), "1 mismatch in 1 of 1 read") {
		t.Errorf("a terminal showed %q", shown)
	}
}
