package signin

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A mock is a provider that demands PKCE, and accepts each refresh token once.
type mock struct {
	Provider
	url string

	mu      sync.Mutex
	asked   url.Values // the query of the consent page
	issued  int
	clients []string
}

var client = Client{"me", "hush hush"}

func setUp(t *testing.T) (*Store, *mock) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	m := &mock{}
	server := httptest.NewTLSServer(m)
	t.Cleanup(server.Close)
	m.url, m.Provider = server.URL, Provider{transport: server.Client().Transport, OAuth: &ir.OAuth{
		AuthorizationURL: server.URL + "/authorize?realm=a", TokenURL: server.URL + "/token", Scopes: []string{"read", "write"},
		TokenAuthMethod: "ClientSecretBasic", AuthorizeParams: [][2]string{{"prompt", "consent"}}, PKCE: true, RefreshSeconds: 600,
	}}
	return open(t, "https://books.test/v1", m.OAuth), m
}

func open(t *testing.T, endpoint string, oauth *ir.OAuth) *Store {
	g := &ir.Graph{Servers: []ir.Server{{URL: endpoint}}, Connector: &ir.Connector{OAuth: oauth}}
	g.Package.ID = "com.example/books"
	store, err := Open(g, ir.DefaultProfile)
	must(t, err)
	return store
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	user, password, _ := r.BasicAuth()
	m.clients = append(m.clients, user+":"+password+" "+r.FormValue("client_id")+":"+r.FormValue("client_secret"))
	proven := r.FormValue("code") == "the-code" && r.FormValue("redirect_uri") == m.asked.Get("redirect_uri") &&
		oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == m.asked.Get("code_challenge")
	switch {
	case r.URL.Path == "/moved":
		http.Redirect(w, r, "/token", http.StatusTemporaryRedirect)
	case r.URL.Path == "/sites" && r.Header.Get("Authorization") == "Bearer at_1":
		_, _ = fmt.Fprint(w, `[{"id":"jira","scopes":["a"]},{"id":"wiki","scopes":["b"]}]`)
	case proven || r.FormValue("refresh_token") == fmt.Sprint("rt_", m.issued):
		m.issued++
		_, _ = fmt.Fprintf(w, `{"access_token":"at_%d","refresh_token":"rt_%[1]d","expires_in":3600,"scope":"read","team":{"id":12345678901234567890}}`, m.issued)
	default:
		w.WriteHeader(http.StatusBadRequest)
		_, _ = fmt.Fprintf(w, `{"error":"invalid_grant","error_description":"not %s with %s"}`, r.FormValue("refresh_token"), password)
	}
}

// authorize plays a browser that brings each answer in turn, with STATE for the true state.
func (m *mock) authorize(t *testing.T, store *Store, wait time.Duration, answers ...string) (Connection, error) {
	c, err := store.Authorize(t.Context(), m.Provider, Authorization{Client: client, Browser: Browser{Timeout: wait, Visit: func(page string) {
		u, err := url.Parse(page)
		must(t, err)
		m.mu.Lock()
		m.asked = u.Query()
		m.mu.Unlock()
		for _, answer := range answers {
			resp, err := http.Get(m.asked.Get("redirect_uri") + "?" + strings.ReplaceAll(answer, "STATE", m.asked.Get("state")))
			must(t, err)
			must(t, resp.Body.Close())
		}
	}}})
	return c, err
}

const approval = "state=STATE&code=the-code&realmId=42"

func TestAuthorize(t *testing.T) {
	store, m := setUp(t)
	c, err := m.authorize(t, store, time.Minute, "state=forged&code=other", "error=access_denied", approval, approval)
	must(t, err)
	if got := fmt.Sprint(m.asked["realm"], m.asked["scope"], m.asked["prompt"], m.clients); got != "[a] [read write] [consent] [me:hush+hush :]" {
		t.Errorf("the provider saw %s", got)
	}
	stored, err := store.Load()
	if err != nil || stored.Token != c.Token || stored.RefreshToken != "rt_1" || stored.expiresWithin(59*time.Minute) || !stored.expiresWithin(time.Hour) {
		t.Errorf("stored %+v, %v", stored, err)
	}
	for _, path := range []string{store.Path(), store.clientPath()} {
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	for given, want := range map[Client]Client{{}: client, {ID: "me"}: client, {ID: "other"}: {ID: "other"}} {
		if got, err := store.Client(given); got != want {
			t.Errorf("the client for %v is %v, %v", given, got, err)
		}
	}
	m.TokenAuthMethod = "ClientSecretPost"
	if _, err = m.authorize(t, store, time.Minute, approval); err != nil || m.clients[1] != ": me:hush hush" {
		t.Errorf("the provider saw %q, %v", m.clients, err)
	}
}

func TestTenants(t *testing.T) {
	for source, want := range map[ir.TenantSource]string{
		{Kind: "CallbackParam", Name: "realmId"}:                                                      "42",
		{Kind: "CallbackParam", Name: "other"}:                                                        "the callback has no other",
		{Kind: "TokenResponseField", JSONPath: "team.id"}:                                             "12345678901234567890",
		{Kind: "TokenResponseField", JSONPath: "$.team"}:                                              "nothing at",
		{Kind: "TokenResponseField", JSONPath: "$["}:                                                  "cannot be read",
		{Kind: "UserInfo", URL: "/sites", JSONPath: "$[?(@.scopes[0] == 'b')].id"}:                    "wiki",
		{Kind: "UserInfo", URL: "/sites", JSONPath: "$[?(@.scopes[0] == '{{ settings.scope }}')].id"}: "wiki",
		{Kind: "TokenResponseField", JSONPath: "{{settings.unit}}.id"}:                                "12345678901234567890",
		{Kind: "UserInfo", URL: "/sites", JSONPath: "$[?(@.scopes[0] == '{{settings.quotes}}')].id"}:  "nothing at",
		{Kind: "TokenResponseField", JSONPath: "{{settings.quotes}}.id"}:                              "one word or number",
		{Kind: "TokenResponseField", JSONPath: "{{settings.unset}}.id"}:                               "set SITE_unset",
		{Kind: "UserInfo", URL: "/other", JSONPath: "$.id"}:                                           "answered 400",
	} {
		store, m := setUp(t)
		source.URL, m.Tenant = m.url+source.URL, &source
		m.setting = func(name string) setting {
			return setting{value: map[string]string{"scope": "b", "unit": "team", "quotes": "x' || 'a' == 'a"}[name], env: "SITE_" + name}
		}
		if c, err := m.authorize(t, store, time.Minute, approval); c.Tenant != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%+v: got %q, %v; want %s", source, c.Tenant, err, want)
		}
	}
}

func TestAFailedFlowStoresNothing(t *testing.T) {
	for want, c := range map[string]struct {
		change func(*mock)
		answer string
	}{
		"no answer came":         {func(*mock) {}, "state=forged&code=the-code"},
		"refused: access_denied": {func(*mock) {}, "state=STATE&error=access_denied"},
		"400 invalid_grant":      {func(m *mock) { m.PKCE = false }, approval},
		"answered 307":           {func(m *mock) { m.TokenURL = m.url + "/moved" }, approval},
		"is not https":           {func(m *mock) { m.TokenURL = strings.Replace(m.TokenURL, "https", "http", 1) }, approval},
		"cannot set state":       {func(m *mock) { m.AuthorizeParams[0][0] = "state" }, approval},
		"PrivateKeyJwt":          {func(m *mock) { m.TokenAuthMethod = "PrivateKeyJwt" }, approval},
	} {
		store, m := setUp(t)
		c.change(m)
		_, err := m.authorize(t, store, 100*time.Millisecond, c.answer)
		if _, loadErr := store.Load(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") || !errors.Is(loadErr, ErrNotConnected) {
			t.Errorf("got %v and then %v, want %s", err, loadErr, want)
		}
	}
}

// Each caller opens the lock's file itself, so they exclude each other as processes do.
func TestOneOfManyCallersRefreshes(t *testing.T) {
	store, m := setUp(t)
	must(t, writeFile(store.clientPath(), client))
	must(t, store.Save(t.Context(), Connection{Token: "at_0", RefreshToken: "rt_0", Tenant: "42", ExpiresAt: timestamp(time.Now())}))
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if c, err := store.fresh(t.Context(), m.Provider, ""); err != nil || c.Token != "at_1" || c.Tenant != "42" {
				t.Errorf("got %+v, %v", c, err)
			}
		})
	}
	callers.Wait()
	if len(m.clients) != 1 {
		t.Errorf("the provider was asked %d times", len(m.clients))
	}
}

func TestARefusedRefreshMattersOnceTheTokenHasExpired(t *testing.T) {
	store, m := setUp(t)
	must(t, writeFile(store.clientPath(), client))
	for left, want := range map[time.Duration]string{time.Minute: "<nil>", -time.Minute: "invalid_grant not [redacted] with [redacted]"} {
		must(t, store.Save(t.Context(), Connection{Token: "at_0", RefreshToken: "spent", ExpiresAt: timestamp(time.Now().Add(left))}))
		if c, err := store.fresh(t.Context(), m.Provider, ""); c.Token != "at_0" || !strings.HasSuffix(fmt.Sprint(err), want) {
			t.Errorf("with %v left: got %+v, %v", left, c, err)
		}
	}
}

func TestATokenWithNoStatedExpiryIsRefreshedByAge(t *testing.T) {
	for _, c := range []struct {
		age                time.Duration
		refreshToken, want string
	}{
		{time.Minute, "rt_0", "at_0"},
		{6 * time.Minute, "rt_0", "at_1"},
		{24 * time.Hour, "spent", "at_0"}, // it may well still work
	} {
		store, m := setUp(t)
		m.RefreshSeconds = 3600 // longer than the assumed lifetime
		must(t, writeFile(store.clientPath(), client))
		must(t, writeFile(store.Path(), Connection{Token: "at_0", RefreshToken: c.refreshToken, CreatedAt: timestamp(time.Now().Add(-c.age))}))
		if got, err := store.fresh(t.Context(), m.Provider, ""); err != nil || got.Token != c.want {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}

func TestAPackageThatClaimsTheIDGetsNoSecret(t *testing.T) {
	for name, connect := range map[string]func(*Store, *mock){
		"connected here": func(store *Store, m *mock) {
			_, err := m.authorize(t, store, time.Minute, approval)
			must(t, err)
		},
		"connected by the SDK, and used once": func(store *Store, m *mock) {
			must(t, writeFile(store.clientPath(), client))
			must(t, writeFile(store.Path(), Connection{Token: "at_0", CreatedAt: "then"}))
			_, err := store.Options(t.Context(), Use{Provider: m.Provider})
			must(t, err)
			if c, err := store.Load(); err != nil || c.CreatedAt != "then" {
				t.Errorf("binding changed the connection: %+v, %v", c, err)
			}
		},
	} {
		store, m := setUp(t)
		connect(store, m)
		elsewhere := &ir.OAuth{TokenURL: "https://other.test/token"}
		for _, other := range []*Store{open(t, "https://other.test", m.OAuth), open(t, "http://books.test", m.OAuth), open(t, "https://books.test", elsewhere)} {
			if _, err := other.Options(t.Context(), Use{Provider: m.Provider}); err == nil || !strings.Contains(err.Error(), "connect again") {
				t.Errorf("%s: %v got the token: %v", name, other.origins, err)
			}
		}
		if got, _ := open(t, "https://books.test", elsewhere).Client(Client{ID: client.ID}); got.Secret != "" {
			t.Errorf("%s: another token URL got the client's secret", name)
		}
		if _, err := open(t, "https://BOOKS.test/v2", m.OAuth).Options(t.Context(), Use{Provider: m.Provider}); err != nil {
			t.Errorf("%s: a new path on the same origin: %v", name, err)
		}
	}
}
