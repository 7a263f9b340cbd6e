package console

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/signin/identity"
)

// A Role may do all that the lower ones may.
type Role int

// The roles.
const (
	Viewer        Role = iota + 1 // sees everything
	Approver                      // decides, and gives and ends allowances
	Administrator                 // revokes grants and checks connections
)

// String returns the role's name.
func (r Role) String() string { return []string{"none", "viewer", "approver", "administrator"}[r] }

// MarshalText writes the role's name.
func (r Role) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// SingleSignOn admits the people of an OpenID Connect provider who have a role.
type SingleSignOn struct {
	Provider     *identity.Provider
	ClientID     string
	ClientSecret func() (string, error) // nil for a public client
	Scopes       []string               // to ask for
	Audiences    []string               // of the access tokens that the API takes; without one it takes none
	Lifetime     time.Duration          // of a session

	Subjects    map[string]Role
	Groups      map[string]Role
	GroupsClaim string
}

func (s *SingleSignOn) roleOf(who identity.Identity) Role {
	role := s.Subjects[who.Subject]
	for _, group := range who.Claims.Values(s.GroupsClaim) {
		role = max(role, s.Groups[group])
	}
	return role
}

// A person is who makes a request.
type person struct {
	Name    string `json:"name"`
	Role    Role   `json:"role"`
	NewKey  string `json:"-"` // the [browserKey] that a page is to hand to its script
	aliases []string
}

func (p person) operator() store.Operator { return store.Operator{Name: p.Name, Aliases: p.aliases} }

func (p person) IsApprover() bool      { return p.Role >= Approver }
func (p person) IsAdministrator() bool { return p.Role >= Administrator }

// An authenticator is one way to sign in.
type authenticator interface {
	// identify fails with errSignedOut if the request has no session.
	identify(*request) (person, error)
	// challenge answers a browser that asks for a page without a session.
	challenge(*request) error
	// signIn starts a session, and returns the path to go on to.
	signIn(*request) (string, error)
	signOut(*request) error
}

// SignInPath is where a browser's session starts, so it is the provider's redirect URI.
const SignInPath = "/signin"

var errSignedOut = &problem{http.StatusUnauthorized, "unauthenticated", "sign in first"}

// A linkAuth admits the one browser that opens its link, as an administrator, until the process ends.
type linkAuth struct {
	operator, code, session string
	cookie                  http.Cookie
	key                     browserKey
	used, ended             atomic.Bool
}

func newLinkAuth(operator string, address *url.URL) *linkAuth {
	// A host's ports share their cookies, so the name keeps two consoles apart.
	cookie := http.Cookie{Name: "tangram-console-" + address.Port(), Path: "/", HttpOnly: true, Secure: address.Scheme == "https", SameSite: http.SameSiteLaxMode}
	return &linkAuth{operator: operator, code: rand.Text(), session: rand.Text(), key: browserKey{secret: rand.Text()}, cookie: cookie}
}

func isSecret(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

func (a *linkAuth) identify(r *request) (person, error) {
	holds := func(c *http.Cookie) bool { return isSecret(c.Value, a.session) }
	admitted := slices.ContainsFunc(r.CookiesNamed(a.cookie.Name), holds)
	if token, ok := r.bearerToken(); ok { // a generated client sends the cookie's value so
		admitted = isSecret(token, a.session)
	}
	if !admitted || a.ended.Load() {
		return person{}, errSignedOut
	}
	return person{Name: a.operator, Role: Administrator, NewKey: a.key.offer()}, nil
}

func (*linkAuth) challenge(*request) error {
	return errSignedOut.saying("open the sign-in link that `tangram-gateway console` printed; it works once, and the console prints a new one each time that it starts")
}

func (a *linkAuth) signIn(r *request) (string, error) {
	if _, err := a.identify(r); err == nil {
		return "/", nil
	}
	if !isSecret(r.URL.Query().Get("code"), a.code) || a.used.Swap(true) {
		return "", errSignedOut.saying("this sign-in link has been used, or is not this console's; start `tangram-gateway console` again for a new one")
	}
	a.key.offered.Store(r.Header.Get("Sec-Fetch-Dest") == "document") // as only a browser says
	cookie := a.cookie
	cookie.Value = a.session
	http.SetCookie(r.w, &cookie)
	return "/", nil
}

func (a *linkAuth) signOut(r *request) error {
	a.ended.Store(true)
	cookie := a.cookie
	cookie.MaxAge = -1
	http.SetCookie(r.w, &cookie)
	return nil
}

// A providerAuth keeps sessions in sealed cookies, so any console of the store can serve the next request.
type providerAuth struct {
	*SingleSignOn
	browser *identity.Browser
	tokens  *identity.Resource
	store   *store.Store
}

func newProviderAuth(s *SingleSignOn, address *url.URL, sealer identity.Sealer, st *store.Store) *providerAuth {
	// A cookie is sealed for its name, so that of a console at another address opens nothing.
	prefix := fmt.Sprintf("tangram-console-%.6x", sha256.Sum256([]byte(address.String()+" "+s.ClientID)))
	a := &providerAuth{SingleSignOn: s, store: st, tokens: &identity.Resource{Provider: s.Provider, Audiences: s.Audiences, ClientID: s.ClientID}}
	a.browser = &identity.Browser{
		Provider: s.Provider, ClientID: s.ClientID, ClientSecret: s.ClientSecret, RedirectURL: address.String() + SignInPath, Scopes: s.Scopes,
		Cookies: identity.Cookies{Sealer: sealer, Prefix: prefix, Secure: address.Scheme == "https"}, Lifetime: s.Lifetime,
	}
	if len(s.Groups) > 0 {
		a.browser.Keep = map[string][]string{s.GroupsClaim: slices.Collect(maps.Keys(s.Groups))}
	}
	return a
}

func (a *providerAuth) identify(r *request) (person, error) {
	find := a.session
	if _, ok := r.bearerToken(); ok {
		find = a.bearer
	}
	who, err := find(r)
	return person{Name: who.Subject, Role: a.roleOf(who), aliases: who.Aliases}, err
}

func (a *providerAuth) bearer(r *request) (identity.Identity, error) {
	if len(a.Audiences) == 0 {
		return identity.Identity{}, errSignedOut.saying("this console takes no bearer token; its operator can allow the provider's with --oidc-audience")
	}
	token, _ := r.bearerToken()
	who, err := a.tokens.Verify(r.Context(), token)
	if err != nil {
		return who, errSignedOut.saying(err.Error())
	}
	return who, nil
}

func (a *providerAuth) session(r *request) (identity.Identity, error) {
	who, ok := a.browser.Session(r.Request)
	if !ok {
		return who, errSignedOut
	}
	ended, err := a.store.IsSpent(r.Context(), sessionID(who))
	if ended {
		err = errSignedOut
	}
	return who, err
}

// sessionID tells a person's sessions apart by the instant at which each ends.
func sessionID(who identity.Identity) string {
	return fmt.Sprintf("session %x", sha256.Sum256(fmt.Append(nil, who.Expires.UnixNano(), " ", who.Subject)))
}

func (a *providerAuth) challenge(r *request) error {
	const maxBytes = 1000 // it goes into a cookie
	next := r.URL.RequestURI()
	if len(next) > maxBytes {
		next = "/"
	}
	return a.browser.Begin(r.w, r.Request, next)
}

func (a *providerAuth) signIn(r *request) (string, error) {
	_, next, err := a.browser.Finish(r.w, r.Request)
	if err != nil {
		return "", errSignedOut.saying(err.Error())
	}
	return next, nil
}

// signOut also records the session's end, so that a copy of its cookie opens nothing.
func (a *providerAuth) signOut(r *request) error {
	who, _ := a.browser.Session(r.Request) // the request has one
	if err := a.store.Spend(r.Context(), sessionID(who), who.Expires); err != nil && !errors.Is(err, store.ErrSpent) {
		return err
	}
	a.browser.SignOut(r.w)
	return nil
}
