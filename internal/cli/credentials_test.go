package cli

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

const memosDocument = `openapi: 3.1.0
info: {title: memos, version: "1"}
security: [{inURL: []}, {oauth: []}]
paths:
  /memos/{id}:
    get: {operationId: Memos.Get, parameters: [{name: id, in: path, required: true}], responses: &ok {"200": {description: d}}}
  /memos/dump: {get: {operationId: Memos.Dump, responses: *ok}}
  /memos/wipe: {get: {operationId: Memos.Wipe, x-tangram-effect: Reversible, responses: *ok}}
  /memos/{id}/log: {get: {operationId: Memos.Log, parameters: [{name: id, in: path, required: true}], responses: *ok}}
  /files/{path}: {get: {operationId: Files.Get, parameters: [{name: path, in: path, required: true, x-multi-segment: true}], responses: *ok}}
components:
  securitySchemes:
    inURL: {type: apiKey, in: query, name: token}
    oauth: {type: oauth2, flows: {authorizationCode: {authorizationUrl: /consent, tokenUrl: /token, scopes: {}}}}
`

// memoReaders returns, by surface, what calls Memos.Get with an id and returns all that it prints.
func memoReaders(t *testing.T, backend string, policy ...string) map[string]func(id string) string {
	source, skill := tempFile(t, "memos.yaml", memosDocument), filepath.Join(t.TempDir(), "memos")
	mustExecute(t, append([]string{"generate", source, "--skill", skill}, policy...)...)
	python := testenv.Tool(t, "python3")
	input := func(id string) string { return fmt.Sprintf(`{"id":%q}`, id) }
	return map[string]func(string) string{
		"call": func(id string) string {
			return execute(t, input(id), append([]string{"call", source, "Memos.Get", "--backend", backend}, policy...)...).stdout
		},
		"mcp": func(id string) string {
			return mcpSession(t, append([]string{source, "--backend", backend}, policy...), "memos_get "+input(id))[1].Content[0].Text
		},
		"skill": func(id string) string {
			script := filepath.Join(skill, "scripts", "tangram_agent.py")
			out, _ := exec.CommandContext(t.Context(), python, script, "call", "Memos.Get", "--backend", backend, "--input-json", input(id)).Output()
			return string(out)
		},
	}
}

func TestNoSurfaceReachesADeniedPath(t *testing.T) {
	backend, requests := countingServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/memos/moved" {
			http.Redirect(w, r, "/memos/dump", http.StatusFound)
		}
	}))
	for surface, read := range memoReaders(t, backend, "--deny=Memos.Dump", "--deny=Memos.Log") {
		for _, test := range []struct {
			id, names string
			sent      int32
		}{{"m1", "", 1}, {"dump", "Memos.Dump", 0}, {"Dump.json", "Memos.Dump", 0}, {"m1/log", "Memos.Log", 0}, {"wipe", "Memos.Wipe", 0}, {"moved", "Memos.Dump", 1}} {
			said := read(test.id)
			if sent := requests.Swap(0); sent != test.sent || !strings.Contains(said, test.names) {
				t.Errorf("%s with %q sent %d requests and said %s", surface, test.id, sent, said)
			}
		}
	}
	mustFailWith(t, 3, "policy_denied", "call", tempFile(t, "memos.yaml", memosDocument), "Memos.Get",
		"--input-json", `{"id":"wipe"}`, "--backend", backend, "--allow-mutation", "--confirm")
}

func TestTheTokenTravelsInAHeaderAndIsNotShown(t *testing.T) {
	const token = "Bv6c/Jt1+Ny5=="
	t.Setenv("TANGRAM_MEMOS_TOKEN", token)
	backend, _ := countingServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != "" || r.Header.Get("Authorization") != "Bearer "+token {
			t.Errorf("got %s with %v", r.URL, r.Header)
		}
		if r.URL.Path == "/memos/refused" {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = fmt.Fprintf(w, "heard %s", url.QueryEscape(strings.ReplaceAll(token, "=", "&#61;")))
	}))
	for surface, read := range memoReaders(t, backend) {
		if said := read("refused"); !strings.Contains(said, "heard [redacted]") {
			t.Errorf("%s's error is %s", surface, said)
		}
		if said := read("m1"); surface != "call" && !strings.Contains(said, "heard [redacted]") {
			t.Errorf("%s's result is %s", surface, said)
		}
	}
}

func TestRunsShareARotatedRefreshToken(t *testing.T) {
	home := t.TempDir()
	t.Setenv("TANGRAM_HOME", home)
	t.Setenv("TANGRAM_MEMOS_OAUTH_CLIENT_ID", "app")
	t.Setenv("TANGRAM_MEMOS_OAUTH_REFRESH_TOKEN", "refresh-0")
	var mu sync.Mutex
	uses := 0
	backend, _ := countingServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case r.URL.Path != "/token":
			_, _ = fmt.Fprint(w, "a memo")
		case r.PostFormValue("refresh_token") != fmt.Sprint("refresh-", uses):
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
		default:
			uses++
			_, _ = fmt.Fprintf(w, `{"access_token":"access","refresh_token":"refresh-%d"}`, uses)
		}
	}))
	var runs sync.WaitGroup
	for surface, read := range memoReaders(t, backend) {
		runs.Go(func() {
			for range 3 {
				if said := read("m1"); !strings.Contains(said, "a memo") {
					t.Errorf("%s said %s", surface, said)
				}
			}
		})
	}
	runs.Wait()
	files, _ := filepath.Glob(filepath.Join(home, "tokens", "*.json"))
	if len(files) != 1 || uses != 9 {
		t.Fatalf("%d renewals left the files %v", uses, files)
	}
	if info, err := os.Stat(files[0]); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file has the mode %v, %v", info.Mode(), err)
	}
}
