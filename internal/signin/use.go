package signin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Use is one program's use of a stored sign-in.
type Use struct {
	Provider Provider
	Backend  string // the base URL that the operator gave, if any
	Command  string // that signs in again, for errors
}

// Options make a client send the stored token to its own origins, or fail with [ErrNotConnected].
// They read the store before each request, so that a server sees a refresh or a disconnect.
func (s *Store) Options(ctx context.Context, use Use) (opts []tangram.Option, err error) {
	first, err := s.Load()
	if err != nil {
		return nil, err
	}
	if use.Provider.mustBind(first) {
		_ = s.bind(ctx, use.Provider) // a token in a folder that cannot be written must still work
	}
	stored := &storedToken{Use: use, store: s, first: first}
	if use.Backend != "" {
		if err := stored.checkOrigin(first, use.Backend); err != nil {
			return nil, fmt.Errorf("%w; sign in there under another --profile", err)
		}
	} else if first.BaseURL != "" {
		opts = append(opts, tangram.WithBaseURL(first.BaseURL))
	}
	if k := s.graph.Connector; k != nil && k.Tenant != "" && first.Tenant != "" {
		opts = append(opts, tangram.WithSetting(k.Tenant, first.Tenant))
	}
	for scheme := range first.Others {
		opts = append(opts, tangram.WithSecretSource(scheme, storedOther{stored, scheme}))
	}
	return append(opts, tangram.WithSecretSource(first.Scheme, stored)), nil
}

// A storedToken is the [tangram.SecretSource] of a store's token.
type storedToken struct {
	Use
	store *Store
	first Connection

	mu       sync.Mutex
	rejected string   // the last secret that the server answered with 401
	seen     []string // the newest secrets, which no error or answer may show
}

// checkOrigin also admits the endpoint that the operator names for a connector which asks for one
// with each call. Tangram's commands and files have no other place for it.
func (t *storedToken) checkOrigin(c Connection, address string) error {
	k, isNamed := t.store.graph.Connector, t.Backend != "" && Origin(address) == Origin(t.Backend)
	if k != nil && k.Overridable && isNamed && t.store.profile == ir.DefaultProfile && c.BaseURL == "" {
		return nil
	}
	return c.CheckOrigin(address)
}

func (t *storedToken) current(ctx context.Context, origin string) (Connection, error) {
	t.mu.Lock()
	rejected := t.rejected
	t.mu.Unlock()
	c, err := t.store.fresh(ctx, t.Provider, rejected)
	switch {
	case err != nil:
		return c, fmt.Errorf("%w; run `%s`", err, t.Command)
	case c.Tenant != t.first.Tenant:
		return c, errors.New("the connection is now for another tenant; start the command again")
	case c.BaseURL != t.first.BaseURL || c.Scheme != t.first.Scheme:
		return c, errors.New("the sign-in is now for another server or scheme; start the command again")
	}
	if err := t.checkOrigin(c, origin); err != nil {
		return c, fmt.Errorf("%w; if you trust that server with it, run `%s --origin %s`", err, t.Command, Origin(origin))
	}
	t.remember(c)
	return c, nil
}

func (t *storedToken) remember(c Connection) {
	const kept = 8 // calls in flight may hold a token from before a refresh
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.seen, c.Token) {
		t.seen = append(t.seen[max(0, len(t.seen)-kept):], c.Token, c.RefreshToken)
	}
}

func (t *storedToken) Secret(ctx context.Context, origin string) (string, error) {
	c, err := t.current(ctx, origin)
	if err != nil {
		return "", err
	}
	return c.Prefix + c.Token, nil
}

func (t *storedToken) Reject(secret string) bool {
	t.mu.Lock()
	t.rejected = secret
	t.mu.Unlock()
	c, err := t.store.Load()
	return err == nil && (c.Renews() || c.Prefix+c.Token != secret)
}

func (t *storedToken) Related() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.seen)
}

// A storedOther is the source of a secret that goes with the token.
type storedOther struct {
	*storedToken
	scheme string
}

func (o storedOther) Secret(ctx context.Context, origin string) (string, error) {
	c, err := o.current(ctx, origin)
	if err != nil {
		return "", err
	}
	return c.Others[o.scheme], nil
}

func (storedOther) Reject(string) bool { return false }

// fresh returns the connection, refreshed if it is about to expire or its token is the rejected one.
// Of the processes that find it so, one asks the provider and the others use its answer.
func (s *Store) fresh(ctx context.Context, p Provider, rejected string) (Connection, error) {
	seen, err := s.Load()
	window := seen.margin()
	if p.OAuth != nil {
		window = time.Duration(p.RefreshSeconds) * time.Second
	}
	if err != nil || !seen.Renews() || seen.OAuth == nil && p.OAuth == nil || !seen.isDue(window) && seen.Prefix+seen.Token != rejected {
		return seen, err
	}
	var current Connection
	err = s.locked(ctx, func() (err error) {
		current, err = s.Load()
		if err != nil || current.CreatedAt != seen.CreatedAt && !current.Expired() || !current.Renews() {
			return err
		}
		// A provider may have retired the old refresh token by the time the caller gives up.
		err = s.refresh(context.WithoutCancel(ctx), p, &current)
		if err == nil {
			return s.write(&current)
		}
		if current.Expired() {
			return fmt.Errorf("the token has expired and was not refreshed: %w", err)
		}
		return nil // it may still work, and the next call tries again
	})
	return current, err
}

// refresh asks the provider that was stored at sign-in. Only a file that has none goes by the connector.
func (s *Store) refresh(ctx context.Context, p Provider, c *Connection) (err error) {
	if c.OAuth == nil {
		client, err := s.Client(Client{})
		if err != nil || p.OAuth == nil {
			return errors.Join(err, errors.New("its provider is not stored"))
		}
		if c.OAuth, err = p.oauth(client); err != nil {
			return err
		}
	}
	c.OAuth.Transport = p.transport
	var token Token
	if c.Flow == ir.FlowClient {
		token, err = c.OAuth.ClientCredentials(ctx)
	} else {
		token, err = c.OAuth.Refresh(ctx, c.RefreshToken)
	}
	if err == nil {
		c.Accept(token)
	}
	return err
}
