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
	var sources sync.Map // so that calls share their tokens
	fromEnv := func(t *Table, s *scheme) secret { return envSecret(t, s, getenv, &sources) }
	return func(c *config) { c.secrets.fromEnv = fromEnv }
}

// envSecret returns what the variables hold for a scheme. It reads none that an earlier one makes needless.
func envSecret(t *Table, s *scheme, read func(name string) string, sources *sync.Map) secret {
	if stem := cmp.Or(s.Env, t.api.BasicEnv); s.isBasic() && stem != "" {
		if pair := read(stem+"_USERNAME") + ":" + read(stem+"_PASSWORD"); pair != ":" {
			return secret{value: pair, origin: stem}
		}
	}
	names := [...]string{s.Env, "", s.OtherEnv}
	if s.Token {
		names[1] = t.api.TokenEnv
	}
	for _, name := range names {
		if value := read(name); value != "" {
			return secret{value: value, origin: name}
		}
	}
	if oauth, ok := t.parts["signer/oauth"].(oauthSigner); ok && s.Env != "" {
		return secret{from: oauth.fromEnv(s, read, sources), origin: s.Env}
	}
	return secret{}
}

// getenv drops the line end that a secret read from a file often keeps.
func getenv(name string) string { return strings.TrimRight(os.Getenv(name), "\r\n") }
