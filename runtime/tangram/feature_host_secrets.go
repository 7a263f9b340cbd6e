package tangram

import (
	"context"
	"encoding/json"
	"sync"
)

// SignJWT returns a JWT with the given claims, signed with the key of o.
func SignJWT(o OAuth, claims json.RawMessage) (string, error) {
	o = o.withKeyFile()
	return signJWT(&o, claims)
}

// ClientAssertion returns the client_assertion with which o's client proves itself at a token URL, once.
func ClientAssertion(o OAuth, tokenURL string) (string, error) {
	o = o.withKeyFile()
	return jwtSigner{}.assert(&o, o.ClientID, o.ClientID, "", tokenURL)
}

// A SecretStore holds secrets by name. It must be safe for concurrent use.
type SecretStore interface {
	// Has reports at once whether Read is worth calling.
	Has(name string) bool
	Read(ctx context.Context, name string) (string, error)
	// Forget says that a server has refused the secret.
	Forget(name string)
}

// WithStoredCredential is like [WithCredentialFunc], and after a 401 reads the secret afresh and sends once more.
func WithStoredCredential(scheme string, store SecretStore, name string) Option {
	from := &storeSource{store: store, compose: func(read func(string) string) secret { return secret{value: read(name)} }}
	return func(c *config) { c.secrets.setSource(scheme, from) }
}

// WithEnvStore is like [WithEnvCredentials], and takes a variable that is not set from store, once a request needs it.
func WithEnvStore(store SecretStore) Option {
	var tokens, sources sync.Map
	fromEnv := func(t *Table, s *scheme) secret {
		needsStore := false
		found := envSecret(t, s, func(name string) string {
			value := getenv(name)
			if value == "" && store.Has(name) {
				value, needsStore = mask, true
			}
			return value
		}, &tokens)
		if !needsStore || !found.isSet() {
			return found
		}
		own := *s
		from, _ := sources.LoadOrStore([2]string{s.Env, found.origin}, &storeSource{store: store, compose: func(read func(string) string) secret {
			return envSecret(t, &own, func(name string) string {
				if value := getenv(name); value != "" || !store.Has(name) {
					return value
				}
				return read(name)
			}, &tokens)
		}})
		return secret{from: from.(source), origin: found.origin}
	}
	return func(c *config) { c.secrets.fromEnv = fromEnv }
}

// A storeSource makes a scheme's secret, or its source, of what a store holds.
type storeSource struct {
	store   SecretStore
	compose func(read func(name string) string) secret

	names sync.Map // that have been read
	mu    sync.Mutex
	last  secret
}

func (s *storeSource) get(ctx context.Context, c *call, place credential) (value string, err error) {
	found := s.compose(func(name string) (value string) {
		if err == nil {
			s.names.Store(name, true)
			value, err = s.store.Read(ctx, name)
		}
		return value
	})
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	s.last = found
	s.mu.Unlock()
	if found.from == nil {
		return found.value, nil
	}
	value, err = found.from.get(ctx, c, place)
	if err != nil && !c.last.broken && ctx.Err() == nil { // the token endpoint may have refused an old secret
		s.forgetStored()
	}
	return value, err
}

func (s *storeSource) forgetStored() {
	for name := range s.names.Range {
		s.store.Forget(name.(string))
	}
}

func (s *storeSource) inner() source {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last.from
}

func (s *storeSource) forget(secret string) bool {
	s.forgetStored()
	inner := s.inner()
	return inner == nil || inner.forget(secret)
}

func (s *storeSource) secrets() []string {
	if inner := s.inner(); inner != nil {
		return inner.secrets()
	}
	return nil
}
