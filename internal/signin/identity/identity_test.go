package identity

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/tangram-gen/tangram-gen/internal/signin/identity/identitytest"
)

type object = map[string]any

const own = "https://gateway.test"

func discover(t *testing.T, server *identitytest.Server, claim string) *Provider {
	t.Helper()
	p, err := Discover(t.Context(), Config{Issuer: server.URL, SubjectClaim: claim})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAccessTokens(t *testing.T) {
	server := identitytest.Start(t)
	for name, c := range map[string]struct {
		kind, claim string
		claims      object
		resource    Resource
		want        string // the subject, or a part of the refusal
	}{
		"typed":                   {kind: "application/AT+JWT", want: "alice"},
		"untyped":                 {kind: "JWT", claims: object{"aud": []string{"other", own + "/"}}, want: "alice"},
		"a scope and a nonce":     {kind: "JWT", claims: object{"nonce": "n", "scope": "a"}, want: "alice"},
		"another audience":        {claims: object{"aud": own + ".evil"}, want: "another audience"},
		"no audience":             {claims: object{"aud": nil}, want: "another audience"},
		"a replaced audience":     {resource: Resource{Audiences: []string{"api://x"}}, want: "another audience"},
		"another issuer":          {claims: object{"iss": own}, want: "not issued by"},
		"expired":                 {claims: object{"exp": time.Now().Unix() - 1}, want: "expired"},
		"no expiry":               {claims: object{"exp": nil}, want: "expired"},
		"early":                   {claims: object{"nbf": time.Now().Unix() + 1000}, want: "not valid yet"},
		"ID token by nonce":       {kind: "JWT", claims: object{"nonce": "n"}, want: "not an access token"},
		"ID token by hash":        {kind: "JWT", claims: object{"at_hash": "h", "scope": "a"}, want: "not an access token"},
		"ID token by party":       {kind: "JWT", claims: object{"azp": own + "/mcp"}, want: "not an access token"},
		"our own ID token":        {kind: "JWT", claims: object{"aud": "us"}, resource: Resource{Audiences: []string{"us"}, ClientID: "us"}, want: "not an access token"},
		"logout token":            {kind: "logout+jwt", want: "not an access token"},
		"bound to a key":          {claims: object{"cnf": object{"jkt": "k"}}, want: "bound to a key"},
		"no subject":              {claims: object{"sub": ""}, want: "no name"},
		"an unprintable subject":  {claims: object{"sub": "alice\n"}, want: "no name"},
		"a verified email":        {claim: "email", claims: object{"email": "a@b.test", "email_verified": true}, want: "a@b.test"},
		"an unverified email":     {claim: "email", claims: object{"email": "a@b.test", "email_verified": "false"}, want: "is verified"},
		"an email without a word": {claim: "email", claims: object{"email": "a@b.test"}, want: "is verified"},
		"a nested claim":          {claim: "user.name", claims: object{"user": object{"name": "al"}}, want: "al"},
		"a claim that is a URL":   {claim: "https://b.test/name", claims: object{"https://b.test/name": "al"}, want: "al"},
		"scopes":                  {claims: object{"scp": []string{"a", "b"}}, resource: Resource{Scopes: []string{"a", "api://x/b"}}, want: "alice"},
		"a missing scope":         {claims: object{"scope": "ab c"}, resource: Resource{Scopes: []string{"a"}}, want: "lacks a scope"},
	} {
		claims := object{"sub": "alice", "aud": own + "/mcp"}
		for name, value := range c.claims {
			claims[name] = value
		}
		if c.kind == "" {
			c.kind = "at+jwt"
		}
		c.resource.Provider, c.resource.URL = discover(t, server, c.claim), own
		who, err := c.resource.Verify(t.Context(), server.Sign(c.kind, claims))
		if err == nil && who.Subject != c.want || err != nil && (!strings.Contains(c.want, " ") && c.want != "expired" || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %q, %v; want %s", name, who.Subject, err, c.want)
		}
	}
}

func TestKeysAreFollowed(t *testing.T) {
	server, down := identitytest.Start(t), false
	client := &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		if down {
			return nil, errors.New("down")
		}
		return http.DefaultTransport.RoundTrip(r)
	})}
	keys, err := newKeySet(t.Context(), client, server.URL+"/keys")
	if err != nil {
		t.Fatal(err)
	}
	keys.fetches = rate.NewLimiter(rate.Inf, 0)
	expect := func(what, token string, want bool) {
		t.Helper()
		if _, err := keys.VerifySignature(t.Context(), token); (err == nil) != want {
			t.Errorf("%s: %v", what, err)
		}
	}
	old := server.Sign("JWT", nil)
	expect("the first key", old, true)
	expect("another provider's key", identitytest.Start(t).Sign("JWT", nil), false)
	expect("no signature", "eyJhbGciOiJub25lIn0."+strings.Split(old, ".")[1]+".", false)
	down, keys.expires = true, time.Time{}
	expect("during an outage", old, true)
	server.RotateKey()
	down, keys.expires = false, time.Time{}
	expect("a withdrawn key, once the set is old", old, false)
	server.RotateKey()
	// go-oidc forgets a finished fetch just after it has answered, so the next may still join it.
	for range 1000 {
		if _, err := keys.VerifySignature(t.Context(), server.Sign("JWT", nil)); err == nil {
			return
		}
		time.Sleep(time.Millisecond)
	}
	t.Error("a new key was not fetched")
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestAProviderNeedsHTTPS(t *testing.T) {
	never := roundTripper(func(r *http.Request) (*http.Response, error) {
		t.Errorf("%s was asked", r.URL)
		return nil, errors.New("no")
	})
	for _, issuer := range []string{"", "idp.test", "http://idp.test", "https://me:secret@idp.test", "https://idp.test?a"} {
		if _, err := Discover(t.Context(), Config{Issuer: issuer, Transport: never}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", issuer, err)
		}
	}
}

// plain stands in for a keyring, which the gateway's tests use.
type plain struct{}

func (plain) Seal(_ string, value []byte) ([]byte, error)    { return value, nil }
func (plain) Unseal(_ string, sealed []byte) ([]byte, error) { return sealed, nil }

func withCookies(target string, from *httptest.ResponseRecorder) *http.Request {
	r := httptest.NewRequest(http.MethodGet, target, nil)
	for _, cookie := range from.Result().Cookies() {
		r.AddCookie(cookie)
	}
	return r
}

func TestBrowserSignIn(t *testing.T) {
	server := identitytest.Start(t)
	b := &Browser{
		Provider: discover(t, server, "email"), ClientID: "us", ClientSecret: func() (string, error) { return identitytest.ClientSecret, nil },
		RedirectURL: own + "/back", Cookies: Cookies{plain{}, "test", true}, Lifetime: time.Hour, Keep: map[string][]string{"groups": {"approvers"}},
	}
	begin := func(changes object) (callback string, begun *httptest.ResponseRecorder) {
		server.SignIn("alice", changes)
		begun = httptest.NewRecorder()
		if err := b.Begin(begun, httptest.NewRequest(http.MethodGet, "/", nil), "/inbox"); err != nil {
			t.Fatal(err)
		}
		consent, _ := http.NewRequest(http.MethodGet, begun.Header().Get("Location"), nil)
		resp, err := http.DefaultTransport.RoundTrip(consent)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		return resp.Header.Get("Location"), begun
	}
	refused := func(what, callback string, begun *httptest.ResponseRecorder) {
		t.Helper()
		finished := httptest.NewRecorder()
		_, _, err := b.Finish(finished, withCookies(callback, begun))
		if _, signedIn := b.Session(withCookies("/", finished)); err == nil || signedIn {
			t.Fatalf("%s signed in", what)
		}
		for _, secret := range server.Issued() {
			if strings.Contains(err.Error(), secret) {
				t.Errorf("%s: %v", what, err)
			}
		}
	}
	callback, begun := begin(object{"groups": []string{"staff", "approvers"}})
	_, another := begin(nil)
	refused("another browser", callback, another)
	refused("a wrong state", strings.Replace(callback, "state=", "state=A", 1), begun)
	refused("another issuer", callback+"&iss="+own, begun)
	server.SignIn("alice", object{"groups": []string{"staff", "approvers"}})
	finished := httptest.NewRecorder()
	_, next, err := b.Finish(finished, withCookies(callback, begun))
	who, _ := b.Session(withCookies("/", finished))
	if groups := who.Claims.Values("groups"); err != nil || next != "/inbox" || who.Subject != "alice@example.org" || len(groups) != 1 || groups[0] != "approvers" {
		t.Errorf("%+v, %q, %v", who, next, err)
	}
	if cookie := finished.Result().Cookies()[1]; cookie.Name != "__Host-test-session" || !cookie.Secure || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
		t.Error(cookie)
	}
	refused("a replayed code", callback, begun)
	for what, changes := range map[string]object{"another nonce": {"nonce": "n"}, "another client": {"aud": "them"}, "another party": {"azp": "them"}, "another's user info": {"sub": "bob"}} {
		callback, begun := begin(changes)
		refused(what, callback, begun)
	}
	b.Lifetime = -time.Second
	callback, begun = begin(nil)
	finished = httptest.NewRecorder()
	_, _, err = b.Finish(finished, withCookies(callback, begun))
	if _, signedIn := b.Session(withCookies("/", finished)); err != nil || signedIn {
		t.Errorf("a session outlasts its time, or %v", err)
	}
}
