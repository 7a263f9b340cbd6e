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
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/tlsfiles"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// An Upstream is a connection that can be called. It is safe for concurrent use.
type Upstream struct {
	store.Connection
	*agent.API // its graph goes by the connection's name

	raw        map[string]ir.Target // by method
	anonymous  func() *tangram.Client
	webhooks   func() webhookIndex
	cached     atomic.Pointer[clientWithSecrets]
	tokenCache *tokenCache

	commandsChecked atomic.Bool
}

// A clientWithSecrets holds the secrets as they were when it was made.
type clientWithSecrets struct {
	secrets map[string]string
	client  *tangram.Client
	readAt  time.Time // just before they were last read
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
	if c.PerUser != nil {
		if err := completePerUser(ctx, c, g); err != nil {
			return InvalidError{err}
		}
	}
	return s.AddConnection(ctx, c, file, replace)
}

// An InvalidError is a fault in a connection's settings.
type InvalidError struct{ error }

func complete(c *store.Connection, g *ir.Graph) (err error) {
	c.Secrets, err = normalSecrets(c.Secrets, g)
	if err != nil {
		return err
	}
	if err := cmp.Or(checkWebhook(c), checkGrant(c)); err != nil {
		return err
	}
	if usesOAuth(c.Secrets) && c.Secrets[refreshToken] == "" && c.Scopes == nil && c.PerUser == nil {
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
	placeholders := map[string]string{}
	for key := range c.Secrets {
		placeholders[key] = "placeholder"
	}
	if _, err := tlsConfig(c); err != nil {
		return err
	}
	return u.anonymous().With(u.credentials(placeholders)...).Err()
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
	u := &Upstream{Connection: c, API: agent.NewAPI(&named), raw: rawTargets(g)}
	u.tokenCache = &tokenCache{store: s, keys: keys, connection: c.Name}
	u.webhooks = sync.OnceValue(func() webhookIndex { return indexWebhooks(g) })
	u.anonymous = sync.OnceValue(func() *tangram.Client { return agent.NewClient(&named, u.options(limits)...) })
	return u
}

func (u *Upstream) options(limits tangram.Limits) []tangram.Option {
	opts := []tangram.Option{
		tangram.WithLimits(limits), tangram.WithoutPrivateRedirects(),
		tangram.WithProxy(!u.NoProxy), tangram.WithErrorBodies(u.ErrorBodies),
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

// Client returns a client with the secrets as they are now. If they cannot be
// read it returns why, beside a client without them that can still validate.
func (u *Upstream) Client() (*tangram.Client, error) { return u.ClientSince(time.Now()) }

// ClientSince is like [Upstream.Client], but is content with secrets that were read after a request
// arrived. So requests that wait together share one reading, and none gets a secret that was replaced before it came.
func (u *Upstream) ClientSince(arrival time.Time) (*tangram.Client, error) {
	if cached := u.cached.Load(); cached != nil && cached.readAt.After(arrival) {
		return cached.client, nil
	}
	readAt := time.Now()
	secrets, err := u.resolve()
	if err != nil {
		return u.anonymous(), err
	}
	if cached := u.cached.Load(); cached != nil && maps.Equal(cached.secrets, secrets) {
		u.cached.CompareAndSwap(cached, &clientWithSecrets{secrets, cached.client, readAt})
		return cached.client, nil
	}
	config, err := tlsConfig(&u.Connection)
	if err != nil {
		return u.anonymous(), err
	}
	client := u.anonymous().With(append(u.credentials(secrets), tangram.WithTLSConfig(config))...)
	u.cached.Store(&clientWithSecrets{secrets, client, readAt})
	return client, nil
}

// tlsConfig returns nil for a connection with no TLS settings of its own.
func tlsConfig(c *store.Connection) (*tls.Config, error) {
	if c.CACert+c.ClientCert+c.ClientKey == "" {
		return nil, nil
	}
	return tlsfiles.Client(c.CACert, c.ClientCert, c.ClientKey)
}

// RawMethods are those that a raw request may have.
var RawMethods = []string{
	http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete,
}

// IsRead reports whether a raw request with this method counts as Stateless.
func IsRead(method string) bool { return slices.Contains(RawMethods[:3], method) }

// Raw returns the action that stands for every raw request of a method, so that those
// take the path of any other call. Its inputs are those of [tangram.NewHostRequest].
func (u *Upstream) Raw(method string) (ir.Target, bool) {
	t, ok := u.raw[method]
	return t, ok
}

func rawTargets(g *ir.Graph) map[string]ir.Target {
	const resource = "(raw)"
	targets, security, text := map[string]ir.Target{}, g.RawSecurity(), &ir.Schema{Kind: ir.String}
	for _, method := range RawMethods {
		a := &ir.Action{ID: ir.ActionID(g.Package.ID, resource, method), Resource: resource, Name: method, Summary: "A raw request", Effect: ir.Stateless}
		b := &ir.Binding{ID: a.ID, OperationID: a.ID, Method: method, Path: "/{path}", Security: security, Inputs: []*ir.Input{
			{Name: "path", In: ir.InPath, Wire: "path", Required: true, Schema: text, Serialization: ir.Serialization{Style: "simple"}, Slash: ir.KeepSlash},
			{Name: "query", In: ir.InQueryString, Wire: "query", Schema: &ir.Schema{Kind: ir.Object}, Serialization: ir.Serialization{Style: "form", Explode: true}},
		}}
		if !IsRead(method) {
			a.Effect = ir.Irreversible
			b.Body = &ir.Body{ContentType: "application/json", Encoding: ir.Text, Schema: text}
			b.Inputs = append(b.Inputs, &ir.Input{Name: "body", In: ir.InBody, Schema: text}, &ir.Input{Name: "contentType", In: ir.InContentType, Schema: text})
		}
		a.Bindings = []*ir.Binding{b}
		targets[method] = ir.Target{Action: a, Binding: b}
	}
	return targets
}

// Reached returns the actions that a raw request may be a call of. It errs towards more, as servers do.
func (u *Upstream) Reached(method, path string) ([]ir.Target, error) {
	keys, err := u.anonymous().Reached(method, (&url.URL{Path: path}).EscapedPath())
	return u.Targets(keys...), err
}

// Targets returns the declared actions among keys of the call table.
func (u *Upstream) Targets(keys ...string) (targets []ir.Target) {
	for _, key := range keys {
		if t, declared := u.ByKey(key); declared {
			targets = append(targets, t)
		}
	}
	return targets
}
