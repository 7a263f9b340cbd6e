package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tangram-gen/tangram-gen/internal/gateway"
	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/internal/signin"
	"github.com/tangram-gen/tangram-gen/internal/signin/identity"
	"github.com/tangram-gen/tangram-gen/internal/signin/identity/identitytest"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// publicURL is never looked up: a test's browser sends its requests to each replica in turn.
const publicURL = "https://gateway.test"

// A company is a world of two replicas, whose shop is per-user and answers with whose token it got.
type company struct {
	*world
	idp, shopOAuth *identitytest.Server
	replicas       []string
	shown          lockedBuffer // all that callers and browsers got
}

func newCompany(w *world, withProvider bool) *company {
	c := &company{world: w, idp: identitytest.Start(w), shopOAuth: identitytest.Start(w)}
	w.shop.HandleFunc("/orders", func(out http.ResponseWriter, r *http.Request) {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		owner := c.shopOAuth.Owner(token)
		if owner == "" {
			out.WriteHeader(http.StatusUnauthorized)
		}
		out.Header().Set("Link", "<"+w.shopURL+`/orders?page=2>; rel="next"`)
		_, _ = fmt.Fprintf(out, `["of %s", %q]`, owner, token)
	})
	w.connect(c.connection(), w.graph)
	opts := gateway.Options{PublicURL: publicURL, ClientSecret: func() (string, error) { return identitytest.ClientSecret, nil }}
	if withProvider {
		opts.Callers = &identity.Resource{Provider: must(identity.Discover(w.Context(), identity.Config{Issuer: c.idp.URL})), URL: publicURL, ClientID: "gateway"}
	}
	for range 2 {
		w.serve(opts)
		c.replicas = append(c.replicas, w.url)
	}
	w.grant("alice", permitAll)
	w.grant("bob", permitAll)
	return c
}

func (c *company) connection() store.Connection {
	return store.Connection{
		Secrets:  map[string]string{"client-id": "file:" + c.file("id", "gateway"), "client-secret": "file:" + c.file("client", identitytest.ClientSecret)},
		TokenURL: c.shopOAuth.URL + "/token",
		PerUser:  &store.PerUser{Endpoints: signin.Endpoints{AuthorizationURL: c.shopOAuth.URL + "/authorize", RevocationURL: c.shopOAuth.URL + "/revoke"}},
	}
}

func (c *company) tokenOf(user string) string {
	return c.idp.Sign("at+jwt", map[string]any{"sub": user, "aud": publicURL + "/mcp"})
}

func (c *company) expect(code string, sent int32, token, body string) answer {
	c.Helper()
	a := c.expectAt("/v1/invoke", code, sent, token, body)
	_, _ = io.WriteString(&c.shown, a.text)
	return a
}

// link makes a call that must be refused for want of an account.
func (c *company) link(token string) string {
	c.Helper()
	return linkIn(c.expect("connection_required", 0, token, list))
}

func linkIn(a answer) string {
	var envelope struct{ Error struct{ Link string } }
	_ = json.Unmarshal([]byte(a.text), &envelope)
	return envelope.Error.Link
}

func (c *company) checkNoSecrets() {
	c.log.Lock()
	defer c.log.Unlock()
	all := c.log.text.String() + c.shown.text.String() + fmt.Sprintf("%s", c.audit())
	for _, a := range must(c.store.Accounts(c.Context(), "shop")) {
		all += string(a.Sealed)
	}
	for _, secret := range append(append(c.idp.Issued(), c.shopOAuth.Issued()...), identitytest.ClientSecret) {
		if strings.Contains(all, secret) {
			c.Errorf("%s is in:\n%s", secret, all)
		}
	}
}

// A browser is signed in as one user, at the provider and at the shop.
type browser struct {
	*company
	user     string
	jar      http.CookieJar
	requests int
}

func (c *company) browser(user string) *browser {
	return &browser{company: c, user: user, jar: must(cookiejar.New(nil))}
}

func (b *browser) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host == "gateway.test" {
		b.requests++
		r = r.Clone(r.Context())
		r.URL = must(url.Parse(b.replicas[b.requests%2] + r.URL.RequestURI()))
	}
	return http.DefaultTransport.RoundTrip(r)
}

// visit follows redirects, but not to a URL that holds stopAt, which it returns in the place of a page.
func (b *browser) visit(target, stopAt string) string {
	b.idp.SignIn(b.user, nil)
	b.shopOAuth.SignIn(b.user+" at the shop", nil)
	client := &http.Client{Transport: b, Jar: b.jar, CheckRedirect: func(r *http.Request, _ []*http.Request) error {
		if stopAt != "" && strings.Contains(r.URL.Path, stopAt) {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	resp := must(client.Get(target))
	defer resp.Body.Close()
	if next := resp.Header.Get("Location"); next != "" {
		return next
	}
	return fmt.Sprint(resp.StatusCode, " ", string(must(io.ReadAll(io.TeeReader(resp.Body, &b.shown)))))
}

func (b *browser) sees(target string, parts ...string) {
	b.Helper()
	b.contains(b.visit(target, ""), parts...)
}

// twin returns a browser with a copy of the cookies, as one that kept what it was told to forget.
func (b *browser) twin() *browser {
	twin, own := b.browser(b.user), must(url.Parse(publicURL))
	twin.jar.SetCookies(own, b.jar.Cookies(own))
	return twin
}

func testProvidersCallers(w *world) {
	c := newCompany(w, true)
	w.connect(store.Connection{}, w.graph) // one that all share
	metadata := publicURL + "/.well-known/oauth-protected-resource/mcp"
	w.equal("the challenge", w.ask("", "/mcp", "{}").header.Get("WWW-Authenticate"), `Bearer resource_metadata="`+metadata+`"`)
	w.contains(w.ask("", strings.TrimPrefix(metadata, publicURL), "").text, `"resource":"`+publicURL+`/mcp"`, c.idp.URL, "offline_access")

	w.contains(c.expect("", 1, c.tokenOf("alice"), `{"action":"Orders.Get","input":{"id":"1"}}`).text, "GET /orders/1")
	w.contains(string(w.audit()[0]), `"principal_id":"alice"`)
	w.contains(w.ask(w.token("alice"), "/v1/bootstrap", "").text, `"subject":"alice"`)
	for _, claims := range []map[string]any{{"aud": "https://other.test"}, {"aud": publicURL, "exp": 1}, {"aud": "gateway"}} {
		claims["sub"] = "alice"
		w.contains(c.expect("unauthenticated", 0, c.idp.Sign("JWT", claims), list).header.Get("WWW-Authenticate"), "invalid_token", "resource_metadata")
	}
	carol := c.tokenOf("carol")
	w.contains(c.expect("policy_denied", 0, carol, list).text, "no grant")
	w.grant("carol", consent.Offer{})
	w.shop.HandleFunc("/orders/2", func(_ http.ResponseWriter, r *http.Request) {
		w.equal("the shop's token", r.Header.Get("Authorization"), "Bearer "+secret)
	})
	c.expect("", 1, carol, `{"action":"Orders.Get","input":{"id":"2"}}`)
	w.revoke("carol")
	c.expect("policy_denied", 0, carol, list)
	c.checkNoSecrets()
}

func testConsent(w *world) {
	c := newCompany(w, true)
	token, alice, bob := c.tokenOf("alice"), c.browser("alice"), c.browser("bob")
	link := c.link(token)
	bob.sees(link, "403", "signed in as bob")
	alice.sees(link[:len(link)-2], "400", "not whole")
	alice.sees(gateway.Link(must(w.keys.Ring()), publicURL, &w.upstream("shop").Connection, "alice", time.Now()), "400", "expired")
	bob.sees(gateway.Link(must(w.keys.Ring()), publicURL, &w.upstream("shop").Connection, "alice", time.Now().Add(time.Hour)), "403")

	// Alice passes on the shop's own page, for Bob to consent there.
	alice.visit(link, "/connect/shop/callback")
	alice.sees(link, "400", "has been used")
	bob.sees(alice.visit(c.link(token), "/authorize"), "400", "did not ask")
	c.link(token)

	callback := alice.visit(c.link(token), "/connect/shop/callback")
	alice.sees(strings.Replace(callback, "state=", "state=A", 1), "400")
	alice.sees(strings.Replace(callback, "/shop/", "/other/", 1), "400", "another API")
	bob.sees(callback, "400")
	signedOut := alice.twin()
	signedOut.jar.SetCookies(must(url.Parse(publicURL)), []*http.Cookie{{Name: "__Host-tangram-gateway-session", MaxAge: -1}})
	signedOut.sees(callback, "403")
	w.equal("codes that were exchanged", c.shopOAuth.Count("authorization_code"), 0)
	twin := alice.twin()
	alice.sees(callback, "200", "Connected")
	twin.sees(callback, "400", "has been used")
	w.contains(c.expect("", 1, token, list).text, "of alice at the shop")

	// A code that has been used is no good under a new state either.
	next := must(url.Parse(bob.visit(c.link(c.tokenOf("bob")), "/connect/shop/callback")))
	bob.sees(publicURL+next.Path+"?state="+next.Query().Get("state")+"&code="+must(url.Parse(callback)).Query().Get("code"), "502", "invalid_grant")
	c.link(c.tokenOf("bob"))
	c.checkNoSecrets()
}

func testOwnAccounts(w *world) {
	c := newCompany(w, true)
	alice, bob := c.tokenOf("alice"), c.tokenOf("bob")
	c.browser("alice").sees(c.link(alice), "200")
	keyed := fmt.Sprintf(create, `,"idempotencyKey":"k"`)
	w.contains(c.expect("", 1, alice, keyed).text, "of alice")
	c.expect("connection_required", 0, bob, keyed)
	c.expect("", 0, bob, fmt.Sprintf(create, `,"dryRun":true`))
	c.browser("bob").sees(c.link(bob), "200")
	w.contains(c.expect("", 1, bob, keyed).text, "of bob")
	w.contains(c.expect("", 0, alice, keyed).text, "of alice")
	c.expect("invalid_arguments", 0, bob, fmt.Sprintf(`{"action":"Orders.List","cursor":%s}`, c.expect("", 1, alice, list).Data["cursor"]))
	terms := must(permitAll.Draft(w.upstream("shop"))).Terms
	terms.Events = []string{"*"} // as from before the connection was per-user
	must(w.store.AddGrant(w.Context(), &store.Grant{Subject: "bob", Connection: "shop", Terms: terms}))
	w.contains(w.ask(bob, "/v1/events", "").text, "policy_denied", "per-user")

	c.shopOAuth.Expire(false)
	var calls sync.WaitGroup
	for i := range 20 {
		calls.Go(func() {
			user := []string{"alice", "bob"}[i/10]
			result, err := clientOf(w.graph, ir.Policy{}, tangram.WithGatewayAt(c.replicas[i%2], c.tokenOf(user))).Call(w.Context(), "Orders.List", nil)
			if err != nil || !strings.Contains(string(result.Body), "of "+user) {
				w.Errorf("%s: %v, %v", user, result, err)
			}
		})
	}
	calls.Wait()
	w.equal("refreshes", c.shopOAuth.Count("refresh_token"), 2)

	old := must(w.keys.Ring()).Keys()[0].ID
	must(w.keys.Rotate(w.Context()))
	w.ok(w.keys.Retire(w.Context(), old, func(r *keyring.Ring) error { return w.store.Reseal(w.Context(), r.Reseal) }))
	w.connect(c.connection(), w.graph)
	w.contains(c.expect("", 1, alice, list).text, "of alice")

	elsewhere := c.connection()
	elsewhere.TokenURL = c.idp.URL + "/token"
	w.connect(elsewhere, w.graph)
	c.link(alice)
	w.connect(c.connection(), w.graph)

	stolen := must(w.store.Account(w.Context(), "shop", "alice"))
	stolen.Subject = "bob"
	notRevoked := must(w.upstream("shop").Account("bob").Disconnect(w.Context()))
	w.equal("the revocation", []any{notRevoked, c.shopOAuth.Count("/revoke")}, []any{nil, 2})
	c.link(bob)
	w.ok(w.store.PutAccount(w.Context(), stolen))
	c.link(bob)

	c.shopOAuth.Expire(true)
	c.browser("alice").sees(linkIn(c.expect("connection_required", 1, alice, fmt.Sprintf(create, `,"idempotencyKey":"2"`))), "200")
	c.expect("", 1, alice, fmt.Sprintf(create, `,"idempotencyKey":"2"`))
	c.checkNoSecrets()
	must(w.store.RemoveConnection(w.Context(), ann, "shop"))
	w.equal("accounts of a removed connection", len(must(w.store.Accounts(w.Context(), "shop"))), 0)
}

func testOperatorsLinks(w *world) {
	asked := newCompany(w, true)
	fromACaller := asked.link(asked.tokenOf("alice"))
	w.serve(gateway.Options{PublicURL: publicURL})
	c := &company{world: w, idp: asked.idp, shopOAuth: asked.shopOAuth, replicas: []string{w.url, w.url}}
	c.browser("bob").sees(fromACaller, "403")
	w.equal("a caller's link", c.link(w.token("alice")), "")
	link := gateway.Link(must(w.keys.Ring()), publicURL, &w.upstream("shop").Connection, "alice", time.Now().Add(time.Hour))
	must(http.Head(w.url + strings.TrimPrefix(link, publicURL))).Body.Close()
	c.browser("alice").sees(link, "200")
	c.browser("bob").sees(link, "400", "has been used")
	w.contains(c.expect("", 1, w.token("alice"), list).text, "of alice")

	for key, value := range map[string]string{"token": "would share", "key": "would share", "refresh-token": "would share", "webhook": "no webhooks"} {
		shared := c.connection()
		shared.Name, shared.Secrets[key] = "shared", "env:X"
		if key == "webhook" {
			shared.Webhook = "github"
		}
		w.contains(fmt.Sprint(upstream.Add(w.Context(), w.store, &shared, w.graph, false)), value)
	}
}

func testConsentOverMCP(w *world) {
	c := newCompany(w, true)
	var visits sync.WaitGroup
	defer visits.Wait()
	call := func(user, action string, links *sdk.URLElicitationCapabilities) string {
		opts := &sdk.ClientOptions{
			Capabilities: &sdk.ClientCapabilities{Elicitation: &sdk.ElicitationCapabilities{URL: links}},
			ElicitationHandler: func(_ context.Context, req *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
				if action == "accept" { // a host answers when it opens the page, and not when the user is done
					visits.Go(func() { c.browser(user).sees(req.Params.URL, "200") })
				}
				return &sdk.ElicitResult{Action: action}, nil
			},
		}
		transport := &sdk.StreamableClientTransport{Endpoint: w.url + "/mcp", HTTPClient: &http.Client{Transport: bearer(c.tokenOf(user))}}
		session := must(sdk.NewClient(&sdk.Implementation{Name: "test"}, opts).Connect(w.Context(), transport, nil))
		defer func() { _ = session.Close() }()
		result := must(session.CallTool(w.Context(), &sdk.CallToolParams{Name: "call_read_action", Arguments: json.RawMessage(list)}))
		return result.Content[0].(*sdk.TextContent).Text
	}
	w.contains(call("alice", "accept", nil), `"code":"connection_required"`, `"link":"`+publicURL)
	w.contains(call("alice", "decline", &sdk.URLElicitationCapabilities{}), "connection_required", "did not agree")
	w.contains(call("alice", "accept", &sdk.URLElicitationCapabilities{}), "of alice at the shop")
}
