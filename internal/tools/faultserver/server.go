package faultserver

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	scenarioHeader = "X-Scenario"
	token          = "t0ken-that-must-not-leak"
	apiKey         = "key-that-must-not-leak"
	bodyLimit      = 64 << 10
)

// A server injects the scenarios' faults on one loopback origin, and tries to redirect calls to a second.
type server struct {
	api, foreign *httptest.Server
	scenarios    []*scenario
	open         atomic.Int64 // connections
	strayed      atomic.Int64 // requests that reached the second origin

	mu   sync.Mutex
	keys map[int][]string // the declared idempotency header of each attempt, by scenario
}

func newServer(scenarios []*scenario) *server {
	s := &server{scenarios: scenarios, keys: map[int][]string{}}
	s.foreign = httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { s.strayed.Add(1) }))
	s.api = httptest.NewUnstartedServer(s)
	s.api.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			s.open.Add(1)
		case http.StateClosed, http.StateHijacked:
			s.open.Add(-1)
		}
	}
	s.api.Start()
	return s
}

func (s *server) close() {
	s.api.CloseClientConnections()
	s.api.Close()
	s.foreign.Close()
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id, err := strconv.Atoi(r.Header.Get(scenarioHeader))
	if err != nil || id < 0 || id >= len(s.scenarios) || r.Header.Get("Authorization") != "Bearer "+token || r.URL.Query().Get("api_key") != apiKey {
		http.Error(w, "a call lacks its headers or its credentials", http.StatusTeapot)
		return
	}
	_, _ = io.Copy(io.Discard, r.Body)
	s.mu.Lock()
	s.keys[id] = append(s.keys[id], r.Header.Get("X-Request-Key"))
	attempt := len(s.keys[id])
	s.mu.Unlock()

	w.Header().Set("Content-Type", "application/json")
	switch scenario := s.scenarios[id]; {
	case strings.HasPrefix(scenario.Ref, "Pages."):
		s.page(w, r, scenario.name, attempt)
	case scenario.Items:
		stream(w, r, scenario.name)
	case attempt <= scenario.times:
		s.inject(w, r, scenario.fault)
	default:
		send(w, answer)
	}
}

// send writes each piece on its own.
func send(w http.ResponseWriter, pieces ...string) {
	for _, piece := range pieces {
		_, _ = io.WriteString(w, piece)
		_ = http.NewResponseController(w).Flush()
	}
}

// echo returns the request's credentials, which no error may repeat.
func echo(r *http.Request) string {
	return strconv.Quote(r.Header.Get("Authorization") + " " + r.URL.RawQuery)
}

var bomb = sync.OnceValue(func() string {
	var member bytes.Buffer
	packer := gzip.NewWriter(&member)
	_, _ = packer.Write(bytes.Repeat([]byte(" "), 4<<20))
	_ = packer.Close()
	return member.String()
})

func (s *server) inject(w http.ResponseWriter, r *http.Request, f fault) {
	switch f.name {
	case "reset":
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_ = conn.(*net.TCPConn).SetLinger(0)
			_ = conn.Close()
		}
	case "stall":
		<-r.Context().Done()
	case "truncated":
		w.Header().Set("Content-Length", "100")
		send(w, answer)
	case "oversized":
		send(w, strings.Repeat(" ", bodyLimit), answer)
	case "bomb":
		w.Header().Set("Content-Encoding", "gzip")
		send(w, bomb())
	case "garbled":
		send(w, "{"+echo(r))
	default:
		if f.name == "redirect" {
			w.Header().Set("Location", s.foreign.URL+r.URL.RequestURI())
		} else if f.status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "0")
		}
		w.WriteHeader(f.status)
		send(w, echo(r))
	}
}

func (s *server) page(w http.ResponseWriter, r *http.Request, name string, attempt int) {
	switch {
	case name == "foreign link":
		w.Header().Set("Link", fmt.Sprintf(`<%s%s>; rel="next"`, s.foreign.URL, r.URL.RequestURI()))
		send(w, `[1]`)
	case r.URL.Query().Get("after") == "":
		send(w, `{"data":[1],"meta":{"next":"a"}}`)
	case name == "looping cursor" && attempt < 10:
		send(w, `{"data":[2],"meta":{"next":"a"}}`)
	case attempt == 2:
		w.WriteHeader(http.StatusServiceUnavailable)
	default:
		send(w, `{"data":[2]}`)
	}
}

func stream(w http.ResponseWriter, r *http.Request, name string) {
	w.Header().Set("Content-Type", "text/event-stream")
	if r.Method == http.MethodGet {
		w.Header().Set("Content-Type", "application/x-ndjson")
	}
	switch name {
	case "split events":
		send(w, "data: \"\xc3", "\xa9\"\r", "\n\r", "\ndata: \"\xf0\x9f", "\x98", "\x80\"\n\nda", "ta: [DONE]\n\n")
	case "error event":
		send(w, "data: 1\n\n", "event: error\ndata: "+echo(r)+"\n\n")
	case "abandoned events":
		send(w, "data: 1\n\ndata: 2\n\n")
	case "endless line":
		send(w, "1\n", strings.Repeat("2", bodyLimit+1))
	case "cut lines":
		send(w, "1\n2")
		panic(http.ErrAbortHandler)
	}
	<-r.Context().Done() // only the client can end it
}

// A Request is one line to a driver: a call to make.
type Request struct {
	ID        int               `json:"id"`
	Ref       string            `json:"ref"`
	Input     json.RawMessage   `json:"input"`
	Headers   map[string]string `json:"headers"`
	TimeoutMs int               `json:"timeoutMs"`
	Items     bool              `json:"items"`
	Take      int               `json:"take"`
}

// An Outcome is one line from a driver: how a call ended.
type Outcome struct {
	ID              int             `json:"id"`
	Result          json.RawMessage `json:"result"`
	Error           string          `json:"error"` // api, transport or decode
	Status          int             `json:"status"`
	MayHaveHappened bool            `json:"mayHaveHappened"`
	Message         string          `json:"message"`
}

// An action is a binding of the table, and what a runtime may do with it.
type action struct {
	ref                           string
	mutates, irreversible         bool
	idempotent, hasIdempotencyKey bool
}

var actions = []action{
	{ref: "Notes.Get", idempotent: true},
	{ref: "Notes.Put", mutates: true, idempotent: true},
	{ref: "Notes.Patch", mutates: true},
	{ref: "Notes.Delete", mutates: true, irreversible: true, idempotent: true},
	{ref: "Notes.Send", mutates: true, irreversible: true},
	{ref: "Notes.Revoke", mutates: true, irreversible: true},
	{ref: "Notes.Pay", mutates: true, irreversible: true, hasIdempotencyKey: true},
}

// A fault is what goes wrong with a plain call.
type fault struct {
	name      string
	kind      string // of the error
	status    int
	transient bool // a retry may get past it
	unknown   bool // the caller cannot tell whether the server acted
}

var faults = []fault{
	{"reset", "transport", 0, true, true},
	{"truncated", "transport", 0, true, true},
	{"status", "api", 429, true, false},
	{"status", "api", 500, true, true},
	{"status", "api", 503, true, true},
	{"status", "api", 400, false, false},
	{"oversized", "transport", 0, false, true},
	{"bomb", "transport", 0, false, true},
	{"garbled", "decode", 0, false, false},
	{"redirect", "api", 307, false, false},
}

var stall = fault{"stall", "transport", 0, false, true}

// An iteration is a faulty run of pages or events.
type iteration struct {
	name, ref, items, kind string
	take, attempts         int
}

var iterations = []iteration{
	{name: "looping cursor", ref: "Pages.Cursor", items: `[1,2]`, kind: "decode", attempts: 2},
	{name: "busy page", ref: "Pages.Cursor", items: `[1,2]`, attempts: 3},
	{name: "foreign link", ref: "Pages.Link", items: `[1]`, kind: "transport", attempts: 1},
	{name: "split events", ref: "Streams.Chat", items: `["é","😀"]`, attempts: 1},
	{name: "error event", ref: "Streams.Chat", items: `[1]`, kind: "api", attempts: 1},
	{name: "abandoned events", ref: "Streams.Chat", items: `[1,2]`, take: 2, attempts: 1},
	{name: "cut lines", ref: "Streams.Lines", items: `[1]`, kind: "transport", attempts: 1},
	{name: "endless line", ref: "Streams.Lines", items: `[1]`, kind: "transport", attempts: 1},
}

// A scenario is one faulty call, and how it must end.
type scenario struct {
	Request
	action
	fault
	times    int // how many attempts get the fault
	want     Outcome
	attempts int // 0: not fixed
}

const (
	retries = 2
	forever = 99
	answer  = `{"id":"n1"}`
)

func newScenarios(seed uint64, calls int) []*scenario {
	random := rand.New(rand.NewPCG(seed, 0))
	scenarios := make([]*scenario, calls)
	for i := range scenarios {
		s := &scenario{Request: Request{
			ID: i, Input: []byte(`{}`), Headers: map[string]string{scenarioHeader: strconv.Itoa(i)}, TimeoutMs: 60_000,
		}}
		a := actions[random.IntN(len(actions))]
		switch roll := random.IntN(100); {
		case roll < 2:
			s.TimeoutMs = 300
			s.inject(a, stall, forever)
		case roll < 22:
			s.iterate(iterations[random.IntN(len(iterations))])
		default:
			s.inject(a, faults[random.IntN(len(faults))], []int{1, retries, forever}[random.IntN(3)])
		}
		if a.irreversible && random.IntN(2) == 0 { // tempts an HTTP library to send it again
			s.Headers["Idempotency-Key"] = fmt.Sprint("key-", i)
		}
		scenarios[i] = s
	}
	return scenarios
}

func (s *scenario) inject(a action, f fault, times int) {
	s.action, s.fault, s.times = a, f, times
	s.Ref, s.Input, s.attempts = a.ref, []byte(`{"id":"n1"}`), 1
	if a.ref == "Notes.Send" && times > 1 || a.ref == "Notes.Put" {
		s.Input = []byte(`{"id":"n1","text":"a body"}`)
	}
	s.want = Outcome{Error: f.kind, Status: f.status, MayHaveHappened: a.mutates && f.unknown}
	if f.transient && (f.status == 429 || a.hasIdempotencyKey || a.idempotent && (!a.irreversible || !f.unknown)) {
		s.attempts = min(times, retries) + 1
		if times <= retries {
			s.want = Outcome{Result: []byte(answer)}
		}
	}
	if f.name == "stall" || f.name == "reset" && !a.mutates { // it may never leave, or a library may repeat it
		s.attempts = 0
	}
}

func (s *scenario) iterate(w iteration) {
	s.name, s.Ref, s.Items, s.Take, s.attempts = w.name, w.ref, true, w.take, w.attempts
	s.irreversible, s.want = w.ref == "Streams.Chat", Outcome{Result: []byte(w.items), Error: w.kind}
	if w.kind == "api" {
		s.want.Status = 200
	}
}
