package cli

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// echoRequest answers with the request as one line of text.
func echoRequest(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", r.Method, r.RequestURI, r.Header.Get("Content-Type"), body)))
}

func TestCallGoesAroundTheDocument(t *testing.T) {
	call, _ := depot(t, echoRequest)
	files := filepath.Dir(tempFile(t, "a.txt", "contents"))
	for _, test := range []struct{ input, args, want string }{
		{`{"cursor":7}`, "list|--no-validate", "GET /crates?cursor=7"},
		{`{"cursor":"a"}`, "list|--query=tag=x,y|--query=tag=z|--query=cursor=b", "GET /crates?tag=x%2Cy&tag=z&cursor=b"},
		{"", `create|--permit=create|--body-field=n=7|--body-field=s=a b|--body-field=o={"a":"1"}`, `POST /crates application/json {"n":7,"s":"a b","o":{"a":"1"}}`},
		{"", "create|--permit=create|--body-field=n=7|--content-type=application/x-www-form-urlencoded", "POST /crates application/x-www-form-urlencoded n=7"},
		{"{}", "GET /status?a=1|--raw|--query=b=2", "GET /status?a=1&b=2"},
		{"[1]", "post /bulk|--raw|--allow-mutation|--confirm", "POST /bulk application/json [1]"},
		{`"a,b"`, "PUT /bulk|--raw|--permit=PUT /bulk|--content-type=text/csv", "PUT /bulk text/csv a,b"},
		{`{"file":"a.txt"}`, "PUT /bulk|--raw|--permit=PUT /b*|--files=" + files, "PUT /bulk text/plain contents"},
	} {
		if o := call(test.input, strings.Split(test.args, "|")...); o.Data["result"] != test.want {
			t.Errorf("%s: got %s, want %s", test.args, o.stdout, test.want)
		}
	}
	o := call(`{"doc":{"file":"a.txt"}}`, "POST /bulk", "--raw", "--permit=*", "--files", files, "--content-type=multipart/form-data")
	if sent, _ := o.Data["result"].(string); !strings.Contains(sent, `name="doc"; filename="a.txt"`) || !strings.Contains(sent, "contents") {
		t.Errorf("got %s", o.stdout)
	}
	call("", "GET /status", "--raw", "--files", files, "--output", "status.txt")
	if saved, err := os.ReadFile(filepath.Join(files, "status.txt")); string(saved) != "GET /status" {
		t.Errorf("saved %q: %v", saved, err)
	}
}

func TestCallRefusesWhatGoesAroundThePolicy(t *testing.T) {
	call, requests := depot(t, echoRequest)
	for _, test := range []struct{ input, args, code, says string }{
		{"", "GET /status", "invalid_arguments", "add --raw"},
		{"", "list|--raw", "invalid_arguments", "a method and a path"},
		{`{"a":1}`, "GET /status|--raw", "invalid_arguments", "--query"},
		{"", "GET /status|--raw|--max-items=2", "invalid_arguments", "--max-items"},
		{"", "list|--query=tag", "invalid_arguments", "NAME=VALUE"},
		{"", "list|--body-field=o={a}", "invalid_arguments", "JSON"},
		{"", "list|--query=_method=DELETE", "invalid_arguments", "override"},
		{"", "GET /../status|--raw", "invalid_input", "path segment"},
		{"", "POST /bulk|--raw", "policy_denied", "add --allow-mutation --confirm"},
		{"", "POST /bulk|--raw|--allow-mutation", "confirmation_required", "add --confirm"},
		{"", "POST /Crates/|--raw|--allow-mutation|--confirm|--deny=create", "policy_denied", "remove the --deny"},
		{"", "GET /admin/a|--raw|--deny=GET /admin/*", "policy_denied", "remove the --deny"},
	} {
		if o := call(test.input, strings.Split(test.args, "|")...); o.Error.Code != test.code || !strings.Contains(o.Error.Message, test.says) {
			t.Errorf("%s: got %s", test.args, o.stdout)
		}
	}
	if o := call("{}", "POST /bulk", "--raw", "--dry-run"); o.Data["decision"] != "deny" || o.Data["body"] != "{}" {
		t.Errorf("got %s", o.stdout)
	}
	if requests.Load() != 0 {
		t.Errorf("%d requests were sent", requests.Load())
	}
}

func TestAPlainCallSaysThatThereIsMore(t *testing.T) {
	call, _ := depot(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		pages := map[string]string{"": `{"crates":[1,2],"next_cursor":"a","total":3}`, "a": `{"crates":[3]}`}
		_, _ = io.WriteString(w, pages[r.FormValue("cursor")])
	})
	if o := call("", "list"); o.Data["more"] != true || o.Data["total"] != 3.0 {
		t.Errorf("the first page: %s", o.stdout)
	}
	if o := call(`{"cursor":"a"}`, "list"); o.status != 0 || o.Data["more"] != nil || o.Data["total"] != nil {
		t.Errorf("the last page: %s", o.stdout)
	}
}

func TestCallEarnsNo406(t *testing.T) {
	const document = `openapi: 3.1.0
info: {title: Reports}
paths:
  /report:
    get: {operationId: get, responses: {"200": {content: {text/csv: {}}}}}
    post: {operationId: make, responses: {"200": {content: {text/csv: {}}}}}
    delete: {operationId: drop, responses: {"204": {}}}
  /events:
    get: {operationId: watch, responses: {"200": {content: {application/jsonl: {}}}}}
`
	var asked atomic.Value
	url, requests := countingServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		accept := r.Header.Get("Accept")
		asked.Store(accept)
		if accept != "*/*" && !strings.Contains(accept, "application/json;") { // as a framework whose one renderer is JSON
			w.WriteHeader(http.StatusNotAcceptable)
		}
		_, _ = io.WriteString(w, "1\n")
	}))
	source := tempFile(t, "reports.yaml", document)
	for _, test := range []struct {
		args, accept string
		requests     int32
	}{
		{"get", "*/*", 2}, {"make", "text/csv, application/json;q=0.1", 1}, {"drop", "*/*", 1},
		{"watch --max-items=1", "application/jsonl, application/json;q=0.1", 1},
	} {
		requests.Store(0)
		mustExecute(t, append([]string{"call", source, "--backend", url, "--permit=*"}, strings.Fields(test.args)...)...)
		if asked.Load() != test.accept || requests.Load() != test.requests {
			t.Errorf("%s: %d requests, the last with Accept: %s", test.args, requests.Load(), asked.Load())
		}
	}
}

func TestCallShowsAllThatTheServerSaid(t *testing.T) {
	call, _ := depot(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.Method + r.FormValue("cursor") {
		case "POST":
			w.Header().Set("Location", "/crates/7")
			w.WriteHeader(http.StatusCreated)
		case "GETbroken":
			http.Error(w, "the disk is full", http.StatusNotImplemented)
		default:
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, "not \xff JSON")
		}
	})
	if o := call("", "create", "--permit=create"); o.Data["location"] != "/crates/7" {
		t.Errorf("got %s", o.stdout)
	}
	if o := call(`{"cursor":"broken"}`, "list"); !strings.Contains(o.Error.Message, "the disk is full") {
		t.Errorf("got %s", o.stdout)
	}
	if o := call("", "list", "--raw-response"); o.stdout != "not \xff JSON" || !strings.Contains(o.stderr, "HTTP 200\n") || o.status != 0 {
		t.Errorf("exit %d with %q and %q", o.status, o.stdout, o.stderr)
	}
}

func TestARawResponseShowsNoHiddenField(t *testing.T) {
	call, _ := depot(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Link", `</crates?cursor=c2>; rel="next"`)
		_, _ = io.WriteString(w, `{"next_cursor": "c2"}`)
	})
	o := call("", "list", "--raw-response", "--hide=next_cursor")
	if o.stdout != `{"next_cursor": "[hidden]"}` || !strings.Contains(o.stderr, "Link: [hidden]\n") {
		t.Errorf("got %q and %q", o.stdout, o.stderr)
	}
}
