package tangram

import (
	"cmp"
	"encoding/base64"
	"maps"
	"os"
	"slices"
	"strings"
)

// WithToken sets the API's one token: that of its only scheme, or else of those that take it in a header.
func WithToken(token string) Option {
	return func(c *config) {
		if token := strings.TrimSpace(token); token != "" || c.secrets.token.from == nil {
			c.secrets.token = secret{value: token, origin: "the token", level: c.secrets.level}
		}
	}
}

// WithCredential sets the secret of one security scheme; for a basic scheme, "user:password".
func WithCredential(scheme, value string) Option {
	return func(c *config) {
		c.secrets.byScheme = withKey(c.secrets.byScheme, scheme, secret{value: value, origin: scheme, level: c.secrets.level})
	}
}

// WithBasicAuth sets the user and password of the API's basic schemes. If it
// declares none, they are sent with every call.
func WithBasicAuth(user, password string) Option {
	return func(c *config) {
		if strings.Contains(user, ":") {
			c.reject("the user name for basic authentication cannot hold a colon")
		}
		c.secrets.basic = secret{value: user + ":" + password, origin: "basic authentication", level: c.secrets.level}
	}
}

// WithEnvCredentials reads credentials from the environment variables that the
// table names, such as TANGRAM_SHOP_TOKEN. One that an option gives beats them.
func WithEnvCredentials() Option {
	sources := envOAuth()
	return func(c *config) { c.secrets.fromEnv = sources }
}

type scheme struct {
	Name       string `json:"name"`
	Kind       string `json:"kind"`
	Token      bool   `json:"token"`
	Modifier   bool   `json:"modifier"`
	Env        string `json:"env"`
	OtherEnv   string `json:"otherEnv"`
	TokenURL   string `json:"tokenUrl"`
	RefreshURL string `json:"refreshUrl"`
	// Where its secret goes in an operation that does not list it.
	In     string `json:"in"`
	Wire   string `json:"wire"`
	Prefix string `json:"prefix"`
}

// These stand in for the schemes of an API that declares none of their kind.
var (
	tokenScheme = scheme{Token: true, In: inHeader, Wire: "Authorization", Prefix: "Bearer "}
	basicScheme = scheme{Kind: "basic", In: inHeader, Wire: "Authorization"}
)

func (a *api) scheme(name string) *scheme {
	for i := range a.Schemes {
		if a.Schemes[i].Name == name {
			return &a.Schemes[i]
		}
	}
	return &scheme{}
}

func (s *scheme) isBasic() bool { return s.Kind == "basic" }

// A secret is a credential's value, or the source that gives it.
type secret struct {
	value  string
	from   source
	origin string // the option or the variable that gave it
	level  int    // 0 for the environment, 1 for a client, and one more for each derived client and for a call
}

func (s secret) isSet() bool { return s.value != "" || s.from != nil }

// or returns other if it was given more directly than s.
func (s secret) or(other secret) secret {
	if !s.isSet() || other.isSet() && other.level > s.level {
		return other
	}
	return s
}

// secrets are those that options gave.
type secrets struct {
	level        int // of the options that are being applied
	token, basic secret
	byScheme     map[string]secret
	headerLevels map[string]int       // a header that the program sets may be a credential
	fromEnv      func(*scheme) source // set if the environment is read; it finds an OAuth client there
	hasSources   bool
	refreshStore RefreshStore
}

// check refuses a secret that would never be sent.
func (s *secrets) check(a *api) error {
	schemes := func() string {
		var names []string
		for _, scheme := range a.Schemes {
			names = append(names, scheme.Name)
		}
		return cmp.Or(list(names), "none")
	}
	for name := range s.byScheme {
		if a.scheme(name).Name == "" {
			return badArgument("%s has no such security scheme as a credential was given for; its schemes are: %s", a.Name, schemes())
		}
	}
	if s.token.isSet() && len(a.Schemes) > 0 && !slices.ContainsFunc(a.Schemes, func(s scheme) bool { return s.Token }) {
		return badArgument("%s takes no single token: give a credential for one of its schemes: %s", a.Name, schemes())
	}
	return nil
}

// checkGatewaySecrets refuses a credential among the latest options of a gateway's client. The gateway beats earlier ones.
func (c *config) checkGatewaySecrets() {
	if _, viaGateway := c.transport.(*gateway); !viaGateway {
		return
	}
	s := &c.secrets
	const fault = "a gateway calls with its own credentials, so %s would not be sent; leave it out"
	for _, given := range slices.AppendSeq([]secret{s.token, s.basic}, maps.Values(s.byScheme)) {
		if given.isSet() && given.level == s.level {
			c.reject(fault, given.origin)
		}
	}
	for name, level := range s.headerLevels {
		if level == s.level && isSecretHeader(name) {
			c.reject(fault, "the header "+name)
		}
	}
}

// of returns a scheme's secret: the one given most directly, and of those the most specific.
func (s *secrets) of(a *api, scheme *scheme) secret {
	found := s.byScheme[scheme.Name]
	if scheme.isBasic() {
		found = found.or(s.basic)
	}
	if scheme.Token {
		found = found.or(s.token)
	}
	if found.isSet() || s.fromEnv == nil {
		return found
	}
	if found = envSecret(a, scheme); !found.isSet() && scheme.TokenURL != "" {
		found = secret{from: s.fromEnv(scheme), origin: scheme.Env}
	}
	return found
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

// encodeBasic takes a secret without a colon for a user name, as APIs with keys expect.
func encodeBasic(secret string) string {
	if !strings.Contains(secret, ":") {
		secret += ":"
	}
	return base64.StdEncoding.EncodeToString([]byte(secret))
}

// isSecretHeader guesses whether a header that the program set holds a credential.
func isSecretHeader(name string) bool {
	name = strings.ToLower(name)
	return !strings.Contains(name, "idempotency") && slices.ContainsFunc(
		[]string{"auth", "cookie", "key", "token", "secret", "password", "session", "signature"},
		func(word string) bool { return strings.Contains(name, word) })
}
