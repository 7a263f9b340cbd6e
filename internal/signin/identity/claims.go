package identity

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/coreos/go-oidc/v3/oidc"
)

// An Identity is someone for whom the provider vouches.
type Identity struct {
	Subject string
	Expires time.Time
	Claims  Claims
	// Aliases are the other names by which the person may go. They are not verified, so they may only refuse.
	Aliases []string `json:",omitempty"`
}

// Claims are what a token says, by name.
type Claims map[string]any

// find takes a name whole, since many are URLs, and else as a path such as realm_access.roles.
func (c Claims) find(name string) any {
	if value, ok := c[name]; ok {
		return value
	}
	first, rest, _ := strings.Cut(name, ".")
	if inner, ok := c[first].(map[string]any); ok {
		return Claims(inner).find(rest)
	}
	return nil
}

// Values returns a claim's text, or the texts in its list, such as a person's groups.
func (c Claims) Values(name string) (values []string) {
	list, ok := c.find(name).([]any)
	if !ok {
		list = []any{c.find(name)}
	}
	for _, item := range list {
		if text, ok := item.(string); ok {
			values = append(values, text)
		}
	}
	return values
}

func (c Claims) aliases() (names []string) {
	for _, claim := range []string{"sub", "email", "preferred_username", "upn", "oid"} {
		if name, _ := c[claim].(string); name != "" && len(name) <= maxSubjectBytes {
			names = append(names, name)
		}
	}
	return unique(names)
}

const maxSubjectBytes = 255

// verify checks a token's signature, issuer and time.
func (p *Provider) verify(ctx context.Context, raw string) (*oidc.IDToken, Claims, error) {
	if strings.Count(raw, ".") != 2 {
		return nil, nil, errors.New("the token is not a signed JWT")
	}
	var claims Claims
	token, err := p.verifier.Verify(ctx, raw)
	if errors.As(err, new(*oidc.TokenExpiredError)) {
		return nil, nil, errors.New("the token has expired")
	} else if err != nil || token.Claims(&claims) != nil { // the library's text may quote the token's parts
		return nil, nil, fmt.Errorf("the token was not issued by %s, or is not valid yet", p.issuer)
	}
	return token, claims, nil
}

// subjectOf refuses an address that the provider has not verified, since anyone could have typed it.
func (p *Provider) subjectOf(claims Claims) (string, error) {
	subject, _ := claims.find(p.claim).(string)
	if subject == "" || len(subject) > maxSubjectBytes || strings.ContainsFunc(subject, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return "", fmt.Errorf("the token has no name in its claim %s", p.claim)
	}
	verified := claims.find(p.claim + "_verified")
	if needed := verified != nil || p.claim == "email" || p.claim == "phone_number"; needed && verified != true && verified != "true" {
		return "", fmt.Errorf("the token does not say that its %s is verified (%[1]s_verified)", p.claim)
	}
	return subject, nil
}
