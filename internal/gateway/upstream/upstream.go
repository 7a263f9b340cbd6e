// Package upstream turns a stored connection into a client of the runtime that
// holds its credentials.
package upstream

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/tlsfiles"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/search"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// An Upstream is a connection that can be called. It is safe for concurrent use.
type Upstream struct {
	store.Connection
	Graph *ir.Graph // it goes by the connection's name

	targets  map[string]ir.Target // by key
	raw      map[string]ir.Target // by method
	bare     func() *tangram.Client
	index    func() *search.Index
	webhooks func() webhookIndex
	armed    atomic.Pointer[armedClient]
	vault    *vault
}

// An armedClient holds the secrets as they were when it was made.
type armedClient struct {
	secrets map[string]string
	client  *tangram.Client
}

// Add checks a connection to g, completes it and stores it. A fault in it is an [InvalidError].
func Add(ctx context.Context, s *store.Store, c *store.Connection, g *ir.Graph, replace bool) error {
	file, err := g.Encode()
	if err != nil {
		return err
	}
	c.API, c.Digest, c.GraphDigest = g.Name, g.Package.Digest, fmt.Sprintf("sha256:%x", sha256.Sum256(file))
	if err := complete(c, g); err != nil {
		return InvalidError{err}
	}
	return s.AddConnection(ctx, c, file, replace)
}

// An InvalidError is a fault in a connection's settings.
type InvalidError struct{ error }

func complete(c *store.Connection, g *ir.Graph) (err error) {
	if c.Secrets, err = normalSecrets(c.Secrets, g); err != nil {
		return err
	}
	if err := checkWebhook(c); err != nil {
		return err
	}
	if c.Secrets[clientID] != "" && c.Secrets[refreshToken] == "" && c.Scopes == nil {
		c.Scopes = declaredScopes(g)
	}
	u := build(*c, g, nil, nil, tangram.Limits{})
	if c.Probe != "" {
		if t, err := u.Lookup(c.Probe); err != nil {
			return fmt.Errorf("the probe: %w", err)
		} else if !canProbe(t) {
			return fmt.Errorf("the probe %s must be Stateless and need no input", t.Key())
		}
	}
	standIns := map[string]string{}
	for key := range c.Secrets {
		standIns[key] = "stand-in"
	}
	if _, err := tlsConfig(c); err != nil {
		return err
	}
	return u.bare().With(u.credentials(standIns)...).Err()
}

// Open reads a connection's graph from the store.
func Open(ctx context.Context, s *store.Store, keys *keyring.File, c store.Connection, limits tangram.Limits) (*Upstream, error) {
	file, err := s.Graph(ctx, c.ID)
	if err != nil {
		return nil, err
	}
	g, err := ir.Decode(file)
	if err != nil {
		return nil, fmt.Errorf("the graph of %s cannot be read (%w); add it again with --replace", c.Name, err)
	}
	return build(c, g, s, keys, limits), nil
}

func build(c store.Connection, g *ir.Graph, s *store.Store, keys *keyring.File, limits tangram.Limits) *Upstream {
	named := *g
	named.Name = c.Name
	u := &Upstream{Connection: c, Graph: &named, targets: map[string]ir.Target{}, raw: rawTargets(g)}
	for t := range named.Targets() {
		u.targets[t.Key()] = t
	}
	u.vault = &vault{store: s, keys: keys, connection: c.Name}
	u.index = sync.OnceValue(func() *search.Index { return search.Build(u.Graph) })
	u.webhooks = sync.OnceValue(func() webhookIndex { return indexWebhooks(g) })
	u.bare = sync.OnceValue(func() *tangram.Client {
		withRaw := named
		withRaw.Actions = slices.Clone(g.Actions)
		for _, t := range u.raw {
			withRaw.Actions = append(withRaw.Actions, t.Action)
		}
		return tangram.NewClient(tangram.NewTable(string(withRaw.Table(ir.Policy{}).JSON())), u.options(limits)...)
	})
	return u
}

func (u *Upstream) options(limits tangram.Limits) []tangram.Option {
	opts := []tangram.Option{
		tangram.WithLimits(limits), tangram.WithoutPrivateRedirects(),
		tangram.WithProxy(u.Proxy), tangram.WithErrorBodies(u.ErrorBodies),
	}
	if u.Backend != "" {
		opts = append(opts, tangram.WithBaseURL(u.Backend))
	}
	for host, url := range u.Servers {
		opts = append(opts, tangram.WithServerURL(host, url))
	}
	for name, value := range u.Settings {
		opts = append(opts, tangram.WithSetting(name, value))
	}
	for name, value := range u.Headers {
		opts = append(opts, tangram.WithHeader(name, value))
	}
	return opts
}

// Lookup returns the target that a key of the call table or a REF names.
func (u *Upstream) Lookup(ref string) (ir.Target, error) {
	if t, ok := u.targets[ref]; ok {
		return t, nil
	}
	return u.Graph.Lookup(ref)
}

// Client returns a client with the secrets as they are now. If they cannot be
// read it returns why, beside a client without them that can still validate.
func (u *Upstream) Client() (*tangram.Client, error) {
	secrets, err := u.resolve()
	if err != nil {
		return u.bare(), err
	}
	if armed := u.armed.Load(); armed != nil && maps.Equal(armed.secrets, secrets) {
		return armed.client, nil
	}
	config, err := tlsConfig(&u.Connection)
	if err != nil {
		return u.bare(), err
	}
	client := u.bare().With(append(u.credentials(secrets), tangram.WithTLSConfig(config))...)
	u.armed.Store(&armedClient{secrets, client})
	return client, nil
}

// tlsConfig returns nil for a connection with no TLS settings of its own.
func tlsConfig(c *store.Connection) (*tls.Config, error) {
	if c.CACert+c.ClientCert+c.ClientKey == "" {
		return nil, nil
	}
	return tlsfiles.Client(c.CACert, c.ClientCert, c.ClientKey)
}

// A Hit is an action that a search found.
type Hit struct {
	Connection string `json:"connection"`
	search.Hit
}

// Search returns the best of the upstreams' actions that keep admits.
func Search(upstreams []*Upstream, query string, limit int, keep func(*Upstream, ir.Target) bool) []Hit {
	hits := []Hit{}
	for _, u := range upstreams {
		for _, hit := range u.index().Search(query, 0) {
			if keep(u, u.targets[hit.Key]) {
				hits = append(hits, Hit{u.Name, hit})
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
	return hits[:min(len(hits), limit)]
}
