package mcp

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/toolset"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A shop is a server over testdata/shop.yaml, with its upstream and a client on stdio.
type shop struct {
	*Server
	t            *testing.T
	in           io.Writer
	out          *bufio.Reader
	capabilities string
	upstream     *httptest.Server

	mu     sync.Mutex
	sent   []string
	status int
	reply  string

	handler http.HandlerFunc // answers in place of status and reply
}

func graphOf(t *testing.T, path, name string) *ir.Graph {
	g, findings := loader.Load(t.Context(), path, loader.Options{Name: name})
	if g == nil {
		t.Fatal(findings.Err())
	}
	return g
}

func newShop(t *testing.T, mode toolset.Mode, policy ir.Policy, opts Options, names ...string) *shop {
	return serveDocument(t, "testdata/shop.yaml", mode, policy, opts, names...)
}

func serveDocument(t *testing.T, path string, mode toolset.Mode, policy ir.Policy, opts Options, names ...string) *shop {
	s := &shop{t: t, capabilities: `{"elicitation":{}}`, status: http.StatusOK, reply: "{}"}
	upstream := httptest.NewServer(s)
	t.Cleanup(upstream.Close)
	var sources []toolset.Source
	var connections []agent.Connection
	for _, name := range append([]string{"shop"}, names...) {
		g := graphOf(t, path, name)
		grant := g.Grant(policy)
		sources = append(sources, toolset.Source{Graph: g, Grant: grant})
		connections = append(connections, agent.Connection{Open: func() (*ir.Graph, *ir.Grant, error) { return g, grant, nil }, Options: []tangram.Option{tangram.WithBaseURL(upstream.URL + "/" + name)}})
	}
	s.upstream = upstream
	s.start(New(toolset.Define(sources, mode), agent.Local(connections...), opts))
	return s
}

// start serves the shop's client on stdio.
func (s *shop) start(server *Server) {
	t := s.t
	s.Server = server
	requests, in := io.Pipe()
	out, replies := io.Pipe()
	s.in, s.out = in, bufio.NewReader(out)
	go func() { replies.CloseWithError(s.ServeStdio(t.Context(), requests, replies)) }()
	t.Cleanup(func() { _ = in.Close() })
}

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sent = append(s.sent, strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Method, r.URL, body)))
	w.Header().Set("Content-Type", "application/json")
	if s.handler != nil {
		s.handler(w, r)
		return
	}
	w.WriteHeader(s.status)
	_, _ = io.WriteString(w, s.reply)
}

func (s *shop) answerWith(status int, reply string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status, s.reply = status, reply
}

// wantSent checks the requests that reached the upstream since it was last called.
func (s *shop) wantSent(want ...string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if got, want := strings.Join(s.sent, "\n"), strings.Join(want, "\n"); got != want {
		s.t.Errorf("sent %q, want %q", got, want)
	}
	s.sent = nil
}

type reply struct {
	Content           []struct{ Text string }
	StructuredContent json.RawMessage
	IsError           bool
	RequestState      string
	InputRequests     map[string]struct{ Params struct{ Message string } }
}

func (r reply) text() string {
	if len(r.Content) == 0 {
		return ""
	}
	return r.Content[0].Text
}

func callMessage(capabilities, tool, arguments string, more ...string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s,%s"_meta":`+
		`{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":%s}}}`,
		tool, arguments, strings.Join(more, ""), capabilities)
}

func (s *shop) exchange(line string) string {
	s.t.Helper()
	go func() { _, _ = io.WriteString(s.in, line+"\n") }()
	answer, err := s.out.ReadString('\n')
	if err != nil {
		s.t.Fatal(err)
	}
	return answer
}

func (s *shop) call(tool, arguments string, more ...string) reply {
	s.t.Helper()
	line := s.exchange(callMessage(s.capabilities, tool, arguments, more...))
	var message struct{ Result *reply }
	if err := json.Unmarshal([]byte(line), &message); err != nil || message.Result == nil {
		s.t.Fatalf("%s: no result in %s", tool, line)
	}
	return *message.Result
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %s in %s", part, text)
		}
	}
}

func wantError(t *testing.T, r reply, code string, parts ...string) {
	t.Helper()
	var body struct{ Error agent.Error }
	if err := json.Unmarshal([]byte(r.text()), &body); err != nil || !r.IsError || body.Error.Code != code {
		t.Errorf("got %+v, want the error %s", r, code)
	}
	wantParts(t, body.Error.Message, parts...)
}

var (
	allowAll  = ir.Policy{Allow: []string{"*"}}
	permitAll = ir.Policy{Allow: []string{"*"}, Confirmed: []string{"*"}}
)
