package agenttest

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

//go:embed testdata/tracker.yaml
var trackerDocument []byte

// CloseAll is a script that closes each open issue of a [Tracker], and returns how many there were.
const CloseAll = `const open = (await api.issues.list()).filter(i => i.state == "open");
for (const i of open) await api.issues.update({id: i.id, title: i.title, state: "closed"});
return open.length`

// A Tracker is a server of issues for the tests of scripts and plans. It notes every request.
type Tracker struct {
	URL, Document string // the latter is a path

	mu       sync.Mutex
	issues   []issue
	requests []string
	before   func(request string) (status int)
}

type issue struct {
	ID    int    `json:"id"`
	Title string `json:"title"`
	State string `json:"state"`
}

// NewTracker serves n open issues, numbered from 1.
func NewTracker(t testing.TB, n int) *Tracker {
	tr := &Tracker{Document: filepath.Join(t.TempDir(), "tracker.yaml")}
	if err := os.WriteFile(tr.Document, trackerDocument, 0o600); err != nil {
		t.Fatal(err)
	}
	for id := 1; id <= n; id++ {
		tr.issues = append(tr.issues, issue{id, fmt.Sprint("issue ", id), "open"})
	}
	server := httptest.NewServer(http.HandlerFunc(tr.serve))
	t.Cleanup(server.Close)
	tr.URL = server.URL
	return tr
}

// Before has hook see each request first, as in "PUT /issues/2". A status other than 0 is the whole answer.
func (tr *Tracker) Before(hook func(request string) (status int)) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.before = hook
}

// Retitle changes an issue as someone else would.
func (tr *Tracker) Retitle(id int, title string) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.issues[id-1].Title = title
}

// Open returns how many issues are open.
func (tr *Tracker) Open() (n int) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for _, i := range tr.issues {
		if i.State == "open" {
			n++
		}
	}
	return n
}

// Take returns the requests since it was last called: the mutations, joined by commas, and how many asked for the list.
func (tr *Tracker) Take() (mutations string, listings int) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	var changes []string
	for _, request := range tr.requests {
		if request == "GET /issues" {
			listings++
		} else if !strings.HasPrefix(request, "GET ") {
			changes = append(changes, request)
		}
	}
	tr.requests = nil
	return strings.Join(changes, ", "), listings
}

func (tr *Tracker) serve(w http.ResponseWriter, r *http.Request) {
	request := r.Method + " " + r.URL.Path
	tr.mu.Lock()
	tr.requests = append(tr.requests, request)
	hook := tr.before
	tr.mu.Unlock()
	if hook != nil {
		if status := hook(request); status != 0 {
			w.WriteHeader(status)
			return
		}
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	id, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/issues/"))
	if r.Method == http.MethodPost {
		id = len(tr.issues) + 1
		tr.issues = append(tr.issues, issue{ID: id, State: "open"})
	}
	var answer any = tr.issues
	if id < 0 || id > len(tr.issues) {
		w.WriteHeader(http.StatusNotFound)
		return
	} else if id > 0 {
		answer = &tr.issues[id-1]
		_ = json.NewDecoder(r.Body).Decode(answer) // a read has no body
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer)
}
