package upstream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/secretref"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// The keys of a connection's secrets, besides the names of its schemes.
const (
	token         = "token"
	username      = "username"
	password      = "password"
	clientID      = "client-id"
	clientSecret  = "client-secret"
	refreshToken  = "refresh-token"
	oauthUsername = "oauth-username"
	oauthPassword = "oauth-password"
	privateKey    = "private-key"
	webhook       = "webhook"
	oldWebhook    = "old-webhook"
)

// normalSecrets spells each key as the graph does and makes each path absolute. Its
// errors never quote a reference, which may be the secret itself, given by mistake.
func normalSecrets(given map[string]string, g *ir.Graph) (map[string]string, error) {
	normal := map[string]string{}
	for name, reference := range given {
		key, err := secretKey(name, g)
		if err != nil {
			return nil, err
		}
		if normal[key] != "" {
			return nil, fmt.Errorf("the secret %s is given twice", key)
		}
		normal[key], err = secretref.Normalize(reference)
		if errors.Is(err, secretref.ErrForm) {
			return nil, fmt.Errorf("the secret %s %w", key, err)
		} else if err != nil {
			return nil, fmt.Errorf("the secret %s: %w", key, err)
		}
	}
	if normal[clientSecret] != "" && normal[clientID] == "" {
		return nil, fmt.Errorf("the secret %s needs %s too", clientSecret, clientID)
	}
	return normal, nil
}

func secretKey(name string, g *ir.Graph) (string, error) {
	var keys []string
	for _, s := range g.Schemes {
		keys = append(keys, s.Name)
		if name == s.Name || name == g.SchemeEnv(s) {
			return s.Name, nil
		}
	}
	if name == g.TokenEnv() {
		return token, nil
	}
	keys = append(keys, token, username, password, clientID, clientSecret, refreshToken, oauthUsername, oauthPassword, privateKey, webhook, oldWebhook)
	for _, key := range keys {
		if strings.EqualFold(strings.ReplaceAll(name, "_", "-"), strings.ReplaceAll(key, "_", "-")) {
			return key, nil
		}
	}
	return "", fmt.Errorf("a secret's key is one of %s", strings.Join(keys, ", "))
}

// resolve returns the secrets that calls need.
func (u *Upstream) resolve() (map[string]string, error) {
	secrets := make(map[string]string, len(u.Secrets))
	for key := range u.Secrets {
		if key == webhook || key == oldWebhook {
			continue
		}
		value, err := u.Secret(context.Background(), key)
		if err != nil {
			return nil, err
		}
		secrets[key] = value
	}
	return secrets, nil
}

func (u *Upstream) credentials(secrets map[string]string) (opts []tangram.Option) {
	rest := maps.Clone(secrets)
	for _, s := range u.Graph.Schemes {
		if value, ok := rest[s.Name]; ok {
			opts = append(opts, u.credential(s.Name, s.Name, value))
			delete(rest, s.Name)
		}
	}
	if rest[token] != "" {
		opts = append(opts, u.credential("", token, rest[token]))
	}
	if rest[username]+rest[password] != "" {
		opts = append(opts, tangram.WithBasicAuth(rest[username], rest[password]))
	}
	if usesOAuth(rest) && u.PerUser == nil { // or else each call brings its [Account]
		o := u.ownOAuth(rest)
		opts = append(opts, tangram.WithTokenStore(o, &tokenStore{cache: u.tokenCache, oauth: o}))
	}
	if len(Commands(&u.Connection)) > 0 {
		opts = append(opts, tangram.WithMiddleware(u.forgetRefused))
	}
	return opts
}

// oauthScheme returns "" if OAuth is to fill the API's one token.
func oauthScheme(g *ir.Graph) string {
	if i := slices.IndexFunc(g.Schemes, func(s ir.Scheme) bool { return s.TokenURL != "" }); i >= 0 && !g.Schemes[i].Token {
		return g.Schemes[i].Name
	}
	return ""
}

func declaredScopes(g *ir.Graph) (scopes []string) {
	for t := range g.Targets() {
		for _, c := range slices.Concat(t.Binding.Security...) {
			scopes = append(scopes, c.Scopes...)
		}
	}
	slices.Sort(scopes)
	return slices.Compact(scopes)
}

func checkWebhook(c *store.Connection) error {
	schemes := []tangram.WebhookScheme{tangram.StandardWebhooks, tangram.GitHubWebhooks, tangram.StripeWebhooks}
	switch {
	case c.Webhook != "" && !slices.Contains(schemes, tangram.WebhookScheme(c.Webhook)):
		return fmt.Errorf("--webhook is standard, github or stripe, not %q", c.Webhook)
	case (c.Webhook == "") != (c.Secrets[webhook] == ""):
		return errors.New("--webhook SCHEME and --secret webhook=... go together")
	}
	return nil
}

// Verifier returns what checks the signatures of a connection's webhooks, with the secrets as they are now.
func Verifier(ctx context.Context, s *store.Store, keys *keyring.File, c *store.Connection) (tangram.Verifier, error) {
	u := &Upstream{Connection: *c, tokenCache: &tokenCache{store: s, keys: keys}} // with no graph, which is slow to read
	v := tangram.Verifier{Scheme: tangram.WebhookScheme(c.Webhook)}
	for _, key := range []string{webhook, oldWebhook} {
		if c.Secrets[key] != "" {
			secret, err := u.Secret(ctx, key)
			if err != nil {
				return v, err
			}
			v.Secrets = append(v.Secrets, secret)
		}
	}
	return v, nil
}
