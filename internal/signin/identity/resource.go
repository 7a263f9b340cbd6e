package identity

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// A Resource is a server that takes a provider's access tokens.
type Resource struct {
	Provider  *Provider
	URL       string   // at which callers reach the server, with no slash at its end
	Audiences []string // of which a token needs one; by default the URL, with or without /mcp
	Scopes    []string // all of which a token needs
	ClientID  string   // of the server's own [Browser], whose ID tokens open nothing
}

// MetadataPath is where a resource describes itself (RFC 9728). Its MCP endpoint does so below that.
const MetadataPath = "/.well-known/oauth-protected-resource"

const mcpPath = "/mcp"

// ErrScope is the refusal of a genuine token that lacks a scope, whose status is 403. Any other has 401.
var ErrScope = errors.New("the token lacks a scope")

// Verify returns whose access token it is.
func (r *Resource) Verify(ctx context.Context, raw string) (Identity, error) {
	token, claims, err := r.Provider.verify(ctx, raw)
	if err != nil {
		return Identity{}, err
	}
	if wanted := r.audiences(); !slices.ContainsFunc(token.Audience, func(a string) bool { return slices.Contains(wanted, a) }) {
		return Identity{}, fmt.Errorf("the token is for another audience than %s", wanted[0])
	}
	if !r.isAccessToken(typeOf(raw), token.Audience, claims) {
		return Identity{}, errors.New("the token is not an access token; an ID token opens nothing")
	}
	if claims["cnf"] != nil {
		return Identity{}, errors.New("the token is bound to a key, and only bearer tokens are taken")
	}
	subject, err := r.Provider.subjectOf(claims)
	if err != nil {
		return Identity{}, err
	}
	held := strings.Fields(strings.Join(append(claims.Values("scope"), claims.Values("scp")...), " "))
	for _, scope := range r.Scopes {
		// A scope that is asked for as AUDIENCE/NAME may be granted as NAME.
		if !slices.Contains(held, scope) && !slices.Contains(held, scope[strings.LastIndexByte(scope, '/')+1:]) {
			return Identity{}, fmt.Errorf("%w, %s", ErrScope, scope)
		}
	}
	return Identity{subject, token.Expiry, claims, claims.aliases()}, nil
}

func (r *Resource) audiences() []string {
	if len(r.Audiences) > 0 {
		return r.Audiences
	}
	return []string{r.URL + mcpPath, r.URL, r.URL + "/"}
}

// typeOf returns the media type in the header of a token that has been verified, without "application/".
func typeOf(raw string) string {
	var header struct{ Typ string }
	text, _ := base64.RawURLEncoding.DecodeString(raw[:strings.IndexByte(raw, '.')])
	_ = json.Unmarshal(text, &header) // a type that is not text is none
	return strings.TrimPrefix(strings.ToLower(header.Typ), "application/")
}

// isAccessToken goes by the type where a provider gives one (RFC 9068), and else by the claims of each kind.
func (r *Resource) isAccessToken(kind string, audience []string, claims Claims) bool {
	has := func(name string) bool { return claims[name] != nil }
	switch {
	case kind != "" && kind != "jwt":
		return kind == "at+jwt"
	case has("at_hash"), has("c_hash"), has("events"), claims["token_use"] == "id", claims["typ"] == "ID":
		return false
	case has("scope"), has("scp"):
		return true
	}
	forClient := func(a string) bool { return a == r.ClientID || a == claims["azp"] }
	return !has("nonce") && !slices.ContainsFunc(audience, forClient)
}

// Challenge returns the WWW-Authenticate header for a request to path. Refusal is the error of its token, or nil if it had none.
func (r *Resource) Challenge(path string, refusal error) string {
	challenge := fmt.Sprintf("resource_metadata=%q", r.URL+MetadataPath+endpointOf(path))
	if errors.Is(refusal, ErrScope) {
		return fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q, %s`, strings.Join(r.scopesToAsk(), " "), challenge)
	} else if refusal != nil {
		return `Bearer error="invalid_token", ` + challenge
	}
	return "Bearer " + challenge
}

func endpointOf(path string) string {
	if strings.HasSuffix(strings.TrimSuffix(path, "/"), mcpPath) {
		return mcpPath
	}
	return ""
}

// scopesToAsk has offline_access, although no request needs it: many hosts ask
// for just what is listed, and without a refresh token must sign in again each hour.
func (r *Resource) scopesToAsk() []string {
	scopes := append(r.Provider.scopes(), r.Scopes...)
	if slices.Contains(r.Provider.metadata.Scopes, oidc.ScopeOfflineAccess) {
		scopes = append(scopes, oidc.ScopeOfflineAccess)
	}
	return unique(scopes)
}

func unique(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

// Publish adds the routes of the metadata, which need no token.
func (r *Resource) Publish(mux *http.ServeMux) {
	for _, endpoint := range []string{"", mcpPath} {
		mux.Handle(MetadataPath+endpoint, auth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
			Resource: r.URL + endpoint, AuthorizationServers: []string{r.Provider.issuer},
			ScopesSupported: r.scopesToAsk(), BearerMethodsSupported: []string{"header"},
		}))
	}
}
