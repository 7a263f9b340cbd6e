package signin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/loopback"
	"github.com/tangram-gen/tangram-gen/ir"
)

// Endpoints are a provider's URLs, under the names that its metadata gives them (RFC 8414). Any may be empty.
type Endpoints struct {
	Issuer           string `json:"issuer,omitempty"`
	AuthorizationURL string `json:"authorization_endpoint,omitempty"`
	DeviceURL        string `json:"device_authorization_endpoint,omitempty"`
	TokenURL         string `json:"token_endpoint,omitempty"`
	RefreshURL       string `json:"refresh_endpoint,omitempty"` // OpenAPI's, where it is not TokenURL
	RevocationURL    string `json:"revocation_endpoint,omitempty"`
	UserInfoURL      string `json:"userinfo_endpoint,omitempty"`

	Offered     []string `json:"-"` // the scopes that its metadata lists
	AuthMethods []string `json:"-"` // and the ways in which a client may send its secret
}

func (e *Endpoints) urls() []*string {
	return []*string{&e.Issuer, &e.AuthorizationURL, &e.DeviceURL, &e.TokenURL, &e.RefreshURL, &e.RevocationURL, &e.UserInfoURL}
}

// Or returns e, with what it lacks from other. A refresh URL stays with its own token URL.
func (e Endpoints) Or(other Endpoints) Endpoints {
	if e.TokenURL != "" && e.TokenURL != other.TokenURL {
		other.RefreshURL = ""
	}
	for i, address := range e.urls() {
		*address = cmp.Or(*address, *other.urls()[i])
	}
	if e.Offered == nil && e.AuthMethods == nil {
		e.Offered, e.AuthMethods = other.Offered, other.AuthMethods
	}
	return e
}

// Check refuses a URL that is not https, unless it is on loopback or on the origin of one that the operator gave.
func (e Endpoints) Check(given ...string) error {
	e.Issuer = "" // only a name
	for _, address := range e.urls() {
		u, err := url.Parse(*address)
		switch {
		case *address == "":
		case err != nil || u.Hostname() == "" || u.User != nil || u.Scheme != "https" && u.Scheme != "http":
			return fmt.Errorf("the provider's URL %.200q is not an absolute https URL without a user", withoutUser(*address))
		case u.Scheme == "http" && !loopback.Is(u.Hostname()) && !slices.ContainsFunc(given, func(own string) bool { return Origin(own) == Origin(*address) }):
			return fmt.Errorf("the provider's URL %.200q is not https", *address)
		}
	}
	return nil
}

func withoutUser(address string) string { return address[strings.LastIndex(address, "@")+1:] }

// Origin returns a URL's scheme, host and port in one spelling, or "" if it has no host.
func Origin(address string) string {
	origin := strings.Join(ir.Origins(address), "")
	if strings.HasPrefix(origin, "https:") {
		return strings.TrimSuffix(origin, ":443")
	}
	return strings.TrimSuffix(origin, ":80")
}

// Declared returns the endpoints of a scheme's flow, and for those that it lacks the other flows'.
// A relative one is resolved against the API's base URL.
func Declared(s ir.Scheme, kind ir.FlowKind, baseURL string) (e Endpoints) {
	for _, f := range slices.Concat([]ir.Flow{s.Flow(kind)}, s.Flows, []ir.Flow{{TokenURL: s.TokenURL, RefreshURL: s.RefreshURL}}) {
		e = e.Or(Endpoints{AuthorizationURL: f.AuthorizationURL, DeviceURL: f.DeviceURL, TokenURL: f.TokenURL, RefreshURL: f.RefreshURL})
	}
	for _, address := range e.urls() {
		*address = Resolve(baseURL, *address)
	}
	return e
}

// Resolve returns a document's URL as the runtimes read it: a relative one is below the base URL.
func Resolve(baseURL, address string) string {
	base, err := url.Parse(strings.TrimRight(baseURL, "/") + "/")
	if err == nil && address != "" {
		if whole, err := base.Parse(address); err == nil {
			return whole.String()
		}
	}
	return address
}

// Discover reads a provider's metadata, OpenID Connect's or RFC 8414's. The address is that of
// the metadata if it holds /.well-known/ or ends in .json, and otherwise the issuer, which must then match.
func Discover(ctx context.Context, transport http.RoundTripper, address string) (Endpoints, error) {
	if strings.Contains(address, "/.well-known/") || strings.HasSuffix(address, ".json") {
		return ReadMetadata(ctx, transport, address)
	}
	issuer := strings.TrimRight(address, "/")
	e, err := metadataOf(ctx, transport, issuer)
	if err == nil && strings.TrimRight(e.Issuer, "/") != issuer {
		return Endpoints{}, fmt.Errorf("the metadata of %s is for the issuer %.200q; name that issuer, or the metadata's own URL", issuer, e.Issuer)
	}
	return e, err
}

func metadataOf(ctx context.Context, transport http.RoundTripper, issuer string) (Endpoints, error) {
	e, err := ReadMetadata(ctx, transport, issuer+"/.well-known/openid-configuration")
	if u, unparsed := url.Parse(issuer); err != nil && unparsed == nil {
		u.Path, u.RawPath = "/.well-known/oauth-authorization-server"+u.Path, ""
		if plain, failed := ReadMetadata(ctx, transport, u.String()); failed == nil {
			return plain, nil
		}
	}
	return e, err
}

// ReadMetadata reads the provider's metadata that is at address.
func ReadMetadata(ctx context.Context, transport http.RoundTripper, address string) (Endpoints, error) {
	var metadata struct {
		Endpoints
		Scopes  []string `json:"scopes_supported"`
		Methods []string `json:"token_endpoint_auth_methods_supported"`
	}
	body, err := (&session{transport: transport}).get(ctx, address, "")
	if err != nil {
		return Endpoints{}, fmt.Errorf("the provider's metadata cannot be read: %w", err)
	}
	if json.Unmarshal(body, &metadata) != nil || metadata.TokenURL == "" {
		return Endpoints{}, fmt.Errorf("%s is not a provider's metadata: it is not JSON with a token_endpoint", address)
	}
	metadata.Offered, metadata.AuthMethods, metadata.RefreshURL = metadata.Scopes, metadata.Methods, ""
	return metadata.Endpoints, nil
}

// Complete adds what OpenAPI cannot declare, such as where tokens are revoked, from any
// metadata above the token URL that names that very URL. Without some, it returns e.
func (e Endpoints) Complete(ctx context.Context, transport http.RoundTripper) Endpoints {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	u, err := url.Parse(e.TokenURL)
	if err != nil || u.Host == "" {
		return e
	}
	for folder := path.Clean("/" + u.EscapedPath()); folder != "/"; {
		folder = path.Dir(folder)
		found, err := metadataOf(ctx, transport, u.Scheme+"://"+u.Host+strings.TrimSuffix(folder, "/"))
		if err == nil && found.TokenURL == e.TokenURL && found.Check(e.TokenURL) == nil {
			return e.Or(found)
		}
	}
	return e
}
