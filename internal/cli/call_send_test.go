package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const depotDocument = `openapi: 3.1.0
info: {title: Depot, version: "1"}
security: [{oauth: [read]}]
components:
  securitySchemes:
    oauth: {type: oauth2, flows: {clientCredentials: {tokenUrl: /token, scopes: {read: ""}}}}
paths:
  /crates:
    get:
      operationId: list
      parameters: [{name: cursor, in: query, schema: {type: string}}]
      responses:
        "200": {content: {application/json: {schema: {properties: {crates: {type: array}, next_cursor: {type: string}}}}}}
    post:
      operationId: create
      parameters: [{name: X-Idempotency-Key, in: header, required: true, schema: {type: string}}]
  /events:
    get:
      operationId: watch
      responses: {"200": {content: {application/jsonl: {}}}}
  /blob:
    put:
      operationId: echo
      requestBody: {content: {application/octet-stream: {}}}
      responses: {"200": {content: {application/octet-stream: {}}}}
`

// depot returns a function that calls an operation of depotDocument on a server.
func depot(t *testing.T, handle http.HandlerFunc) (call func(input string, args ...string) outcome, requests *atomic.Int32) {
	url, requests := countingServer(t, handle)
	document := tempFile(t, "depot.yaml", depotDocument)
	return func(input string, args ...string) outcome {
		return execute(t, input, append([]string{"call", document, "--backend", url}, args...)...)
	}, requests
}

func resultOf(o outcome) string {
	text, _ := json.Marshal(o.Data["result"])
	return string(text)
}

func TestCallCollectsPages(t *testing.T) {
	call, requests := depot(t, func(w http.ResponseWriter, r *http.Request) {
		page, ok := map[string]string{"": `{"crates":[1,2],"next_cursor":"a"}`, "a": `{"crates":[3]}`, "b": `{"crates":[4],"next_cursor":"gone"}`}[r.FormValue("cursor")]
		w.Header().Set("Content-Type", "application/json")
		if !ok {
			w.WriteHeader(http.StatusGone)
		}
		_, _ = io.WriteString(w, page)
	})
	if o := call("", "list", "--max-items", "2"); resultOf(o) != "[1,2]" || o.Data["more"] != true || requests.Load() != 1 {
		t.Errorf("after %d requests: %s", requests.Load(), o.stdout)
	}
	if o := call("", "list", "--max-items", "9"); resultOf(o) != "[1,2,3]" || o.Data["more"] != false {
		t.Errorf("got %s", o.stdout)
	}
	if o := call(`{"cursor":"b"}`, "list", "--max-items", "9"); resultOf(o) != "[4]" || o.status != 3 || o.Error.Status != http.StatusGone {
		t.Errorf("exit %d, %s", o.status, o.stdout)
	}
}

func TestCallLeavesAnEndlessStream(t *testing.T) {
	call, _ := depot(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "1\n2\n3\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	if o := call("", "watch", "--max-items", "2"); resultOf(o) != "[1,2]" {
		t.Errorf("got %s", o.stdout)
	}
	if o := call("", "watch", "--timeout", "0.1"); !strings.Contains(o.Error.Message, "--max-items") {
		t.Errorf("got %s", o.stdout)
	}
}

func TestADryRunSendsNothing(t *testing.T) {
	call, requests := depot(t, http.NotFound)
	t.Setenv("TANGRAM_DEPOT_TOKEN", "hush-hush")
	for flags, want := range map[string]string{"": "deny", "--allow-mutation": "confirmation_required", "--permit *": "allow"} {
		o := call("", append([]string{"create", "--dry-run", "--idempotency-key", "k1"}, strings.Fields(flags)...)...)
		curl := fmt.Sprint(o.Data["curl"])
		if o.status != 0 || o.Data["decision"] != want || strings.Contains(o.stdout, "hush") ||
			!strings.Contains(curl, "'Authorization: Bearer [redacted]'") || !strings.Contains(curl, "'X-Idempotency-Key: k1'") {
			t.Errorf("%q: exit %d, %s", flags, o.status, o.stdout)
		}
	}
	if requests.Load() != 0 {
		t.Errorf("sent %d requests", requests.Load())
	}
}

func TestCallRetriesWithOneKeyAndTraces(t *testing.T) {
	keys := make(chan string, 8)
	call, requests := depot(t, func(w http.ResponseWriter, r *http.Request) {
		keys <- r.Header.Get("X-Idempotency-Key")
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	o := call("", "create", "--permit", "*", "--retries", "1", "--trace")
	if requests.Load() != 2 || !strings.Contains(o.stderr, "attempt 2, status 503") {
		t.Fatalf("after %d requests: %s%s", requests.Load(), o.stdout, o.stderr)
	}
	if first, second := <-keys, <-keys; first == "" || first != second {
		t.Errorf("the keys were %q and %q", first, second)
	}
}

func TestCallGetsAnOAuthToken(t *testing.T) {
	call, _ := depot(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if id, secret, _ := r.BasicAuth(); r.URL.Path == "/token" && id+secret+r.FormValue("scope") == "mehushread" {
			_, _ = io.WriteString(w, `{"access_token":"granted","token_type":"Bearer"}`)
			return
		}
		_, _ = fmt.Fprint(w, r.Header.Get("Authorization") == "Bearer granted")
	})
	t.Setenv("TANGRAM_DEPOT_OAUTH_CLIENT_ID", "me")
	t.Setenv("TANGRAM_DEPOT_OAUTH_CLIENT_SECRET", "hush")
	if o := call("", "list"); resultOf(o) != "true" {
		t.Errorf("got %s", o.stdout)
	}
}

func TestFilesStayInTheirFolder(t *testing.T) {
	call, requests := depot(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if len(body) == 0 {
			w.Header().Set("Content-Length", "9") // and then the answer is cut short
		}
		_, _ = w.Write(body)
	})
	outside, inside := tempFile(t, "outside", "private"), filepath.Dir(tempFile(t, "in.bin", "\x00\xff"))
	if err := os.Symlink(filepath.Dir(outside), filepath.Join(inside, "link")); err != nil {
		t.Fatal(err)
	}
	echo := func(upload, download string) outcome {
		return call(fmt.Sprintf(`{"body":{"file":%q}}`, upload), "echo", "--permit", "*", "--files", inside, "--output", download)
	}
	for _, names := range [][2]string{
		{outside, "a"}, {"link/outside", "a"}, {"../001/outside", "a"}, {"missing", "a"},
		{"in.bin", "in.bin"}, {"in.bin", "../a"}, {"in.bin", "link/a"}, {"in.bin", ""},
	} {
		if o := echo(names[0], names[1]); o.status == 0 || o.Error.Code == tangram.CodeInternalError || requests.Load() != 0 {
			t.Fatalf("%q: after %d requests: %s", names, requests.Load(), o.stdout)
		}
	}
	if o := call("", "echo", "--permit", "*", "--files", inside, "--output", "cut", "--retries", "0"); o.status != 3 {
		t.Errorf("got %s", o.stdout)
	}
	if o := echo("in.bin", "new/out.bin"); !strings.Contains(resultOf(o), `"bytes":2`) {
		t.Errorf("got %s", o.stdout)
	}
	_ = os.Remove(filepath.Join(inside, "link"))
	var contents []string
	for _, content := range folderContents(t, inside) {
		contents = append(contents, content)
	}
	if !reflect.DeepEqual(contents, []string{"\x00\xff", "\x00\xff"}) {
		t.Errorf("the folder holds %q", folderContents(t, inside))
	}
}

func TestCallExplainsItsFlags(t *testing.T) {
	call, requests := depot(t, http.NotFound)
	for args, want := range map[string]string{
		"list --max-items 0":                      "at least 1",
		"create --max-items 5":                    "neither pages nor a stream",
		"list --output a":                         "--files DIR",
		"list --files . --output a --max-items 1": "one response",
		"list --files nowhere":                    "must name a folder",
		"list --retries -1":                       "at least 0",
		"echo --permit *":                         "--files DIR",
	} {
		if o := call(`{"body":{"file":"a"}}`, strings.Fields(args)...); !strings.Contains(o.Error.Message, want) || requests.Load() != 0 {
			t.Errorf("%s: %s", args, o.stdout)
		}
	}
}
