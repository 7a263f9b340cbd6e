package signin

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
)

// A Browser is how a person's consent is asked for, and comes back on loopback.
type Browser struct {
	Port    int              // of the callback; 0 for any that is free
	Timeout time.Duration    // for the person's consent
	Visit   func(url string) // shows the person where to consent, and does not wait
}

const callbackPath = "/oauth/callback"

// Authorize runs the authorization code flow, with PKCE.
func (o OAuth) Authorize(ctx context.Context, b Browser) (Token, error) {
	token, _, err := o.authorize(ctx, b, oauth2.GenerateVerifier())
	return token, err
}

// authorize also returns the query of the provider's callback.
func (o OAuth) authorize(ctx context.Context, b Browser, verifier string) (Token, url.Values, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(b.Port))
	if err != nil {
		return Token{}, nil, fmt.Errorf("the callback cannot listen: %w; choose another --callback-port", err)
	}
	receiver := &callback{state: rand.Text(), answer: make(chan url.Values, 1)}
	server := &http.Server{Handler: receiver, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // a failure ends as a time-out
	defer stop(ctx, server)

	redirect := "http://" + listener.Addr().String() + callbackPath
	b.Visit(o.ConsentURL(redirect, receiver.state, verifier))
	select {
	case answer := <-receiver.answer:
		token, err := o.Exchange(ctx, redirect, answer, verifier)
		return token, answer, err
	case <-time.After(b.Timeout):
		return Token{}, nil, fmt.Errorf("no answer came in %v; check that the client may redirect to %s, or raise --oauth-timeout", b.Timeout, redirect)
	case <-ctx.Done():
		return Token{}, nil, ctx.Err()
	}
}

// stop lets the last page reach the browser, but does not wait for the connections that it keeps ready.
func stop(ctx context.Context, server *http.Server) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		_ = server.Close()
	}
}

type callback struct {
	state    string
	answer   chan url.Values
	answered atomic.Bool
}

// ServeHTTP turns away a request without the state and waits on, since any web page can send one.
func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	switch {
	case r.URL.Path != callbackPath || subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(c.state)) != 1:
		http.Error(w, "This is not the answer that tangram-gen is waiting for.", http.StatusBadRequest)
	case c.answered.Swap(true):
		http.Error(w, "tangram-gen has its answer already. Return to the terminal.", http.StatusBadRequest)
	default:
		c.answer <- query
		_, _ = io.WriteString(w, "You can close this tab and return to the terminal.\n")
	}
}
