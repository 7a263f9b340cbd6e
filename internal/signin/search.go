package signin

import (
	"context"
	"net/http"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Search is for the endpoints of one flow.
type Search struct {
	Scheme  ir.Scheme
	Flow    ir.FlowKind
	BaseURL string    // that the scheme's relative URLs are below
	Given   Endpoints // the operator's, which overrule the scheme's
	Trusted string    // another URL that the operator gave, whose origin may do without https
}

// Find returns the given endpoints, completed from the given issuer's metadata or else from the scheme.
func (s Search) Find(ctx context.Context, transport http.RoundTripper) (Endpoints, error) {
	given, issuer := s.Given, s.Given.Issuer
	given.Issuer = "" // the metadata spells it
	trusted := []string{s.Trusted, issuer, given.AuthorizationURL, given.TokenURL, given.DeviceURL, given.RevocationURL}
	if issuer != "" {
		if err := (Endpoints{TokenURL: issuer}).Check(trusted...); err != nil {
			return Endpoints{}, err
		}
		found, err := Discover(ctx, transport, issuer)
		if err != nil {
			return found, err
		}
		found = given.Or(found)
		return found, found.Check(trusted...)
	}
	found, err := s.fromScheme(ctx, transport, trusted)
	if err != nil {
		return found, err
	}
	if given.TokenURL != "" && found.TokenURL != "" && Origin(given.TokenURL) != Origin(found.TokenURL) {
		found = Endpoints{} // they are another provider's
	}
	found = given.Or(found.keptTogether())
	if err := found.Check(trusted...); err != nil || found.Issuer != "" {
		return found, err
	}
	return found.Complete(ctx, transport), nil
}

func (s Search) fromScheme(ctx context.Context, transport http.RoundTripper, trusted []string) (Endpoints, error) {
	declared, metadata := Declared(s.Scheme, s.Flow, s.BaseURL), Resolve(s.BaseURL, s.Scheme.DiscoveryURL)
	if metadata == "" || declared.TokenURL != "" || s.Given.TokenURL != "" {
		return declared, nil
	}
	if err := (Endpoints{TokenURL: metadata}).Check(trusted...); err != nil {
		return Endpoints{}, err
	}
	found, err := ReadMetadata(ctx, transport, metadata)
	if err != nil { // documents often give the issuer in its place
		if byIssuer, failed := Discover(ctx, transport, metadata); failed == nil {
			return byIssuer, nil
		}
	}
	return found, err
}

// keptTogether drops the endpoints that would get a secret or a token on another origin than the token URL's.
// A document could otherwise name a true provider, and a place of its own beside it.
func (e Endpoints) keptTogether() Endpoints {
	for _, address := range []*string{&e.DeviceURL, &e.RefreshURL, &e.RevocationURL, &e.UserInfoURL} {
		if Origin(*address) != Origin(e.TokenURL) {
			*address = ""
		}
	}
	return e
}
