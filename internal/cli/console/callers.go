package console

import (
	"regexp"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/signin/identity"
)

// CallersCategory heads the flags of [CallerFlags].
const CallersCategory = "Callers from an identity provider:"

// CallerFlags are those of a server that takes an OpenID Connect provider's tokens. It also needs a flag "public-url".
func CallerFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Category: CallersCategory, Name: "oidc-issuer", Usage: "take the access tokens of the OpenID Connect provider at `URL`"},
		&cli.StringSliceFlag{Category: CallersCategory, Name: "oidc-audience", Usage: "take tokens that are for `AUDIENCE`", DefaultText: "the public URL, with or without /mcp"},
		&cli.StringFlag{Category: CallersCategory, Name: "oidc-subject-claim", Value: "sub", Usage: "name a caller by the token's `CLAIM`"},
		&cli.StringSliceFlag{Category: CallersCategory, Name: "oidc-scope", Usage: "take only tokens with `SCOPE`, and have hosts ask for it"},
	}
}

// PublicURL returns the flag --public-url without a slash or /mcp at its end, or else own, unless that could not be given there.
func PublicURL(c *cli.Context, own string) (string, error) {
	given := c.String("public-url")
	if given == "" {
		if _, err := identity.ParseURL(own); err != nil {
			own = ""
		}
		return own, nil
	}
	u, err := identity.ParseURL(given)
	if err != nil {
		return "", InvalidArguments("--public-url: %v", err)
	}
	return strings.TrimSuffix(u.String(), "/mcp"), nil
}

// Callers reads the provider that [CallerFlags] name. Without one it returns nil, and refuses the flags that depend on it.
func Callers(c *cli.Context, publicURL string, dependent ...string) (*identity.Resource, error) {
	if !c.IsSet("oidc-issuer") {
		for _, flag := range append(dependent, "oidc-audience", "oidc-subject-claim", "oidc-scope") {
			if c.IsSet(flag) {
				return nil, InvalidArguments("--%s needs --oidc-issuer", flag)
			}
		}
		return nil, nil
	}
	if publicURL == "" {
		return nil, InvalidArguments("--oidc-issuer needs --public-url, the https URL at which callers reach this server")
	}
	word := regexp.MustCompile(`^[!#-\[\]-~]+$`) // RFC 6749's scope-token
	for _, flag := range []string{"oidc-audience", "oidc-scope"} {
		for _, value := range c.StringSlice(flag) {
			if !word.MatchString(value) {
				return nil, InvalidArguments("--%s is one word, unlike %q; repeat the flag for more", flag, value)
			}
		}
	}
	provider, err := identity.Discover(c.Context, identity.Config{Issuer: c.String("oidc-issuer"), SubjectClaim: c.String("oidc-subject-claim")})
	if err != nil {
		return nil, InvalidArguments("--oidc-issuer: %v", err)
	}
	return &identity.Resource{Provider: provider, URL: publicURL, Audiences: c.StringSlice("oidc-audience"), Scopes: c.StringSlice("oidc-scope")}, nil
}
