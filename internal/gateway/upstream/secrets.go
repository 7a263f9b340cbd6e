package upstream

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// The keys of a connection's secrets, besides the names of its schemes.
const (
	token        = "token"
	username     = "username"
	password     = "password"
	clientID     = "client-id"
	clientSecret = "client-secret"
	refreshToken = "refresh-token"
	webhook      = "webhook"
	oldWebhook   = "old-webhook"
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
		switch kind, where, _ := strings.Cut(reference, ":"); {
		case where == "" || kind != "env" && kind != "file":
			return nil, fmt.Errorf("the secret %s must be env:VAR or file:PATH, never its value", key)
		case normal[key] != "":
			return nil, fmt.Errorf("the secret %s is given twice", key)
		case kind == "file":
			where, err = filepath.Abs(where)
			if err != nil {
				return nil, err
			}
			reference = "file:" + where
		}
		normal[key] = reference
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
	keys = append(keys, token, username, password, clientID, clientSecret, refreshToken, webhook, oldWebhook)
	for _, key := range keys {
		if strings.EqualFold(strings.ReplaceAll(name, "_", "-"), strings.ReplaceAll(key, "_", "-")) {
			return key, nil
		}
	}
	return "", fmt.Errorf("a secret's key is one of %s", strings.Join(keys, ", "))
}

// Resolve returns the secret that a reference names.
func Resolve(reference string) (string, error) {
	kind, where, _ := strings.Cut(reference, ":")
	if kind == "env" {
		if value := strings.TrimRight(os.Getenv(where), "\r\n"); value != "" {
			return value, nil
		}
		return "", fmt.Errorf("the variable %s is not set", where)
	}
	data, err := os.ReadFile(where)
	if err != nil {
		return "", err
	}
	if value := strings.TrimRight(strings.TrimPrefix(string(data), "\ufeff"), "\r\n"); value != "" {
		return value, nil
	}
	return "", fmt.Errorf("%s is empty", where)
}

// resolve returns the secrets that calls need.
func (u *Upstream) resolve() (map[string]string, error) {
	secrets := make(map[string]string, len(u.Secrets))
	for key, reference := range u.Secrets {
		if key == webhook || key == oldWebhook {
			continue
		}
		value, err := Resolve(reference)
		if err != nil {
			return nil, fmt.Errorf("the secret %s: %w", key, err)
		}
		secrets[key] = value
	}
	return secrets, nil
}

func (u *Upstream) credentials(secrets map[string]string) (opts []tangram.Option) {
	rest := maps.Clone(secrets)
	for _, s := range u.Graph.Schemes {
		if value, ok := rest[s.Name]; ok {
			opts = append(opts, tangram.WithCredential(s.Name, value))
			delete(rest, s.Name)
		}
	}
	if rest[token] != "" {
		opts = append(opts, tangram.WithToken(rest[token]))
	}
	if rest[username]+rest[password] != "" {
		opts = append(opts, tangram.WithBasicAuth(rest[username], rest[password]))
	}
	if rest[clientID]+rest[refreshToken] != "" && u.PerUser == nil { // or else each call brings its [Account]
		o := tangram.OAuth{
			Scheme: oauthScheme(u.Graph), TokenURL: u.TokenURL, Scopes: append([]string{}, u.Scopes...),
			ClientID: rest[clientID], ClientSecret: rest[clientSecret], Token: tangram.Token{Refresh: rest[refreshToken]},
		}
		if c := u.Graph.Connector; c != nil && c.OAuth != nil {
			o.TokenURL, o.SecretInBody = cmp.Or(o.TokenURL, c.OAuth.TokenURL), !strings.Contains(strings.ToLower(c.OAuth.TokenAuthMethod), "basic")
		}
		opts = append(opts, tangram.WithTokenStore(o, &tokenStore{cache: u.tokenCache, oauth: o}))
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
func Verifier(c *store.Connection) (tangram.Verifier, error) {
	v := tangram.Verifier{Scheme: tangram.WebhookScheme(c.Webhook)}
	for _, key := range []string{webhook, oldWebhook} {
		if reference := c.Secrets[key]; reference != "" {
			secret, err := Resolve(reference)
			if err != nil {
				return v, fmt.Errorf("the secret %s: %w", key, err)
			}
			v.Secrets = append(v.Secrets, secret)
		}
	}
	return v, nil
}
