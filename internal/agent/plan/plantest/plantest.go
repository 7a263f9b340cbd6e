// Package plantest is an issue tracker on loopback, for tests of plans.
package plantest

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

//go:embed openapi.yaml
var document []byte

// FirstNewID is the id of the first issue that is created. A float64 cannot hold it.
const FirstNewID = 1<<53 + 1

type issue map[string]json.RawMessage

// A Tracker keeps the same issues for every project. It trims titles, and refuses the title "refused".
type Tracker struct {
	URL      string
	Document string // the path of its OpenAPI document

	mu        sync.Mutex
	issues    map[int64]issue
	created   int64
	mutations []string
	after     func(mutation string)
}

// Start serves open issues with the ids from 1 to n, and titles such as "issue 1".
func Start(t testing.TB, n int64) *Tracker {
	tracker := &Tracker{Document: filepath.Join(t.TempDir(), "tracker.yaml"), issues: map[int64]issue{}}
	if err := os.WriteFile(tracker.Document, document, 0o600); err != nil {
		t.Fatal(err)
	}
	for id := int64(1); id <= n; id++ {
		tracker.issues[id] = issue{"id": ir.Marshal(id)}
		tracker.Set(id, fmt.Sprintf(`{"title":"issue %d","state":"open"}`, id))
	}
	routes := http.NewServeMux()
	for _, route := range []string{"", "/{id}", "/{id}/close"} {
		routes.HandleFunc("/projects/{project}/issues"+route, tracker.serve)
	}
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	tracker.URL = server.URL
	return tracker
}

func (t *Tracker) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	t.mu.Lock()
	status, answer := t.act(r, body)
	text, after := ir.Marshal(answer), t.after
	mutation := strings.TrimSpace(r.Method + " " + r.URL.Path + " " + string(body))
	if r.Method != http.MethodGet {
		t.mutations = append(t.mutations, mutation)
	}
	t.mu.Unlock()
	if after != nil && r.Method != http.MethodGet {
		after(mutation)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(text)
}

func (t *Tracker) act(r *http.Request, body []byte) (status int, answer any) {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	var given issue
	_ = json.Unmarshal(body, &given) // there may be none
	if title, ok := ir.Value(given["title"]).Text(); title == "refused" {
		return http.StatusUnprocessableEntity, "no"
	} else if ok {
		given["title"] = ir.Marshal(strings.TrimSpace(title))
	}
	switch {
	case id == 0 && r.Method == http.MethodGet:
		all := []issue{}
		for _, id := range slices.Sorted(maps.Keys(t.issues)) {
			all = append(all, t.issues[id])
		}
		return http.StatusOK, all
	case id == 0:
		id, t.created = FirstNewID+t.created, t.created+1
		t.issues[id] = issue{"id": ir.Marshal(id), "state": ir.Marshal("open")}
	case t.issues[id] == nil:
		return http.StatusNotFound, "no such issue"
	case r.Method == http.MethodDelete:
		delete(t.issues, id)
		return http.StatusNoContent, nil
	case r.Method == http.MethodPost:
		t.issues[id]["state"] = ir.Marshal("closed")
		return http.StatusNoContent, nil
	case r.Method == http.MethodPut:
		t.issues[id] = issue{"id": ir.Marshal(id)}
	}
	maps.Copy(t.issues[id], given)
	return http.StatusOK, t.issues[id]
}

// Set changes fields of an issue, as someone else might. They are given as a JSON object.
func (t *Tracker) Set(id int64, fields string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, m := range ir.Split([]byte(fields)) {
		t.issues[id][m.Key] = m.Value
	}
}

// State returns all issues as JSON.
func (t *Tracker) State() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(ir.Marshal(t.issues))
}

// Take returns the mutations that have come since it was last called, each as "METHOD path body".
func (t *Tracker) Take() (mutations []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	mutations, t.mutations = t.mutations, nil
	return mutations
}

// After sets what runs between a mutation and its answer, or nil. It can drop the connection with a panic of [http.ErrAbortHandler].
func (t *Tracker) After(f func(mutation string)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.after = f
}
