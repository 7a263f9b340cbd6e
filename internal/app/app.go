// Package app runs a Tangram app from its source: its database, its backend and its page.
package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/app/backend"
	"github.com/tangram-gen/tangram-gen/internal/app/database"
	"github.com/tangram-gen/tangram-gen/internal/app/state"
	"github.com/tangram-gen/tangram-gen/internal/app/ui"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/manifest"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// Options say how an app is run.
type Options struct {
	Python         string        // the interpreter, or "" to look for one
	EnvFile        string        // holds settings and secrets
	StartupTimeout time.Duration // for the backend to answer; installing and migrating do not count
	// Persistent says that the app stays up, so that others may attach to it and its schedules run.
	Persistent bool
	UI         bool // serve the page, if there is one
	Watch      bool // open pages follow Load
	// Calls are the options of the calls that the page and the backend make.
	Calls []tangram.Option
	// Progress announces a slow step, and must be set.
	Progress func(doing string) (done func())
}

// An UnsupportedError says that a package needs something that it has not been given.
type UnsupportedError struct{ error }

// An App holds a package's lock, and what runs of it. It is not safe for concurrent use.
type App struct {
	Session
	root     string
	opts     Options
	unlock   func()
	port     int // the backend's, which outlasts a reload
	servers  []*http.Server
	actions  *actionHost
	page     *ui.Host
	database *database.Database
	backend  *backend.Backend
}

// Claim takes the package in dir, and starts nothing yet. If that is running
// already, it returns the other's session instead. It waits for one that is
// starting, or that was started for a single call. As for its own start, the
// time that the other spends on installing and migrating does not count.
func Claim(ctx context.Context, dir string, opts Options) (*App, *Session, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, nil, err
	}
	deadline := time.Now().Add(opts.StartupTimeout)
	for waited := false; ; waited = true {
		unlock, err := state.LockProject(root)
		if err == nil {
			a := &App{root: root, opts: opts, unlock: unlock}
			a.removeSession() // the session of a run that was killed
			return a, nil, nil
		} else if !errors.Is(err, state.ErrBusy) {
			return nil, nil, err
		}
		if other := liveSession(ctx, root, deadline); other != nil {
			return nil, other, nil
		}
		if !waited {
			defer opts.Progress("Waiting for another start of the app")()
		}
		if state.IsPreparing(root) {
			deadline = time.Now().Add(opts.StartupTimeout)
		} else if time.Now().After(deadline) {
			return nil, nil, fmt.Errorf("another run has held %s for %v without serving it; stop that, or raise --startup-timeout", root, opts.StartupTimeout)
		}
		if err := state.Pause(ctx); err != nil {
			return nil, nil, err
		}
	}
}

// Log returns the path of the backend's log.
func (a *App) Log() string { return backend.Log(a.root) }

// Load starts the package, or puts it in the place of its earlier version. That
// keeps running unless the error shows only in the migrations or the new backend.
func (a *App) Load(ctx context.Context, pkg *manifest.Package) error {
	prepared, err := state.BeginPreparing(ctx, a.root)
	if err != nil {
		return err
	}
	defer prepared()
	g := pkg.Graph
	spec, err := backend.ReadSpec(a.root)
	if err != nil {
		return err
	}
	env, err := settingsEnvironment(pkg, a.opts.EnvFile)
	if err != nil {
		return err
	}
	needsDatabase, others, err := database.Claims(a.root)
	if err != nil {
		return err
	} else if len(others) > 0 {
		return UnsupportedError{fmt.Errorf("only PostgreSQL can be provided locally; remove %s from dependencies.pkl, or run the app on Tangram OS", strings.Join(others, ", "))}
	}
	python, err := spec.Prepare(ctx, a.opts.Python, a.opts.Progress)
	if err != nil {
		return err
	}
	var bundle *ui.Bundle
	if entry := ui.Entry(g); a.opts.UI && entry != "" {
		bundle, err = ui.Compile(ctx, a.root, entry, a.opts.Progress)
		if err != nil {
			return err
		}
	}
	a.stopBackend() // its locks could hold up a migration
	if needsDatabase {
		if err := a.prepareDatabase(ctx); err != nil {
			return err
		}
		env = append(env, a.database.Environment()...)
	}
	prepared()
	client, err := a.startBackend(ctx, spec, backend.Options{Graph: g, Python: python, Env: env, Timeout: a.opts.StartupTimeout})
	if err != nil {
		return err
	}
	if bundle != nil {
		if err := a.show(bundle, g, client); err != nil {
			return err
		}
	}
	return a.writeSession(g)
}

func (a *App) prepareDatabase(ctx context.Context) (err error) {
	if a.database == nil {
		a.database, err = database.Start(ctx, a.root, a.opts.Progress)
		if err != nil {
			return err
		}
	}
	return a.database.Migrate(ctx, a.root)
}

func (a *App) startBackend(ctx context.Context, spec *backend.Spec, opts backend.Options) (_ *tangram.Client, err error) {
	if a.actions == nil {
		if _, err = a.serve(func(port int) http.Handler { a.actions = newActionHost(port); return a.actions }); err != nil {
			return nil, err
		}
	}
	if a.port == 0 {
		a.port, err = state.FreePort()
		if err != nil {
			return nil, err
		}
	}
	opts.Port, a.BackendURL = a.port, backend.URL(a.port)
	table := tangram.NewTable(string(opts.Graph.Table(ir.Policy{}).JSON()))
	client := tangram.NewClient(table, append(slices.Clone(a.opts.Calls), tangram.WithBaseURL(a.BackendURL), tangram.WithProxy(false))...)
	a.actions.client.Store(client)
	opts.Env = slices.Concat(opts.Env, a.actions.environment(), []string{"TANGRAM_LOCAL_SCHEDULES=" + filepath.Join(a.root, state.Preview, "schedules.json")})
	if a.opts.Persistent {
		opts.Env = append(opts.Env, "TANGRAM_LOCAL_PERSISTENT=1")
	}
	a.backend, err = spec.Start(ctx, opts)
	a.actions.ready.Store(err == nil)
	return client, err
}

func (a *App) show(bundle *ui.Bundle, g *ir.Graph, client *tangram.Client) error {
	if a.page != nil {
		a.page.Show(bundle, g, client)
		return nil
	}
	port, err := a.serve(func(port int) http.Handler {
		a.page = ui.NewHost(port, a.opts.Watch)
		a.page.Show(bundle, g, client)
		return a.page
	})
	a.UIURL = fmt.Sprintf("http://127.0.0.1:%d/", port)
	return err
}

// serve serves a handler on a free loopback port until the app stops.
func (a *App) serve(handlerFor func(port int) http.Handler) (port int, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	port = listener.Addr().(*net.TCPAddr).Port
	server := &http.Server{Handler: handlerFor(port), ReadHeaderTimeout: time.Minute}
	a.servers = append(a.servers, server)
	go func() { _ = server.Serve(listener) }() // it ends when it is closed
	return port, nil
}

// Wait returns nil when ctx ends, or says why the app has failed before then.
func (a *App) Wait(ctx context.Context) error {
	var backendEnded, databaseEnded <-chan struct{}
	if a.backend != nil {
		backendEnded = a.backend.Exited()
	}
	if a.database != nil {
		databaseEnded = a.database.Exited()
	}
	select {
	case <-ctx.Done():
		return nil
	case <-backendEnded:
		defer a.stopBackend()
		return a.backend.Failure()
	case <-databaseEnded:
		defer a.stopAll()
		return fmt.Errorf("the app's PostgreSQL ended; %s says why", a.database.Log())
	}
}

// Stop ends all that runs, and releases the package.
func (a *App) Stop() {
	a.stopAll()
	for _, server := range a.servers {
		_ = server.Close() // its calls have nowhere to go
	}
	a.unlock()
}

func (a *App) stopAll() {
	a.stopBackend()
	if a.database != nil {
		a.database.Stop()
		a.database = nil
	}
}

func (a *App) stopBackend() {
	a.removeSession()
	if a.backend != nil {
		a.actions.ready.Store(false)
		a.backend.Stop()
		a.backend = nil
	}
}

func (a *App) removeSession() { _ = os.Remove(sessionPath(a.root)) } // usually absent

// A Session says where a running app is. Tangram's SDK reads and writes the first two fields.
type Session struct {
	BackendURL string `json:"backendUrl"`
	PID        int    `json:"pid"`
	UIURL      string `json:"uiUrl,omitempty"`
	Digest     string `json:"packageDigest,omitempty"`
}

func sessionPath(root string) string { return filepath.Join(root, state.Preview, "session.json") }

func (a *App) writeSession(g *ir.Graph) error {
	a.PID, a.Digest = os.Getpid(), g.Package.Digest
	if !a.opts.Persistent {
		return nil
	}
	record, err := json.Marshal(a.Session)
	if err != nil {
		return err
	}
	return os.WriteFile(sessionPath(a.root), record, 0o600)
}

// liveSession returns the session of whoever holds the package's lock, if that answers.
func liveSession(ctx context.Context, root string, deadline time.Time) *Session {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	var s Session
	record, _ := os.ReadFile(sessionPath(root)) // absent until the app is up
	if json.Unmarshal(record, &s) != nil || !isLoopback(s.BackendURL) || s.UIURL != "" && !isLoopback(s.UIURL) {
		return nil
	}
	if _, err := backend.FetchOperations(ctx, s.BackendURL); err != nil {
		return nil
	}
	return &s
}

func isLoopback(url string) bool {
	rest, isHTTP := strings.CutPrefix(url, "http://")
	address, err := netip.ParseAddrPort(strings.TrimSuffix(rest, "/"))
	return isHTTP && err == nil && address.Addr().IsLoopback()
}
