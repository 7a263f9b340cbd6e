// Package console serves the pages and the API through which people decide approvals and watch
// a gateway. It acts on the store alone, at an address of its own, and takes no agent's token.
package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html/template"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/internal/loopback"
)

// Options say where a console is, and whom it admits.
type Options struct {
	URL      string        // at which browsers reach it
	SignOn   *SingleSignOn // if nil, the URL must be on loopback, and [Console.SignInURL] admits one browser
	Operator string        // the name of who opens that link
	Log      *slog.Logger
}

// A Console is an [http.Handler].
type Console struct {
	store     *store.Store
	keys      *keyring.File
	log       *slog.Logger
	address   *url.URL
	auth      authenticator
	origins   http.CrossOriginProtection
	mux       http.ServeMux
	templates *template.Template
	upstreams cache[*upstream.Upstream]
	grants    cache[store.Grant]
}

// New returns the console of a store.
func New(s *store.Store, keys *keyring.File, opts Options) (*Console, error) {
	address, err := url.Parse(opts.URL)
	if err != nil || address.Host == "" || address.Path != "" {
		return nil, fmt.Errorf("%q is not a URL without a path; the console needs a host or a port of its own", opts.URL)
	}
	c := &Console{store: s, keys: keys, log: cmp.Or(opts.Log, slog.New(slog.DiscardHandler)), address: address, templates: parseTemplates()}
	switch {
	case opts.SignOn != nil:
		c.auth = newProviderAuth(opts.SignOn, address, keyring.Sealer{File: keys}, s)
	case loopback.Is(address.Hostname()):
		c.auth = newLinkAuth(opts.Operator, address)
	default:
		return nil, errors.New("beyond loopback, people must sign in with OpenID Connect")
	}
	for _, route := range c.routes() {
		c.mux.Handle(route.pattern, c.handler(route))
	}
	return c, nil
}

// SignInURL returns the single-use link of a console without single sign-on, or "".
func (c *Console) SignInURL() string {
	if link, ok := c.auth.(*linkAuth); ok {
		return c.address.String() + SignInPath + "?code=" + link.code
	}
	return ""
}

// Start tells the store's gateways that a console is in use, and goes on doing so until stop is called.
// Meanwhile it reads what would make the first pages slow.
func (c *Console) Start(ctx context.Context) (stop func(), _ error) {
	if err := c.store.NoteConsole(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var task sync.WaitGroup
	task.Go(func() {
		for hours := time.Tick(time.Hour); ctx.Err() == nil; {
			// A page reports what keeps failing, and the last note lasts for days.
			_ = c.store.IndexAudit(ctx)
			_, _ = c.liveGrants(ctx)
			_, _ = c.rank(ctx, "list")
			select {
			case <-hours:
				_ = c.store.NoteConsole(ctx)
			case <-ctx.Done():
			}
		}
	})
	return func() {
		cancel()
		task.Wait()
	}, nil
}

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// ServeHTTP refuses what comes for another host or from another origin, before any route sees it.
func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Frame-Options", "DENY")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin") // under no-referrer, a form's Origin would be null
	header.Set("Cache-Control", "no-store")
	switch {
	case !c.isOwnHost(r.Host):
		c.fail(&request{Request: r, w: w}, forbidden("the request is for another host than the console's; a proxy must pass on the Host of --public-url"))
	case c.origins.Check(r) != nil:
		c.fail(&request{Request: r, w: w}, forbidden("the request comes from another origin, so nothing was changed"))
	default:
		c.mux.ServeHTTP(w, r)
	}
}

// isOwnHost stops a name that was rebound to this address. The port is free, since a tunnel may change it.
func (c *Console) isOwnHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return strings.EqualFold(name, c.address.Hostname()) || loopback.Is(name) && loopback.Is(c.address.Hostname())
}

func (c *Console) handler(route route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, incoming *http.Request) {
		r := &request{Request: incoming, w: w}
		if err := c.serve(r, route); err != nil {
			c.fail(r, err)
		}
	})
}

func (c *Console) serve(r *request, route route) error {
	if route.role == anyone {
		return route.serve(r)
	}
	who, err := c.auth.identify(r)
	if errors.Is(err, errSignedOut) && route.isPage {
		return c.auth.challenge(r)
	} else if err != nil {
		return err
	}
	if r.who = who; who.Role == 0 && route.role > 0 {
		return forbidden("you are signed in as %s, who has no role here; ask the console's operator for one", who.Name)
	} else if who.Role < route.role {
		return forbidden("this needs the role %s, and %s has the role %s", route.role, who.Name, who.Role)
	}
	if route.role > Viewer {
		if err := c.checkKey(r); err != nil {
			return err
		}
	}
	if err := r.checkURL(); err != nil {
		return err
	}
	return route.serve(r)
}

// fail answers with an error. The cause of one that is not a [problem] goes only to the log.
func (c *Console) fail(r *request, err error) {
	p := c.problemOf(r, err)
	if r.isAPI() {
		r.writeJSON(p.Status, map[string]any{"error": p})
	} else {
		c.notice(r, p.Status, http.StatusText(p.Status), p.Message)
	}
}

func (c *Console) problemOf(r *request, err error) *problem {
	if p, ok := errtype.As[*problem](err); ok {
		return p
	}
	c.logFailure(r, err)
	return &problem{http.StatusServiceUnavailable, "unavailable", "the console cannot use its store or its keys; its log says why"}
}

func (c *Console) logFailure(r *request, err error) {
	if r.Context().Err() == nil {
		c.log.Error("request", "route", r.Pattern, "cause", err.Error())
	}
}

func (c *Console) signIn(r *request) error {
	if r.Method != http.MethodGet { // a HEAD, as from a scanner of links, uses nothing up
		return errSignedOut
	}
	next, err := c.auth.signIn(r)
	if err == nil {
		r.redirect(next)
	}
	return err
}

func (c *Console) signOut(r *request) error {
	if err := c.auth.signOut(r); err != nil {
		return err
	}
	r.who = person{}
	c.notice(r, http.StatusOK, "Signed out", "your session here has ended")
	return nil
}
