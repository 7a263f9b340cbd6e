package mcp

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/internal/loopback"
	"github.com/tangram-gen/tangram-gen/internal/signin/identity"
)

// firstStateless is the first revision of the protocol that has no sessions.
const firstStateless = "2026-07-28"

// Handler serves streamable HTTP in every revision, to anyone: put a [Guard] in front of it.
func (s *Server) Handler() http.Handler { return s.HandlerFor(nil) }

// HandlerFor is like Handler, for callers whose tokens have been checked, if callers is not nil. Those
// keep an idle session over a weekend, and may come by any name, as through a proxy on this machine.
func (s *Server) HandlerFor(callers *identity.Resource) http.Handler {
	signedIn, idle := callers != nil, time.Hour
	if signedIn {
		idle = 72 * time.Hour
	}
	server := func(*http.Request) *sdk.Server { return s.protocol }
	// Older clients need a session to be asked a question, and newer ones are refused one.
	stateless := sdk.NewStreamableHTTPHandler(server, &sdk.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true, DisableLocalhostProtection: signedIn})
	sessions := sdk.NewStreamableHTTPHandler(server, &sdk.StreamableHTTPOptions{SessionTimeout: idle, DisableLocalhostProtection: signedIn})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Protocol-Version") >= firstStateless {
			r.Header.Del(postHeader) // only the server gives one
			stateless.ServeHTTP(w, r)
		} else {
			s.posts.serve(sessions, w, r)
		}
	})
}

// A Guard says who may reach a server over HTTP.
type Guard struct {
	Token   string   // the bearer token that every request needs, if any
	Origins []string // the web origins that may call, besides the server's own on loopback

	Callers  *identity.Resource // in the place of Token, takes an identity provider's tokens
	Subjects []string           // the only callers that Callers lets in, if any are named
}

// ErrExposed is the refusal to listen beyond loopback without a token.
var ErrExposed = errors.New("the address is not loopback, and no token is set")

// Listen opens a TCP address that the guard is strong enough for.
func (g Guard) Listen(address string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if g.Token == "" && g.Callers == nil && !resolved.IP.IsLoopback() {
		return nil, ErrExposed
	}
	return net.ListenTCP("tcp", resolved)
}

// Protect returns next behind the guard.
func (g Guard) Protect(next http.Handler) http.Handler {
	if g.Callers != nil {
		next = g.signedIn(next)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin := r.Header.Get("Origin")
		listed := slices.Contains(g.Origins, origin)
		if listed {
			allowCrossOrigin(w.Header(), r)
		}
		switch {
		case origin != "" && !listed && !isOwnOrigin(origin, r.Host):
			http.Error(w, "this origin may not call the server; its operator can allow it with --allow-origin", http.StatusForbidden)
		case listed && r.Method == http.MethodOptions: // a browser's preflight has no token
			w.WriteHeader(http.StatusNoContent)
		case !g.authorized(r):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send the server's token as Authorization: Bearer TOKEN", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isOwnOrigin trusts only loopback names, since whoever owns another can point it here.
func isOwnOrigin(origin, host string) bool {
	u, err := url.Parse(origin)
	return err == nil && origin == "http://"+host && loopback.Is(u.Hostname())
}

func allowCrossOrigin(h http.Header, r *http.Request) {
	h.Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
	h.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	h.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	h.Set("Access-Control-Expose-Headers", "Mcp-Session-Id, WWW-Authenticate")
	h.Add("Vary", "Origin")
}

func (g Guard) authorized(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given, want := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(g.Token))
	return g.Token == "" || strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], want[:]) == 1
}

// Path is where ServeListener answers.
const Path = "/mcp"

// ServeListener serves HTTP behind the guard until ctx is done, and gives calls under way a moment to finish.
func (s *Server) ServeListener(ctx context.Context, listener net.Listener, guard Guard) error {
	mux, handler := http.NewServeMux(), s.HandlerFor(guard.Callers)
	mux.Handle(Path, handler)
	mux.Handle(Path+"/{$}", handler)
	server := &http.Server{Handler: guard.Protect(mux), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil { // a client's event stream never ends by itself
		return server.Close()
	}
	return nil
}

// postHeader names a POST to the tool that it calls. In a session the SDK passes on
// a request's headers and not its context, so a tool would not see its caller leave.
const postHeader = "Tangram-Post"

// openPosts holds the context of each POST of a session whose caller is waiting.
type openPosts struct{ byID sync.Map }

func (p *openPosts) serve(next http.Handler, w http.ResponseWriter, r *http.Request) {
	id := rand.Text()
	p.byID.Store(id, r.Context())
	defer p.byID.Delete(id)
	r = r.Clone(r.Context())
	r.Header.Set(postHeader, id)
	next.ServeHTTP(w, r)
}

// untilHangUp returns a context that also ends when the caller closes its connection. Revisions with
// sessions do not count that as cancelling, so a single call goes on. But the server keeps no
// answer for a caller that comes back, so more pages would be fetched for nobody.
func (p *openPosts) untilHangUp(ctx context.Context, req *sdk.CallToolRequest) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if req.Extra == nil || req.Extra.Header.Get(postHeader) == "" {
		return ctx, cancel
	}
	if post, open := p.byID.Load(req.Extra.Header.Get(postHeader)); open {
		context.AfterFunc(post.(context.Context), cancel) // which ends with the POST at the latest
	} else {
		cancel()
	}
	return ctx, cancel
}
