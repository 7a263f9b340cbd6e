// Package agenttest runs one set of vectors through an agent surface, so that MCP,
// the gateway and a skill's runner are held to the same rules.
package agenttest

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

var (
	//go:embed testdata/vault.yaml
	document string
	//go:embed testdata/vectors.json
	vectors string
	//go:embed testdata/hidden.json
	hiddenVectors string
	// Stages holds, as a JSON list, vectors for the single stages of a call: decide, search, describe,
	// select, cut and envelope. Their actions are the [Vault]'s.
	//
	//go:embed testdata/stages.json
	Stages []byte
)

// CheckStages compares what an implementation made of each of the [Stages] with what they want.
func CheckStages(t testing.TB, got []json.RawMessage) {
	var stages []struct {
		Stage, Name string
		Want        json.RawMessage
	}
	if err := json.Unmarshal(Stages, &stages); err != nil || len(got) != len(stages) {
		t.Fatalf("%d answers to %d vectors: %v", len(got), len(stages), err)
	}
	for i, stage := range stages {
		if !reflect.DeepEqual(parse(got[i]), parse(stage.Want)) {
			t.Errorf("%s, %s: got %s, want %s", stage.Stage, stage.Name, got[i], stage.Want)
		}
	}
}

// Secret is in every value that no surface may show.
const Secret = "S3CRET"

// Token is the credential that a surface must call with.
const Token = "caller-" + Secret

// A Vector is one call, and what must come of it.
type Vector struct {
	Name, Action string
	Input        json.RawMessage
	Reveal       bool
	MaxItems     int
	Fields       []string
	SaveAs       string
	NeedsFolder  bool // it names a file in the caller's own folder
	AgentsOnly   bool // a program that calls a gateway may do this

	Responses []response // one for each request that is to be sent
	Sends     string     // a part of the last request
	Result    json.RawMessage
	Beside    map[string]any // members of the envelope
	Saved     string
	Error     string
	Says      []string // parts of the error's message
}

type response struct {
	Status  int
	Headers map[string]string
	Text    string
	JSON    json.RawMessage
}

// An Outcome is what a surface gave its caller.
type Outcome struct {
	Text          string // all of it
	Data          map[string]json.RawMessage
	Code, Message string
}

// A Vault is the API that the vectors call.
type Vault struct {
	Graph  *ir.Graph
	URL    string
	Folder string // for uploads and downloads

	vectors   string
	scopes    []ir.Scope
	mu        sync.Mutex
	responses []response
	requests  []string
}

// NewVault starts the API's server for the length of the test.
func NewVault(t testing.TB) *Vault { return newVault(t, document, vectors) }

// NewHidingVault is like [NewVault], for the vectors of hidden fields, which its [Vault.Policy] names.
func NewHidingVault(t testing.TB) *Vault {
	v := newVault(t, document, hiddenVectors)
	v.scopes = []ir.Scope{{Hide: []string{"name", "mounted.key", "scan_token", "count"}}}
	return v
}

func newVault(t testing.TB, document, vectors string) *Vault {
	g, findings := loader.Load(t.Context(), "-", loader.Options{Stdin: strings.NewReader(document)})
	if g == nil {
		t.Fatal(findings.Err())
	}
	v := &Vault{Graph: g, Folder: t.TempDir(), vectors: vectors}
	if err := os.WriteFile(filepath.Join(v.Folder, "cover.png"), []byte("the cover's bytes"), 0o600); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(v)
	t.Cleanup(server.Close)
	v.URL = server.URL
	return v
}

// Policy permits everything, and reveals everything or nothing.
func (v *Vault) Policy(reveal bool) ir.Policy {
	all := []string{"*"}
	policy := ir.Policy{Allow: all, Confirmed: all, Deny: []string{"Cellar.Acl", "Cellar.Dump"}, Scopes: v.scopes}
	if reveal {
		policy.Reveal = all
	}
	return policy
}

func (v *Vault) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a short one fails the comparison
	v.mu.Lock()
	defer v.mu.Unlock()
	v.requests = append(v.requests, r.RequestURI+"\n"+string(body))
	if len(v.requests) > len(v.responses) {
		w.WriteHeader(http.StatusGone)
		return
	}
	answer := v.responses[len(v.requests)-1]
	if answer.JSON != nil {
		w.Header().Set("Content-Type", "application/json")
	}
	for name, value := range answer.Headers {
		w.Header().Set(name, value)
	}
	w.WriteHeader(cmp.Or(answer.Status, http.StatusOK))
	_, _ = io.WriteString(w, answer.Text+string(answer.JSON))
}

// Run makes the call of each vector that filter accepts, or of all if it is nil, and checks what comes of it.
func (v *Vault) Run(t testing.TB, filter func(Vector) bool, call func(Vector) Outcome) {
	t.Helper()
	var all []Vector
	if err := json.Unmarshal([]byte(strings.ReplaceAll(v.vectors, "{filler}", strings.Repeat("x", 4000))), &all); err != nil {
		t.Fatal(err)
	}
	for _, vector := range all {
		if filter != nil && !filter(vector) {
			continue
		}
		v.mu.Lock()
		v.responses, v.requests = vector.Responses, nil
		v.mu.Unlock()
		got := call(vector)
		if fault := cmp.Or(vector.fault(got), v.fault(vector)); fault != "" {
			t.Errorf("%s: %s; got %.600s", vector.Name, fault, got.Text)
		}
	}
}

func (vector Vector) fault(got Outcome) string {
	switch {
	case strings.Contains(got.Text, Secret):
		return "a secret shows"
	case got.Code != vector.Error:
		return "want the error " + cmp.Or(vector.Error, "to be absent")
	case vector.Error == "" && !reflect.DeepEqual(parse(got.Data["result"]), parse(vector.Result)):
		return "want the result " + string(vector.Result)
	}
	for name, want := range vector.Beside {
		if parse(got.Data[name]) != want {
			return "want another " + name
		}
	}
	for _, part := range vector.Says {
		if !strings.Contains(got.Message, part) {
			return "want the message to say " + part
		}
	}
	return ""
}

func (v *Vault) fault(vector Vector) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.requests) != len(vector.Responses) || vector.Sends != "" && !strings.Contains(v.requests[len(v.requests)-1], vector.Sends) {
		return "the requests were " + strings.Join(v.requests, "; ")
	}
	if vector.SaveAs == "" {
		return ""
	}
	saved, _ := os.ReadFile(filepath.Join(v.Folder, vector.SaveAs)) // a missing file differs too
	if string(saved) != vector.Saved {
		return "the file holds " + string(saved)
	}
	return ""
}

func parse(text json.RawMessage) (value any) {
	_ = json.Unmarshal(text, &value) // what is absent is null
	return value
}

// ToolArguments returns the arguments of the MCP tool call_write_action.
func (vector Vector) ToolArguments() json.RawMessage {
	arguments := map[string]any{"action": vector.Action, "input": vector.Input, "result_fields": vector.Fields, "save_as": vector.SaveAs}
	if vector.MaxItems > 0 {
		arguments["max_items"] = vector.MaxItems
	}
	text, _ := json.Marshal(arguments) // it was read from JSON
	return text
}

// ReadOutcome reads an envelope, or the text of an MCP tool's result.
func ReadOutcome(text string) Outcome {
	var envelope struct {
		Data  map[string]json.RawMessage
		Error struct{ Code, Message string }
	}
	_ = json.Unmarshal([]byte(text), &envelope) // anything else fails the comparison
	if envelope.Data == nil {
		_ = json.Unmarshal([]byte(text), &envelope.Data)
	}
	return Outcome{text, envelope.Data, envelope.Error.Code, envelope.Error.Message}
}
