package faultserver

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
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
