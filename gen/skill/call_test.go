package skill

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

func TestThePolicyIsFixed(t *testing.T) {
	t.Parallel()
	policy := ir.Policy{Allow: []string{"Notes.Create", "PUT *"}, Confirmed: []string{"Notes.Create", "Notes.Delete"}, Deny: []string{"getNote"}}
	f, b := notes(t, Options{Policy: policy}), serve(t, "application/json", `{"z": 1.10, "a": "é", "n": 12345678901234567890}`)
	f.env = []string{"TANGRAM_NOTES_TOKEN=secret"}
	audit := filepath.Join(t.TempDir(), "logs", "audit.jsonl")
	for ref, code := range map[string]string{"Notes.Get": "policy_denied", "Notes.Delete": "policy_denied", "Notes.Update": "confirmation_required"} {
		f.run(`{"id": "n1"}`, "call", ref, "--backend", b.url, "--audit-path", audit).expect(t, 3, code)
	}
	f.run(`{"id": "n1"}`, "call", "Notes.Update", "--backend", b.url, "--confirm").expect(t, 2, "invalid_arguments")
	a := f.run(`{"text": "hi"}`, "call", "--backend="+b.url, "POST /notes", "--audit-path", audit)

	const want = `{"data":{"bindingId":"openapi/notes#Notes.Create@createNote","result":{"a":"\u00e9","n":12345678901234567890,"z":1.10}},"ok":true,"schemaVersion":"1"}`
	if sent := b.take(); a.text != want+"\n" || sent != `POST /notes Bearer secret {"text":"hi"}` {
		t.Errorf("sent %s\nprinted %s", sent, a.text)
	}
	if log, err := os.ReadFile(audit); strings.Count(string(log), `"outcome":"denied"`) != 3 || strings.Count(string(log), "\n") != 4 {
		t.Errorf("audit log: %s, %v", log, err)
	}
	if stored := f.read("assets/policy.json"); strings.Contains(stored, "*") || !strings.Contains(stored, "\n"+`{"action":"Notes.Update","method":"PUT","path":"/notes/{id}","effect":"Reversible","decision":"confirmation_required"}`) {
		t.Errorf("the policy is not stored as the actions matched:\n%s", stored)
	}
}

// No case here reaches the network: each asks for a denied action, and a
// backend that is refused is refused before the policy is consulted.
func TestBackendsAreLoopbackOrLocked(t *testing.T) {
	t.Parallel()
	g := load(t, "testdata/notes.yaml")
	g.Servers[0].Placeholder = false // as if the reserved name were a real one
	f := write(t, g, Options{Backends: []string{"https://staging.notes.invalid/api/"}})
	for url, code := range map[string]string{
		"http://[::1]:1":                          "policy_denied",
		"https://api.notes.invalid/v1/":           "policy_denied",
		"https://STAGING.notes.invalid":           "policy_denied",
		"https://api.notes.invalid/v1/admin":      "upstream_failed",
		"http://api.notes.invalid/v1":             "upstream_failed",
		"https://api.notes.invalid:8443/v1":       "upstream_failed",
		"https://api.notes.invalid.other.invalid": "upstream_failed",
		"http://127.0.0.1.other.invalid":          "upstream_failed",
	} {
		if a := f.run(`{"id": "n1"}`, "call", "Notes.Delete", "--backend", url); a.Error.Code != code {
			t.Errorf("--backend %s: want %s, got %s", url, code, a.text)
		}
	}
	f.run(`{"id": "n1"}`, "call", "Notes.Delete", "--backend", "http://localhost@other.invalid").expect(t, 2, "invalid_arguments")
	if _, err := Generate(g, Options{Backends: []string{"https://user:secret@notes.invalid"}}); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("a backend with a password: %v", err)
	}
}

func TestTheFirstLockedBackendIsTheDefault(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "no "+r.URL.Path, http.StatusNotFound)
	}))
	defer server.Close()
	authority := folder{t: t, dir: t.TempDir()}
	authority.put("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	f := notes(t, Options{Backends: []string{server.URL + "/api"}})
	a := f.run("", "call", "Notes.List", "--ca-cert", authority.path("ca.pem")).expect(t, 3, "upstream_failed")
	if a.Error.Status != 404 || !strings.Contains(a.Error.Message, "no /api/notes") {
		t.Error(a.text)
	}
}

func TestInputIsReadAsTheCommandReadsIt(t *testing.T) {
	t.Parallel()
	f, b := notes(t, permit("*")), serve(t, "application/json", "{}")
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff{\"text\": \"é😀\"}\r\n")) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, input := range []string{
		"\ufeff{\"size\": 1.50}", string(wide), "{\"text\": \"caf\xe9 \x80\"}",
		"// note\n{\"text\": \"a // b /* c */ ,}\", /* \" */ \"tags\": [\"x\", ],\u00a0}",
		"```json\n{\"text\": \"two\r\nlines, it\\'s \\\\'\",}\n```\n", `{"text": "a", "text": "a"}`,
		`{"text": "a", "text": "b"}`, `{"tags": [,]}`, `{"size": NaN}`, `{text: "a"}`, `{"text": "a"} {}`, `{"text": "a`, "\x00\x01\x02",
	} {
		a := f.run(input, "call", "Notes.Create", "--backend", b.url)
		sent, want := strings.TrimPrefix(b.take(), "POST /notes "), ""
		if file, _ := tree.ParseJSON("input", []byte(input)); file != nil {
			want = string(file.Root.JSON())
		} else {
			a.expect(t, 2, "invalid_arguments")
		}
		if sent != want {
			t.Errorf("%q: sent %q, want %q; %s", input, sent, want, a.text)
		}
	}
}

func TestMistakesGetAnEnvelope(t *testing.T) {
	t.Parallel()
	f, b := notes(t, permit("*")), serve(t, "application/json", "{}")
	for line, remedy := range map[string]string{
		"":                                "start with a command",
		"search":                          "QUERY is missing",
		"search notes --limit -1":         "whole number",
		"inspect Notes.Lst":               `did you mean "Notes.List"`,
		"inspect Notes.Get --input i":     "it has: id",
		"call Notes.List {}":              "standard input",
		"call Notes.List --timeout nan":   "positive number",
		"call Notes.List --header A:b":    "no flag --header",
		"call Notes.List --input-json []": "JSON object",
	} {
		args := strings.Fields(line)
		if strings.HasPrefix(line, "call") {
			args = append(args, "--backend", b.url)
		}
		if a := f.run("", args...).expect(t, 2, "invalid_arguments"); !strings.Contains(a.Error.Message, remedy) {
			t.Errorf("%s: %s", line, a.text)
		}
	}
	f.run("", "call", "openapi/notes#Notes.Nothing", "--backend", b.url).expect(t, 3, "unknown_binding")
	if a := f.run(`{"text": 1, "txet": 2}`, "call", "Notes.Create", "--backend", b.url).expect(t, 3, "invalid_input"); len(a.Error.Failures) != 2 || b.take() != "" {
		t.Error(a.text)
	}
}

func TestLargeResultsStayUsable(t *testing.T) {
	t.Parallel()
	f := notes(t, Options{})
	item := `{"id":7,"owner":{"bio":"` + strings.Repeat("é", 50) + `","name":"n"}}`
	page := serve(t, "application/json", `{"items":[`+strings.Repeat(item+",", 199)+item+`],"next":"c2"}`)
	list := func(b *backend, flags ...string) answer {
		return f.run("", append([]string{"call", "Notes.List", "--backend", b.url}, flags...)...).expect(t, 0, "")
	}

	var result struct {
		Items []json.RawMessage
		Next  string
	}
	a := list(page)
	if err := json.Unmarshal(a.Data["result"], &result); err != nil || result.Next != "c2" || len(result.Items) != 70 ||
		!strings.Contains(string(a.Data["truncated"]), `{"kept":70,"of":200,"path":"$.items","unit":"items"}`) {
		t.Errorf("%d items, next %q, truncated %s, %v", len(result.Items), result.Next, a.Data["truncated"], err)
	}
	a = list(page, "--max-bytes", "0")
	if a.Data["truncated"] != nil || strings.Count(a.text, `"id":7`) != 200 {
		t.Errorf("--max-bytes 0 cut it: %s", a.Data["truncated"])
	}
	a = list(page, "--fields", "items.owner.name, items.idd")
	if strings.Count(a.text, `{"owner":{"name":"n"}}`) != 200 || strings.Contains(a.text, "c2") || string(a.Data["missingFields"]) != `["items.idd"]` {
		t.Errorf("--fields: %.200s", a.text)
	}

	var wide []string
	for r := range rune(500) {
		wide = append(wide, `"`+string('一'+r)+`":1`)
	}
	for body, contentType := range map[string]string{
		strings.Repeat("😀\n", 999):          "text/plain",
		strings.Repeat("\xff", 2999):        "image/png",
		"{" + strings.Join(wide, ",") + "}": "application/json",
		strings.Repeat(`{"a":[`, 120) + `1.5,"` + strings.Repeat("x", 999) + `"` + strings.Repeat("]}", 120): "application/json",
	} {
		a := list(serve(t, contentType, body), "--max-bytes", "499")
		if size := len(a.Data["result"]); size > 499 || size < 200 || a.Data["truncated"] == nil {
			t.Errorf("%.20q: %d bytes, truncated %s", body, size, a.Data["truncated"])
		}
		if err := json.Unmarshal(a.Data["result"], new([]byte)); contentType == "image/png" && err != nil {
			t.Errorf("what is left of the image: %v", err)
		}
	}
}
