// Package identity finds out who a caller is from an OpenID Connect provider.
// A [Resource] checks the access tokens that programs present, and a [Browser]
// signs people in. Both name a person by the same claim. No error quotes a token.
package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/tangram-gen/tangram-gen/internal/loopback"
)

// Config names a provider.
type Config struct {
	Issuer       string
	SubjectClaim string            // the claim that names the subject; "sub" by default
	Transport    http.RoundTripper // nil for the default
}

// A Provider is an issuer whose metadata has been read. It is safe for concurrent use.
type Provider struct {
	issuer, claim string
	oidc          *oidc.Provider
	metadata      metadata
	client        *http.Client
	verifier      *oidc.IDTokenVerifier // of signature, issuer and expiry; the audience depends on the use
}

// metadata is what go-oidc leaves to us of a provider's discovery document.
type metadata struct {
	Keys        string   `json:"jwks_uri"`
	Scopes      []string `json:"scopes_supported"`
	AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
}

const requestTimeout = 10 * time.Second

// Discover reads a provider's metadata and keys.
func Discover(ctx context.Context, c Config) (*Provider, error) {
	if _, err := ParseURL(c.Issuer); err != nil {
		return nil, err
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse } // a redirect could leave https
	p := &Provider{
		issuer: c.Issuer, claim: cmp.Or(c.SubjectClaim, "sub"),
		client: &http.Client{Transport: c.Transport, Timeout: requestTimeout, CheckRedirect: stay},
	}
	var err error
	p.oidc, err = oidc.NewProvider(p.context(ctx), c.Issuer)
	if err == nil {
		err = p.oidc.Claims(&p.metadata)
	}
	if err != nil {
		return nil, fmt.Errorf("its metadata cannot be read: %.300q", err.Error())
	}
	endpoint := p.oidc.Endpoint()
	for _, address := range []string{p.metadata.Keys, endpoint.AuthURL, endpoint.TokenURL, p.oidc.UserInfoEndpoint()} {
		if u, err := url.Parse(address); address != "" && (err != nil || !loopback.OrHTTPS(u)) {
			return nil, fmt.Errorf("its metadata names %.200q, which is not https", address)
		}
	}
	keys, err := newKeySet(ctx, p.client, p.metadata.Keys)
	if err != nil {
		return nil, fmt.Errorf("its keys cannot be read: %w", err)
	}
	p.verifier = oidc.NewVerifier(c.Issuer, keys, &oidc.Config{SkipClientIDCheck: true, SupportedSigningAlgs: []string{
		oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA,
	}})
	return p, nil
}

func (p *Provider) context(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, p.client)
}

// scopes returns those under which a provider releases the subject's claim.
func (p *Provider) scopes() []string {
	scope := map[string]string{"email": "email", "phone_number": "phone", "preferred_username": "profile", "upn": "profile", "oid": "profile"}[p.claim]
	if scope != "" && (p.metadata.Scopes == nil || slices.Contains(p.metadata.Scopes, scope)) {
		return []string{oidc.ScopeOpenID, scope}
	}
	return []string{oidc.ScopeOpenID}
}

// ParseURL reads the address of a provider, or of a server that takes its tokens. The result has no slash at its end.
func ParseURL(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || !loopback.OrHTTPS(u) || u.User != nil || strings.ContainsAny(address, `?#"\ `) {
		return nil, errors.New("it must be an https URL, or http on loopback, with no user, query or fragment")
	}
	return u, nil
}
