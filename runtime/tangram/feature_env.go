package tangram

import (
	"cmp"
	"os"
	"strings"
	"sync"
)

// WithEnvCredentials reads credentials from the environment variables that the
// table names, such as TANGRAM_SHOP_TOKEN. One that an option gives beats them.
func WithEnvCredentials() Option {
	var sources sync.Map // by variable, so that calls share their tokens
	fromEnv := func(t *Table, s *scheme) secret {
		found := envSecret(&t.api, s)
		if oauth, ok := t.parts["signer/oauth"].(oauthSigner); ok && !found.isSet() && s.TokenURL != "" {
			return secret{from: oauth.fromEnv(s, &sources), origin: s.Env}
		}
		return found
	}
	return func(c *config) { c.secrets.fromEnv = fromEnv }
}

func envSecret(a *api, scheme *scheme) secret {
	read := func(name string) secret { return secret{value: getenv(name), origin: name} }
	if stem := cmp.Or(scheme.Env, a.BasicEnv); scheme.isBasic() && stem != "" {
		if pair := getenv(stem+"_USERNAME") + ":" + getenv(stem+"_PASSWORD"); pair != ":" {
			return secret{value: pair, origin: stem}
		}
	}
	found := read(scheme.Env)
	if scheme.Token {
		found = found.or(read(a.TokenEnv))
	}
	return found.or(read(scheme.OtherEnv))
}

// getenv drops the line end that a secret read from a file often keeps.
func getenv(name string) string { return strings.TrimRight(os.Getenv(name), "\r\n") }
