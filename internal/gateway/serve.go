package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
)

// Serve calls ready once it takes requests, and serves until ctx is done. It then
// lets the calls under way end, for as long as [Options.Grace]. It closes l.
func (g *Gateway) Serve(ctx context.Context, l *Listener, ready func() error) error {
	server := &http.Server{
		Handler: g.handler(), TLSConfig: l.tls, ErrorLog: slog.NewLogLogger(g.log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: g.opts.Limits.Timeout, WriteTimeout: 2 * g.opts.StreamTime,
		IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	leave, err := g.join(ctx, l)
	if err != nil {
		return errors.Join(err, l.Close())
	}
	defer leave()
	return l.serve(ctx, server, g.log, g.opts.Grace, func() error {
		g.log.Info("serving", "address", l.Address, "replica", g.id)
		return ready()
	}, func() { close(g.stopping) })
}

// ServePages is like [Gateway.Serve], for a handler whose requests are short.
func (l *Listener) ServePages(ctx context.Context, handler http.Handler, log *slog.Logger, ready func() error) error {
	const grace = 5 * time.Second
	return l.serve(ctx, &http.Server{
		Handler: handler, TLSConfig: l.tls, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}, log, grace, ready, func() {})
}

func (l *Listener) serve(ctx context.Context, server *http.Server, log *slog.Logger, grace time.Duration, ready func() error, stopping func()) error {
	failed := make(chan error, 1)
	go func() {
		if l.tls != nil {
			failed <- server.ServeTLS(l, "", "")
		} else {
			failed <- server.Serve(l)
		}
	}()
	err := ready()
	if err == nil {
		select {
		case err = <-failed:
			failed <- err
		case <-ctx.Done():
		}
	}
	stopping()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		log.Warn("calls were still under way at the end of the grace period")
		_ = server.Close() // Shutdown has closed the listener, which is all that can fail
	}
	if ended := <-failed; err == nil && !errors.Is(ended, http.ErrServerClosed) {
		err = ended
	}
	log.Info("stopped")
	return err
}

// join tells the other replicas that this one is alive until leave is called, and meanwhile prunes the store and pushes events.
func (g *Gateway) join(ctx context.Context, l *Listener) (leave func(), err error) {
	self := store.Replica{ID: g.id, Address: l.Address}
	self.Host, _ = os.Hostname()
	if l.Private { // without a name it is only not found
		self.Address = ""
	}
	beat := func(ctx context.Context) error {
		if ring, err := g.keys.Ring(); err == nil { // health reports a failure
			self.NewestKey = ring.Keys()[0].ID
		}
		return g.store.Beat(ctx, self)
	}
	if err := beat(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var tasks sync.WaitGroup
	tasks.Go(func() { g.every(ctx, store.Heartbeat, "heartbeat", func() error { return beat(ctx) }) })
	tasks.Go(func() {
		g.every(ctx, 10*time.Minute, "pruning", func() error { return g.store.Prune(ctx, g.opts.Retention) })
	})
	if !l.Private { // which lasts only as long as one command
		tasks.Go(func() { g.pushEvents(ctx) })
	}
	return func() {
		cancel()
		tasks.Wait()
		_ = g.store.Leave(ctx, g.id) // or it is soon taken for dead
	}, nil
}

// every logs only the first of a run of failures.
func (g *Gateway) every(ctx context.Context, period time.Duration, name string, task func() error) {
	for failing := false; ; {
		err := task()
		if err != nil && !failing && ctx.Err() == nil {
			g.log.Error("the store cannot be written", "during", name, "cause", err.Error())
		}
		failing = err != nil
		select {
		case <-time.After(period):
		case <-ctx.Done():
			return
		}
	}
}

// Find returns the address of a gateway that serves the store on this machine, or "". Of one
// that died a moment ago, something else may have the port, so each is asked who it is.
func Find(ctx context.Context, s *store.Store) (string, error) {
	host, _ := os.Hostname()
	replicas, err := s.Replicas(ctx, host)
	for _, r := range replicas {
		if replicaAt(ctx, r.Address) == r.ID {
			return r.Address, nil
		}
	}
	return "", err
}

func replicaAt(ctx context.Context, address string) string {
	transport := &http.Transport{DisableKeepAlives: true}
	if path, ok := strings.CutPrefix(address, "unix:"); ok {
		address = "http://localhost"
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", path)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"/healthz", nil)
	if err != nil {
		return ""
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return ""
	}
	defer func() { _ = resp.Body.Close() }()
	var health struct{ Data struct{ Replica string } }
	_ = json.NewDecoder(io.LimitReader(resp.Body, 1<<10)).Decode(&health) // anything else has no replica
	return health.Data.Replica
}
