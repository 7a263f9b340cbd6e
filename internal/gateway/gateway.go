// Package gateway serves calls to callers that hold a token and no credential.
// Package agent decides them and hides their secrets. The gateway adds who is
// asking, and a record of what has been approved and done.
package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent/script"
	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/signin/identity"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// Options adjust a gateway. Each that is zero has its default.
type Options struct {
	Limits       tangram.Limits // of each call
	StreamTime   time.Duration  // for the whole of a call with a stream or a file
	UploadBytes  int64          // of the files of one call
	Concurrency  int            // requests under way for one subject; four times as many for all
	ApprovalTTL  time.Duration  // from asking to using
	Grace        time.Duration  // for calls under way to end at shutdown
	Retention    store.Retention
	PrivateFiles []string       // that no caller may upload, besides the keys, the store and the connections' secrets
	Engine       *script.Engine // of scripts; by default, it is looked for as tangram-gen does
	ScriptLimits script.Limits
	Version      string
	Log          *slog.Logger

	PublicURL    string                 // at which browsers reach the gateway, with no slash at its end; consent links need it
	Callers      *identity.Resource     // takes an identity provider's tokens, and with a ClientID signs browsers in
	ClientSecret func() (string, error) // of that client, if it has one
}

// The defaults of the [Options] that are not the runtime's.
const (
	DefaultStreamTime  = time.Hour
	DefaultUploadBytes = 1 << 30
	DefaultConcurrency = 256
	DefaultApprovalTTL = time.Hour
	DefaultGrace       = 30 * time.Second
)

// A Gateway is one replica.
type Gateway struct {
	opts    Options
	id      string
	store   *store.Store
	keys    *keyring.File
	log     *slog.Logger
	limiter limiter
	hooks   chan struct{} // a slot for each webhook that is being read
	metrics *metrics
	cookies identity.Cookies
	browser *identity.Browser // nil without a client at an identity provider

	snapshot  atomic.Pointer[snapshot] // see [Gateway.current]
	reloading sync.Mutex

	stopping chan struct{} // closed at shutdown, which ends long polls
}

// New returns a gateway for [Gateway.Serve].
func New(s *store.Store, keys *keyring.File, opts Options) *Gateway {
	opts.Limits = tangram.NewClient(nil, tangram.WithLimits(opts.Limits)).Limits()
	opts.StreamTime = cmp.Or(opts.StreamTime, DefaultStreamTime)
	opts.UploadBytes = cmp.Or(opts.UploadBytes, DefaultUploadBytes)
	opts.Concurrency = cmp.Or(opts.Concurrency, DefaultConcurrency)
	opts.ApprovalTTL = cmp.Or(opts.ApprovalTTL, DefaultApprovalTTL)
	opts.Grace = cmp.Or(opts.Grace, DefaultGrace)
	opts.Engine = cmp.Or(opts.Engine, script.NewEngine(script.FindProgram, 0))
	g := &Gateway{
		opts: opts, id: rand.Text(), store: s, keys: keys, log: cmp.Or(opts.Log, slog.New(slog.DiscardHandler)),
		limiter: limiter{limit: opts.Concurrency, bySubject: map[string]int{}},
		hooks:   make(chan struct{}, maxHooks),
		metrics: newMetrics(), stopping: make(chan struct{}),
	}
	g.setUpBrowsers()
	return g
}

// handler has no route that changes a connection, a grant or an approval: those need the store.
func (g *Gateway) handler() http.Handler {
	mux := http.NewServeMux()
	for pattern, serve := range map[string]route{
		"POST /v1/invoke":                     g.withToken(g.serveInvoke),
		"POST /v1/request":                    g.withToken(g.serveRequest),
		"GET /v1/approvals/{id}":              g.withToken(g.serveApproval),
		"GET /v1/bootstrap":                   g.withToken(g.serveBootstrap),
		"GET /v1/search":                      g.withToken(g.serveSearch),
		"GET /v1/events":                      g.withToken(g.serveEvents),
		"/mcp":                                g.withToken(g.mcpRoute()),
		"POST /v1/hooks/{connection}":         g.serveHook,
		"GET /connect/{link}":                 inBrowser(g.serveLink),
		"GET " + SignInPath:                   inBrowser(g.serveSignIn),
		"GET " + CallbackPath("{connection}"): inBrowser(g.serveCallback),
		"GET /healthz":                        g.serveHealth,
		"/":                                   serveNotFound,
	} {
		mux.Handle(pattern, g.observed(pattern, serve))
	}
	mux.Handle("GET /metrics", g.metrics.handler())
	if g.opts.Callers != nil {
		g.opts.Callers.Publish(mux)
	}
	return mux
}

// A route returns an error only if it has written nothing.
type route func(*reply, *http.Request) error

type tokenRoute func(*reply, *http.Request, *caller) error

func (g *Gateway) withToken(serve tokenRoute) route {
	return func(w *reply, r *http.Request) error {
		who, err := g.authenticate(r)
		if err != nil {
			return err
		}
		w.subject = who.Subject
		if !g.limiter.acquire(who.Subject) {
			return tooMany(time.Second, "too many requests are under way")
		}
		defer g.limiter.release(who.Subject)
		return serve(w, r, who)
	}
}

// serveHealth needs no token, so it writes nothing itself: the heartbeat finds out whether the store can be written.
func (g *Gateway) serveHealth(w *reply, r *http.Request) error {
	if _, err := g.current(r.Context()); err != nil {
		return err
	}
	if _, err := g.keys.Ring(); err != nil {
		return unavailable(err)
	}
	if err := g.store.WriteFailure(); err != nil {
		return unavailable(err)
	}
	return w.succeed(map[string]string{"replica": g.id})
}

func serveNotFound(*reply, *http.Request) error {
	return notFound("the gateway has no such route; calls go to POST /v1/invoke")
}

// A limiter counts the requests under way, so that one subject cannot take every slot.
type limiter struct {
	limit     int // for one subject
	mu        sync.Mutex
	all       int
	bySubject map[string]int
}

func (c *limiter) acquire(subject string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bySubject[subject] >= c.limit || c.all >= 4*c.limit {
		return false
	}
	c.all++
	c.bySubject[subject]++
	return true
}

func (c *limiter) release(subject string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.all--
	c.bySubject[subject]--
	if c.bySubject[subject] == 0 {
		delete(c.bySubject, subject)
	}
}

// poll calls look until it is done, or time is up, or the gateway stops. Another
// process makes the change that is awaited, so there is nothing to be woken by.
func (g *Gateway) poll(ctx context.Context, wait time.Duration, look func() (done bool, err error)) error {
	end := time.Now().Add(wait)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		if done, err := look(); done || err != nil || !time.Now().Before(end) {
			return err
		}
		select {
		case <-time.After(min(pause, time.Until(end))):
		case <-ctx.Done():
			return nil
		case <-g.stopping:
			return nil
		}
	}
}
