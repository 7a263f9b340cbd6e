package upstream

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/signin"
	"github.com/tangram-gen/tangram-gen/ir"
)

// completePerUser settles where the subjects of a per-user connection consent. What the operator gave comes first.
func completePerUser(ctx context.Context, c *store.Connection, g *ir.Graph) error {
	if err := checkPerUser(c, g); err != nil {
		return err
	}
	transport, err := transportOf(c)
	if err != nil {
		return err
	}
	given := c.PerUser.Endpoints
	given.TokenURL = c.TokenURL
	e, err := findEndpoints(ctx, transport, given, c, g)
	if err != nil {
		return err
	}
	if e.AuthorizationURL == "" || e.TokenURL == "" {
		return errors.New("the source does not say where its users consent; give --oauth-issuer URL, or --authorization-url URL and --token-url URL")
	}
	if err := e.Check(c.Backend, given.Issuer, given.AuthorizationURL, given.TokenURL); err != nil {
		return err
	}
	if g.Connector != nil && g.Connector.OAuth != nil && c.Scopes == nil {
		c.Scopes = g.Connector.OAuth.Scopes
	}
	if c.AuthMethod == "" && slices.Contains(e.AuthMethods, "client_secret_post") && !slices.Contains(e.AuthMethods, "client_secret_basic") {
		c.AuthMethod = "client_secret_post"
	}
	e.UserInfoURL, e.DeviceURL = "", ""
	c.PerUser = &store.PerUser{Endpoints: e, OfflineAccess: slices.Contains(e.Offered, "offline_access"), Destinations: destinations(c, g, e)}
	return nil
}

func findEndpoints(ctx context.Context, transport http.RoundTripper, given signin.Endpoints, c *store.Connection, g *ir.Graph) (signin.Endpoints, error) {
	base := c.Backend
	if base == "" && len(g.Servers) > 0 {
		base = g.Servers[0].URL
	}
	var scheme ir.Scheme
	if i := slices.IndexFunc(g.Schemes, ir.Scheme.IsOAuth); i >= 0 {
		scheme = g.Schemes[i]
	}
	declared := signin.Declared(scheme, ir.FlowCode, base)
	if g.Connector != nil && g.Connector.OAuth != nil {
		declared = signin.Endpoints{AuthorizationURL: g.Connector.OAuth.AuthorizationURL, TokenURL: g.Connector.OAuth.TokenURL}
	}
	issuer := given.Issuer
	given.Issuer = "" // it may be the metadata's own URL
	switch {
	case issuer != "":
		found, err := signin.Discover(ctx, transport, issuer)
		return given.Or(found), err
	case scheme.DiscoveryURL != "" && (given.AuthorizationURL == "" || given.TokenURL == ""):
		metadata := signin.Endpoints{TokenURL: signin.Resolve(base, scheme.DiscoveryURL)}
		if err := metadata.Check(c.Backend); err != nil {
			return given, err
		}
		found, err := signin.ReadMetadata(ctx, transport, metadata.TokenURL)
		return given.Or(found), err
	}
	return given.Or(declared), nil
}

// destinations changes if a connection is replaced by one that would send the tokens elsewhere, so they then stay sealed.
func destinations(c *store.Connection, g *ir.Graph, e signin.Endpoints) string {
	given := append(slices.Collect(maps.Values(c.Servers)), c.Backend, e.TokenURL, e.RefreshURL, e.RevocationURL)
	declared := g.ServerOrigins()
	if c.Backend != "" { // which replaces the document's servers, but not those of its operations
		own := *g
		own.Servers = nil
		declared = own.ServerOrigins()
	}
	return fmt.Sprintf("%x", sha256.Sum256(ir.Marshal([]any{ir.Origins(given...), declared, c.Settings})))
}

// checkPerUser refuses whatever subjects would share, apart from a key that only goes beside their own tokens.
func checkPerUser(c *store.Connection, g *ir.Graph) error {
	scheme := oauthScheme(g)
	switch {
	case c.Secrets[clientID] == "":
		return errors.New("--per-user needs the gateway's OAuth client at the API: --secret client-id=env:VAR, and client-secret if it has one")
	case c.Webhook != "":
		return errors.New("a per-user connection takes no webhooks, since nothing says whose an event is; add a second connection for them")
	case c.Settings["session"] != "" && slices.ContainsFunc(g.Schemes, func(s ir.Scheme) bool { return s.Signer == ir.SignerCookies }):
		return errors.New("a per-user connection cannot have the setting session, whose cookies all subjects would share")
	case g.Connector != nil && g.Connector.OAuth != nil && g.Connector.OAuth.Tenant != nil && c.Settings[g.Connector.Tenant] == "":
		return fmt.Errorf("all subjects of a connection have one tenant; give it with --setting %s=VALUE", g.Connector.Tenant)
	case scheme == "" && !slices.ContainsFunc(g.Schemes, func(s ir.Scheme) bool { return s.Token }):
		return errors.New("the source has no scheme that takes a token; add one with an overlay")
	}
	shared := func(need ir.Credential) bool { return c.Secrets[need.Scheme] != "" }
	for _, key := range slices.Sorted(maps.Keys(c.Secrets)) {
		i := slices.IndexFunc(g.Schemes, func(s ir.Scheme) bool { return s.Name == key })
		if key != clientID && key != clientSecret && (i < 0 || key == scheme || scheme == "" && g.Schemes[i].Token) {
			return fmt.Errorf("a per-user connection cannot have the secret %s, which all subjects would share", key)
		}
	}
	for t := range g.Targets() {
		for _, together := range t.Binding.Security {
			if len(together) > 0 && !slices.ContainsFunc(together, func(need ir.Credential) bool { return !shared(need) }) {
				return fmt.Errorf("a per-user connection cannot have the secret %s, with which %s needs no user's token", together[0].Scheme, t.Key())
			}
		}
	}
	return nil
}

// transportOf reaches a connection's provider as its API is reached. Requests are rare, so it keeps nothing open.
func transportOf(c *store.Connection) (http.RoundTripper, error) {
	config, err := tlsConfig(c)
	transport := &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}
	if !c.NoProxy {
		transport.Proxy = http.ProxyFromEnvironment
	}
	return transport, err
}

// oauth returns the gateway's client at a per-user connection's provider, with the secrets as they are now.
func (u *Upstream) oauth() (o signin.OAuth, err error) {
	secrets, err := u.resolve()
	if err != nil {
		return o, err
	}
	o = signin.OAuth{Endpoints: u.PerUser.Endpoints, Client: signin.Client{ID: secrets[clientID], Secret: secrets[clientSecret]}}
	if u.PerUser.OfflineAccess {
		o.Offered = []string{"offline_access"}
	}
	if c := cmp.Or(u.Graph.Connector, &ir.Connector{}).OAuth; c != nil {
		o.ConsentParams, o.SecretInBody = c.AuthorizeParams, !strings.Contains(strings.ToLower(c.TokenAuthMethod), "basic")
	}
	o.Audience, o.Resource = u.Audience, u.Resource
	if u.AuthMethod != "" {
		o.SecretInBody = u.AuthMethod == "client_secret_post"
	}
	o.Transport, err = transportOf(&u.Connection)
	return o, cmp.Or(err, signin.CheckConsentParams(o.ConsentParams))
}

// ScopesFor returns the scopes that the operator gave, or else those of the actions that a grant allows.
func (u *Upstream) ScopesFor(grant *ir.Grant) []string {
	if len(u.Scopes) > 0 {
		return u.Scopes
	}
	return u.Graph.ScopesFor(func(t ir.Target) bool { return grant.Decide(t) != ir.Denied })
}

// ConsentURL returns the page at which a subject of a per-user connection consents.
func (u *Upstream) ConsentURL(redirect, state, verifier string, scopes []string) (string, error) {
	o, err := u.oauth()
	o.Scopes = scopes
	o.AskToStay(false)
	return o.ConsentURL(redirect, state, verifier), err
}
