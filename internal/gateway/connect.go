package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/internal/signin/identity"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// SignInPath is where the identity provider sends a browser back to.
const SignInPath = "/signin/callback"

// CallbackPath is where a connection's API sends a browser back to. Each has its
// own, so that one API cannot have another's code delivered to it (RFC 9700, 4.4.2).
func CallbackPath(connection string) string { return "/connect/" + connection + "/callback" }

const (
	consentTime   = 10 * time.Minute // from opening a link to the API's answer
	consentCookie = "consent-"
)

// setUpBrowsers gives the gateway its cookies and, with a client at the identity provider, its sign-in.
func (g *Gateway) setUpBrowsers() {
	g.cookies = identity.Cookies{Sealer: keyring.Sealer{File: g.keys}, Prefix: "tangram-gateway", Secure: strings.HasPrefix(g.opts.PublicURL, "https:")}
	if callers := g.opts.Callers; callers != nil && callers.ClientID != "" {
		g.browser = &identity.Browser{
			Provider: callers.Provider, ClientID: callers.ClientID, ClientSecret: g.opts.ClientSecret,
			RedirectURL: g.opts.PublicURL + SignInPath, Cookies: g.cookies, Lifetime: 2 * consentTime,
		}
	}
}

// A pendingConsent is a link that has been opened. It is in a cookie that is named after
// the state, so the API's answer counts only in the browser that was sent there.
type pendingConsent struct {
	Link     link
	Verifier string
}

// serveLink sends the subject's browser to the API for consent. Someone else's does not use the link up.
func (g *Gateway) serveLink(w *reply, r *http.Request) error {
	ring, err := g.keys.Ring()
	if err != nil {
		return unavailable(err)
	}
	l, ok := openLink(ring, r.PathValue("link"))
	if !ok {
		return invalidArguments("this link has expired, or is not whole; ask for a new one")
	}
	u, err := g.connectionOf(r.Context(), w, l)
	if err != nil {
		return err
	}
	if g.browser != nil {
		if who, signedIn := g.browser.Session(r); !signedIn || time.Until(who.Expires) < consentTime { // it must last to the API's answer
			return g.browser.Begin(w, r, r.URL.Path)
		}
	}
	if err := g.checkBrowser(w, r, l); err != nil {
		return err
	}
	scopes, err := g.scopesOf(r.Context(), u, l.Subject)
	if err != nil {
		return err
	}
	state, pending := rand.Text(), pendingConsent{l, oauth2.GenerateVerifier()}
	to, err := u.ConsentURL(g.opts.PublicURL+CallbackPath(u.Name), state, pending.Verifier, scopes)
	if err != nil {
		return &agent.Error{Code: tangram.CodeCredentialFailed, Message: "the gateway cannot read a secret of this connection; tell its operator", Cause: err}
	}
	if err := g.spend(r.Context(), l.ID, l.Expires, "this link"); err != nil {
		return err
	}
	if err := g.cookies.Set(w, consentCookie+state, pending, consentTime); err != nil {
		return err
	}
	http.Redirect(w, r, to, http.StatusSeeOther)
	return nil
}

// serveSignIn takes a browser that has signed in back to its link.
func (g *Gateway) serveSignIn(w *reply, r *http.Request) error {
	if g.browser == nil {
		return notFound("this gateway signs nobody in")
	}
	who, next, err := g.browser.Finish(w, r)
	if err != nil {
		return invalidArguments("you are not signed in: %v; open the link again", err)
	}
	w.subject = who.Subject
	http.Redirect(w, r, g.opts.PublicURL+next, http.StatusSeeOther)
	return nil
}

// serveCallback takes the API's answer, and keeps the subject's tokens.
func (g *Gateway) serveCallback(w *reply, r *http.Request) error {
	var pending pendingConsent
	answer := r.URL.Query()
	state := answer.Get("state")
	if !g.cookies.Get(r, consentCookie+state, &pending) {
		return invalidArguments("this browser did not ask for that consent, or it is over; ask for a new link")
	}
	u, err := g.connectionOf(r.Context(), w, pending.Link)
	if err != nil {
		return err
	} else if u.Name != r.PathValue("connection") {
		return invalidArguments("the answer is from another API than was asked; ask for a new link")
	}
	if err := g.checkBrowser(w, r, pending.Link); err != nil {
		return err
	}
	if err := g.spend(r.Context(), state, time.Now().Add(consentTime), "this answer"); err != nil {
		return err
	}
	g.cookies.Delete(w, consentCookie+state)
	err = u.Account(w.subject).Connect(r.Context(), g.opts.PublicURL+CallbackPath(u.Name), answer, pending.Verifier)
	if failure, own := errtype.As[upstream.StoreError](err); own {
		return unavailable(failure.Cause)
	} else if err != nil {
		return agent.Errorf(tangram.CodeCredentialFailed, "nothing was connected: %v; ask for a new link", err)
	}
	g.log.Info("an account was connected", "subject", w.subject, "connection", u.Name)
	w.page(http.StatusOK, "Connected", fmt.Sprintf("The calls of %s to %s now use your account. You can close this tab.", w.subject, u.Name))
	return nil
}

// connectionOf returns the connection that a link was made for, unless it has been replaced or removed.
func (g *Gateway) connectionOf(ctx context.Context, w *reply, l link) (*openConnection, error) {
	s, err := g.current(ctx)
	if err != nil {
		return nil, err
	}
	for _, c := range s.connections {
		if c.ID == l.ConnectionID && c.PerUser != nil {
			w.subject, w.connection = l.Subject, c.Name
			return g.open(ctx, c)
		}
	}
	return nil, invalidArguments("the connection has changed since this link was made; ask for a new one")
}

// checkBrowser keeps anyone from being lured into lending their account to another subject.
func (g *Gateway) checkBrowser(w *reply, r *http.Request, l link) error {
	switch {
	case g.opts.PublicURL == "":
		return invalidArguments("the gateway does not know its own URL; its operator must start it with --public-url")
	case g.opts.Callers == nil && l.ByOperator:
		return nil
	case g.browser == nil:
		return agent.Errorf(tangram.CodePolicyDenied, "the gateway cannot check who you are; its operator must start it with --oidc-issuer and --oidc-client-id")
	}
	if who, signedIn := g.browser.Session(r); !signedIn {
		return agent.Errorf(tangram.CodePolicyDenied, "this browser is no longer signed in; ask for a new link")
	} else if who.Subject != l.Subject {
		g.browser.SignOut(w)
		return agent.Errorf(tangram.CodePolicyDenied, "you are signed in as %s, and this link is someone else's; it would have let them act with your account", who.Subject)
	}
	return nil
}

// scopesOf returns what to ask the API for on a subject's behalf.
func (g *Gateway) scopesOf(ctx context.Context, u *openConnection, subject string) ([]string, error) {
	grants, err := g.store.Grants(ctx, subject, false)
	if err != nil {
		return nil, unavailable(err)
	}
	for _, grant := range grants {
		if grant.Connection == u.Name && !grant.Expired() {
			return u.ScopesFor(&grant.Grant), nil
		}
	}
	return nil, agent.Errorf(tangram.CodePolicyDenied, "%s has no grant of %s; the gateway's operator must give one first", subject, u.Name)
}

func (g *Gateway) spend(ctx context.Context, id string, expires time.Time, what string) error {
	err := g.store.Spend(ctx, id, expires)
	if errors.Is(err, store.ErrSpent) {
		return invalidArguments("%s has been used; ask for a new link", what)
	} else if err != nil {
		return unavailable(err)
	}
	return nil
}
