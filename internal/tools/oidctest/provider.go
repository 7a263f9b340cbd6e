// Package oidctest runs a real OpenID Connect provider (npm's oidc-provider) on loopback,
// with an API that it protects and a browser that signs in and consents.
//
// Access tokens are JWTs for the resource that a request names with resource or audience, or
// else for the API. A sign-in that asks for no resource and for none of its scopes gets an opaque
// token for userinfo. Each refresh token works once, and a second use revokes the whole grant.
package oidctest

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// The registered clients. Each may use every grant, and redirect to any port of 127.0.0.1 or localhost.
const (
	PublicClient = "public" // has no secret, and so no client credentials grant
	BasicClient  = "basic"  // client_secret_basic, with [ClientSecret]
	PostClient   = "post"   // client_secret_post only, with [ClientSecret]
	KeyClient    = "key"    // private_key_jwt, with one of the provider's keys
)

const (
	// ClientSecret holds characters that a client must escape.
	ClientSecret = "s3cret+of/the=client%"
	// Password is every user's. Any name is a user, whose sub is that name and whose email is NAME@example.com.
	Password = "correct horse&battery"
	// ServiceAccount is the issuer of assertions for the JWT bearer grant, which needs no client.
	ServiceAccount = "robot@example.com"
)

// Config is what a test may change.
type Config struct {
	// TokenLifetime is that of access tokens, in whole seconds. The default is an hour.
	TokenLifetime time.Duration
	// RedirectPaths are allowed besides "/" and "/callback".
	RedirectPaths []string
	// Scopes are known to every resource, besides notes:read and notes:write.
	Scopes []string
}

// A Provider is a running identity provider and its API, which has another origin.
type Provider struct {
	// Issuer has the discovery document, and /auth, /token, /device/auth, /reg, /jwks, /me,
	// /token/revocation and /token/introspection.
	Issuer string
	// API is the base URL, and the audience that it demands. Its operations are whoami
	// (GET /whoami), listNotes (GET /notes) and createNote (POST /notes). Each subject has its own notes.
	API string
	// RSAKey and ECKey (P-256) are PKCS #8 in PEM, with the ids "rsa" and "ec".
	// Both sign for [KeyClient] and for [ServiceAccount].
	RSAKey, ECKey string

	process *process
}

// Start runs a provider until the test ends.
func Start(t testing.TB, config Config) *Provider {
	t.Helper()
	testenv.NotQuick(t, "it starts an identity provider")
	p := &Provider{process: startProcess(t, "provider.mjs", modules(t, "oidc"))}
	p.process.ask(t, "start", map[string]any{
		"redirectPaths": append([]string{"/", "/callback"}, config.RedirectPaths...),
		"scopes":        append([]string{"notes:read", "notes:write"}, config.Scopes...),
		"secret":        ClientSecret, "password": Password, "serviceAccount": ServiceAccount,
	}, p)
	if config.TokenLifetime != 0 {
		p.SetTokenLifetime(t, config.TokenLifetime)
	}
	return p
}

// SetTokenLifetime applies to the access tokens that are issued from now on.
func (p *Provider) SetTokenLifetime(t testing.TB, lifetime time.Duration) {
	t.Helper()
	p.process.ask(t, "setLifetime", int(lifetime.Seconds()), nil)
}

// ExpireTokens makes the API answer 401 to every access token issued so far. Refresh tokens still work.
func (p *Provider) ExpireTokens(t testing.TB) {
	t.Helper()
	p.process.ask(t, "expire", nil, nil)
}

// Token returns a user's access token for a resource, as a sign-in would.
func (p *Provider) Token(t testing.TB, user, resource string, scopes ...string) (token string) {
	t.Helper()
	p.process.ask(t, "token", map[string]string{"user": user, "resource": resource, "scope": strings.Join(scopes, " ")}, &token)
	return token
}

// A Request is one that reached an endpoint of the protocol.
type Request struct {
	Path   string
	Params url.Values
	Basic  bool // whether it had an Authorization header
	Status int
}

// Requests returns the requests to a path so far, such as "/token" or "/auth".
func (p *Provider) Requests(t testing.TB, path string) (requests []Request) {
	t.Helper()
	p.process.ask(t, "requests", path, &requests)
	return requests
}

// Secrets returns every access, refresh and ID token that was issued, and [ClientSecret] and [Password].
func (p *Provider) Secrets(t testing.TB) (secrets []string) {
	t.Helper()
	p.process.ask(t, "secrets", nil, &secrets)
	return secrets
}

// CheckNoSecrets fails the test if text holds one of [Provider.Secrets].
func (p *Provider) CheckNoSecrets(t testing.TB, text string) {
	t.Helper()
	for _, secret := range p.Secrets(t) {
		if strings.Contains(text, secret) {
			t.Errorf("the secret %q is in:\n%s", secret, text)
		}
	}
}

// Document writes the API's OpenAPI 3.2 document and returns its path. The one scheme, "oauth", has the
// given flows: authorizationCode, deviceAuthorization, clientCredentials or password. With
// "openIdConnect" it is of that type instead.
func (p *Provider) Document(t testing.TB, flows ...string) string {
	t.Helper()
	var document string
	p.process.ask(t, "document", flows, &document)
	path := filepath.Join(t.TempDir(), "notes.json")
	must(t, os.WriteFile(path, []byte(document), 0o600))
	return path
}
