package script_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/script"
	"github.com/tangram-gen/tangram-gen/internal/agent/script/scripttest"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const token = "s3cret-t0ken"

// Some books whose requests go wrong.
const (
	missingBook = "404"
	droppedBook = "500" // the connection is closed
	slowBook    = "504" // there is no answer
)

// A library serves testdata/library.yaml, with six books on three pages.
type library struct {
	t       *testing.T
	engine  *script.Engine
	backend agent.Backend
	stalled chan struct{} // gets a value for each request of slowBook

	mu         sync.Mutex
	writes     []string
	brokenPage string
}

var everything = ir.Policy{Allow: []string{"*"}, Confirmed: []string{"*"}}

func newLibrary(t *testing.T, policy ir.Policy, names ...string) *library {
	l := &library{t: t, engine: scripttest.Engine(t), stalled: make(chan struct{}, 10)}
	server := httptest.NewServer(l)
	t.Cleanup(server.Close)
	var connections []agent.Connection
	for _, name := range append([]string{"library"}, names...) {
		g, findings := loader.Load(t.Context(), "testdata/library.yaml", loader.Options{Name: name})
		if g == nil {
			t.Fatal(findings.Err())
		}
		connections = append(connections, agent.Connection{
			Open:    func() (*ir.Graph, *ir.Grant, error) { return g, g.Grant(policy), nil },
			Options: []tangram.Option{tangram.WithBaseURL(server.URL + "/" + name), tangram.WithToken(token)},
		})
	}
	l.backend = agent.Local(connections...)
	return l
}

func (l *library) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	name, book, _ := strings.Cut(r.URL.Path[1:], "/books")
	book = strings.TrimPrefix(book, "/")
	cursor := r.URL.Query().Get("cursor")
	l.mu.Lock()
	if r.Method != http.MethodGet {
		l.writes = append(l.writes, book+string(body))
	}
	broken := cursor != "" && cursor == l.brokenPage
	l.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch {
	case book == missingBook || broken:
		w.WriteHeader(http.StatusNotFound)
	case book == droppedBook:
		panic(http.ErrAbortHandler)
	case book == slowBook:
		l.stalled <- struct{}{}
		<-r.Context().Done()
	case r.Method != http.MethodGet:
		_, _ = w.Write(body)
	case book != "":
		_, _ = fmt.Fprintf(w, `{"id":%s,"title":"Emma","note":%q}`, book, name)
	default:
		n, _ := strconv.Atoi(cursor)
		_, _ = fmt.Fprintf(w, `{"data":[{"id":%d},{"id":%d}],"next_cursor":%s}`, n+1, n+2, map[int]string{0: `"2"`, 2: `"4"`, 4: "null"}[n])
	}
}

func (l *library) written() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Join(l.writes, " ")
}

func (l *library) run(s script.Script) (*script.Outcome, *agent.Error) {
	s.Backend = l.backend
	return l.engine.Run(l.t.Context(), s)
}

// returns checks the JSON of a script's result.
func (l *library) returns(s script.Script, want string) *script.Outcome {
	l.t.Helper()
	outcome, err := l.run(s)
	if err != nil || string(outcome.Result) != want {
		l.t.Errorf("%s\n got %s, %v\nwant %s", s.Code, outcome.Result, err, want)
	}
	return outcome
}

// fails checks that a script ends in script_failed, with some text in its message.
func (l *library) fails(s script.Script, want string) *script.Outcome {
	l.t.Helper()
	outcome, err := l.run(s)
	if err == nil || err.Code != script.CodeFailed || !strings.Contains(err.Message, want) || outcome.Result != nil {
		l.t.Errorf("%.300s\n got %.300s, %v\nwant an error with %q", s.Code, outcome.Result, err, want)
	}
	return outcome
}

func code(text string) script.Script { return script.Script{Code: text} }

func checkJSON(t *testing.T, value any, want string) {
	t.Helper()
	if got := string(ir.Marshal(value)); got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}
