package upstream

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// usesOAuth reports whether a connection's secrets get it tokens.
func usesOAuth(secrets map[string]string) bool {
	return secrets[clientID]+secrets[refreshToken]+secrets[oauthUsername]+secrets[privateKey] != ""
}

// ownOAuth returns how the connection gets tokens with the given secrets.
func (u *Upstream) ownOAuth(secrets map[string]string) tangram.OAuth {
	o := tangram.OAuth{
		Scheme: oauthScheme(u.Graph), TokenURL: u.TokenURL, Scopes: append([]string{}, u.Scopes...),
		ClientID: secrets[clientID], ClientSecret: secrets[clientSecret], Token: tangram.Token{Refresh: secrets[refreshToken]},
		Username: secrets[oauthUsername], Password: secrets[oauthPassword], PrivateKey: secrets[privateKey],
		Audience: u.Audience, Resource: u.Resource,
		KeyID: u.KeyID, ServiceAccount: u.ServiceAccount, Subject: u.AssertionSubject, AssertionAudience: u.AssertionAudience,
	}
	if c := u.Graph.Connector; c != nil && c.OAuth != nil {
		o.TokenURL, o.SecretInBody = cmp.Or(o.TokenURL, c.OAuth.TokenURL), !strings.Contains(strings.ToLower(c.OAuth.TokenAuthMethod), "basic")
	}
	if u.AuthMethod != "" {
		o.SecretInBody = u.AuthMethod == "client_secret_post"
	}
	return o
}

// tokenSettings returns what says whose token o gets, and for what. Those that are seldom set are
// left out when none is, so that tokens stay valid that were stored without them.
func tokenSettings(o tangram.OAuth) []string {
	settings := append([]string{o.ClientID, o.Token.Refresh, o.TokenURL}, o.Scopes...)
	more := []string{o.Audience, o.Resource, o.Username, o.PrivateKey, o.ServiceAccount, o.Subject}
	if strings.Join(more, "") == "" {
		return settings
	}
	return append(settings, more...)
}

// checkGrant refuses OAuth settings that would have no effect, or could never get a token.
func checkGrant(c *store.Connection) error {
	has := func(key string) bool { return c.Secrets[key] != "" }
	switch {
	case !slices.Contains([]string{"", "client_secret_basic", "client_secret_post", "private_key_jwt"}, c.AuthMethod):
		return fmt.Errorf("--auth-method is client_secret_basic, client_secret_post or private_key_jwt, not %q", c.AuthMethod)
	case has(oauthUsername) != has(oauthPassword):
		return fmt.Errorf("the secrets %s and %s go together", oauthUsername, oauthPassword)
	case !has(privateKey) && (c.AuthMethod == "private_key_jwt" || c.KeyID+c.ServiceAccount+c.AssertionSubject+c.AssertionAudience != ""):
		return errors.New("private_key_jwt, --key-id, --service-account and the --assertion flags need --secret private-key=file:PATH")
	case !usesOAuth(c.Secrets) && c.AuthMethod+c.Audience+c.Resource != "":
		return errors.New("--auth-method, --audience and --resource are for OAuth; give --secret client-id=... too")
	}
	return nil
}
