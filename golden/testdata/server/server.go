// Package server is a loopback server that records requests.
package server

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// A Request is what the server received.
type Request struct {
	Line, ContentType, Authorization, Body string
}

// A Server remembers what it was sent.
type Server struct {
	URL      string
	mu       sync.Mutex
	requests []Request
}

// New starts a server that answers every request alike, and lasts as long as the test.
func New(t *testing.T, status int, contentType, body string) *Server {
	return start(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		io.WriteString(w, body)
	})
}

func start(t *testing.T, answer http.HandlerFunc) *Server {
	s := &Server{}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests = append(s.requests,
			Request{r.Method + " " + r.RequestURI, r.Header.Get("Content-Type"), r.Header.Get("Authorization"), string(sent)})
		answer(w, r)
	}))
	t.Cleanup(listener.Close)
	s.URL = listener.URL
	return s
}

// JSON starts a server that answers 200 with a JSON body.
func JSON(t *testing.T, body string) *Server { return New(t, 200, "application/json", body) }

// Count returns the number of requests so far.
func (s *Server) Count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.requests)
}

// Last returns the latest request.
func (s *Server) Last() Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[len(s.requests)-1]
}
