package identity

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
)

// A Browser signs people in with the authorization code flow, and remembers them in a cookie.
// A page asks for the [Browser.Session], and without one calls [Browser.Begin]. The route
// at RedirectURL calls [Browser.Finish].
type Browser struct {
	Provider     *Provider
	ClientID     string
	ClientSecret func() (string, error) // nil for a public client
	RedirectURL  string
	Scopes       []string // besides those of the subject's claim
	Cookies      Cookies
	Lifetime     time.Duration // of a session
	// Keep lists, by claim, the values that a session remembers, such as the groups that give a role.
	// A cookie has no room for all of a person's.
	Keep map[string][]string
}

// An attempt is a sign-in that is under way. Its cookie is named after its state, so tabs do not disturb each other.
type attempt struct{ Nonce, Verifier, Next string }

const (
	sessionCookie   = "session"
	attemptCookie   = "signin-"
	attemptLifetime = 10 * time.Minute
)

// Session returns who is signed in.
func (b *Browser) Session(r *http.Request) (who Identity, ok bool) {
	ok = b.Cookies.Get(r, sessionCookie, &who)
	return who, ok
}

// SignOut ends the browser's session here, and not the one at the provider.
func (b *Browser) SignOut(w http.ResponseWriter) { b.Cookies.Delete(w, sessionCookie) }

func (b *Browser) config() *oauth2.Config {
	config := &oauth2.Config{
		ClientID: b.ClientID, RedirectURL: b.RedirectURL, Endpoint: b.Provider.oidc.Endpoint(),
		Scopes: unique(append(b.Provider.scopes(), b.Scopes...)),
	}
	config.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	if methods := b.Provider.metadata.AuthMethods; b.ClientSecret != nil && (methods == nil || slices.Contains(methods, "client_secret_basic")) {
		config.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	}
	return config
}

// Begin sends the browser to the provider. Finish gives next back. If Begin fails it has written nothing.
func (b *Browser) Begin(w http.ResponseWriter, r *http.Request, next string) error {
	state, a := rand.Text(), attempt{rand.Text(), oauth2.GenerateVerifier(), next}
	if err := b.Cookies.Set(w, attemptCookie+state, a, attemptLifetime); err != nil {
		return err
	}
	http.Redirect(w, r, b.config().AuthCodeURL(state, oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)), http.StatusSeeOther)
	return nil
}

// Finish takes the provider's answer and starts a session. It writes only cookies, and its errors are fit to show.
func (b *Browser) Finish(w http.ResponseWriter, r *http.Request) (who Identity, next string, err error) {
	var a attempt
	answer := r.URL.Query()
	if !b.Cookies.Get(r, attemptCookie+answer.Get("state"), &a) {
		return who, "", errors.New("this browser did not start that sign-in, or it is over")
	}
	b.Cookies.Delete(w, attemptCookie+answer.Get("state"))
	if answer.Has("iss") && answer.Get("iss") != b.Provider.issuer {
		return who, "", errors.New("the answer is from another provider")
	} else if answer.Get("code") == "" {
		return who, "", fmt.Errorf("the provider refused: %.60q", cmp.Or(answer.Get("error"), "no code"))
	}
	ctx := b.Provider.context(r.Context())
	token, err := b.exchange(ctx, answer.Get("code"), a.Verifier)
	if err != nil {
		return who, "", err
	}
	who, err = b.identify(ctx, token, a.Nonce)
	if err != nil {
		return who, "", err
	}
	return who, a.Next, b.Cookies.Set(w, sessionCookie, who, b.Lifetime)
}

func (b *Browser) exchange(ctx context.Context, code, verifier string) (token *oauth2.Token, err error) {
	config := b.config()
	if b.ClientSecret != nil {
		if config.ClientSecret, err = b.ClientSecret(); err != nil {
			return nil, errors.New("the server cannot read its client's secret")
		}
	}
	token, err = config.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if refusal, ok := errtype.As[*oauth2.RetrieveError](err); ok { // the rest of its answer may repeat a secret
		return nil, fmt.Errorf("the provider refused the code with %d %.40q", refusal.Response.StatusCode, refusal.ErrorCode)
	} else if err != nil {
		return nil, errors.New("the provider gave no token")
	}
	return token, nil
}

func (b *Browser) identify(ctx context.Context, token *oauth2.Token, nonce string) (Identity, error) {
	raw, _ := token.Extra("id_token").(string)
	id, claims, err := b.Provider.verify(ctx, raw)
	if err != nil {
		return Identity{}, err
	}
	if party := claims["azp"]; id.Nonce != nonce || !slices.Contains(id.Audience, b.ClientID) || party != nil && party != b.ClientID {
		return Identity{}, errors.New("the ID token is for another client or another sign-in")
	}
	absent := func(name string) bool { return claims.find(name) == nil }
	if _, err := b.Provider.subjectOf(claims); err != nil || slices.ContainsFunc(slices.Collect(maps.Keys(b.Keep)), absent) {
		b.addUserInfo(ctx, token, id.Subject, claims)
	}
	who := Identity{Expires: time.Now().Add(b.Lifetime), Claims: Claims{}, Aliases: claims.aliases()}
	for name, wanted := range b.Keep {
		var kept []any
		for _, value := range claims.Values(name) {
			if slices.Contains(wanted, value) {
				kept = append(kept, value)
			}
		}
		who.Claims[name] = kept
	}
	who.Subject, err = b.Provider.subjectOf(claims)
	return who, err
}

// addUserInfo adds the claims that a provider leaves out of its ID tokens. Without them the person has no name or role.
func (b *Browser) addUserInfo(ctx context.Context, token *oauth2.Token, sub string, claims Claims) {
	var more Claims
	if info, err := b.Provider.oidc.UserInfo(ctx, oauth2.StaticTokenSource(token)); err == nil && info.Subject == sub && info.Claims(&more) == nil {
		maps.Copy(claims, more)
	}
}
