package signin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/oauth2"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// Options make a client send the stored token, or fail with [ErrNotConnected].
// They read the store before each request, so that a server sees a refresh or a disconnect.
func (s *Store) Options(ctx context.Context, p Provider) (opts []tangram.Option, err error) {
	first, err := s.Load()
	if err != nil {
		return nil, err
	}
	if first.Origins == "" {
		_ = s.bind(ctx) // a token in a folder that cannot be written must still work
	}
	if name := s.graph.Connector.Tenant; name != "" && first.Tenant != "" {
		opts = append(opts, tangram.WithSetting(name, first.Tenant))
	}
	return append(opts, tangram.WithCredentialFunc("", func(ctx context.Context) (string, error) {
		current, err := s.fresh(ctx, p)
		if err == nil && current.Tenant != first.Tenant {
			err = errors.New("the connection is now for another tenant; start the command again")
		}
		return current.Token, err
	})), nil
}

func (c Connection) expiresWithin(d time.Duration) bool {
	expiry, err := time.Parse(time.RFC3339, c.ExpiresAt)
	return err == nil && time.Until(expiry) <= d
}

// assumedLifetime is for a token whose provider states none. It is the shortest session that Salesforce allows.
const assumedLifetime = 15 * time.Minute

// isDue reports whether the token can be refreshed, and may expire within the window.
func (c Connection) isDue(window time.Duration) bool {
	if issued, err := time.Parse(time.RFC3339, c.CreatedAt); c.ExpiresAt == "" && err == nil {
		c.ExpiresAt, window = timestamp(issued.Add(assumedLifetime)), min(window, assumedLifetime*2/3)
	}
	return c.RefreshToken != "" && c.expiresWithin(window)
}

// fresh returns the connection, refreshed if it is about to expire. Of the
// processes that find it so, one asks the provider and the others use its answer.
func (s *Store) fresh(ctx context.Context, p Provider) (Connection, error) {
	seen, err := s.Load()
	if err != nil || p.OAuth == nil || !seen.isDue(time.Duration(p.RefreshSeconds)*time.Second) {
		return seen, err
	}
	var current Connection
	err = s.locked(ctx, func() (err error) {
		current, err = s.Load()
		if err != nil || current != seen {
			return err
		}
		// A provider may have retired the old refresh token by the time the caller gives up.
		next, err := s.refresh(context.WithoutCancel(ctx), p, current)
		if err == nil {
			current = next
			return s.write(next)
		}
		if current.expiresWithin(0) {
			return fmt.Errorf("the token has expired and was not refreshed: %w; connect again", err)
		}
		return nil // it still works, and the next call tries again
	})
	return current, err
}

func (s *Store) refresh(ctx context.Context, p Provider, c Connection) (Connection, error) {
	client, err := s.Client(Client{})
	if err != nil {
		return c, err
	}
	config, err := p.config(client)
	if err != nil {
		return c, err
	}
	requests := &session{transport: p.transport}
	token, err := config.TokenSource(requests.context(ctx), &oauth2.Token{RefreshToken: c.RefreshToken}).Token()
	if err != nil {
		return c, tokenError(err, client.Secret, c.RefreshToken)
	}
	next := connectionOf(token, c.Tenant)
	next.Origins = c.Origins
	return next, nil
}
