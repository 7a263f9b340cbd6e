package signin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Provider is a vendor's OAuth service. Its OAuth is nil for a connector without one.
type Provider struct {
	*ir.OAuth
	transport http.RoundTripper
	setting   func(name string) setting // for the tenant's JSON path
}

// NewProvider returns the provider of a connector. It takes the connector's settings from the environment.
func NewProvider(g *ir.Graph, transport http.RoundTripper) Provider {
	return Provider{g.Connector.OAuth, transport, func(name string) setting {
		value := ir.ConnectorValue{Name: name}
		for _, declared := range g.Connector.OAuth.TenantSettings {
			if declared.Name == name {
				value = declared
			}
		}
		env := g.ValueEnv(value)
		return setting{cmp.Or(os.Getenv(env), value.Default), env}
	}}
}

func (p Provider) config(client Client) (*oauth2.Config, error) {
	urls := []string{p.AuthorizationURL, p.TokenURL}
	if p.Tenant != nil && p.Tenant.Kind == "UserInfo" {
		urls = append(urls, p.Tenant.URL)
	}
	for _, address := range urls {
		if u, err := url.Parse(address); err != nil || u.Scheme != "https" || u.Host == "" {
			return nil, fmt.Errorf("the connector's OAuth URL %q is not https; correct it in api/spec.pkl", address)
		}
	}
	config := &oauth2.Config{
		ClientID: client.ID, ClientSecret: client.Secret, Scopes: p.Scopes,
		Endpoint: oauth2.Endpoint{AuthURL: p.AuthorizationURL, TokenURL: p.TokenURL, AuthStyle: oauth2.AuthStyleInParams},
	}
	switch p.TokenAuthMethod {
	case "ClientSecretBasic":
		if client.Secret != "" {
			config.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
		}
	case "PrivateKeyJwt":
		return nil, errors.New("the connector's tokenAuthMethod, PrivateKeyJwt, is not supported; get a token elsewhere, and connect with --token")
	}
	return config, nil
}

// A session makes requests to a provider. It follows no redirect, which would
// carry secrets elsewhere, and keeps the last body, which may name the tenant.
type session struct {
	transport http.RoundTripper
	body      []byte
}

func (s *session) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Accept", "application/json")
	resp, err := s.transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	s.body, err = io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	if err := errors.Join(err, resp.Body.Close()); err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(s.body))
	return resp, nil
}

func (s *session) client() *http.Client {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: s, CheckRedirect: stay, Timeout: time.Minute}
}

func (s *session) context(ctx context.Context) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, s.client())
}

// tokenError says why a token was refused, without the secrets that a provider may echo.
func tokenError(err error, secrets ...string) error {
	text := err.Error()
	if refusal, ok := errtype.As[*oauth2.RetrieveError](err); ok {
		text = strings.TrimSpace(fmt.Sprintf("the token endpoint answered %d %s %s", refusal.Response.StatusCode, refusal.ErrorCode, refusal.ErrorDescription))
	}
	return fmt.Errorf("%.500s", tangram.Redact(text, secrets...))
}

func connectionOf(token *oauth2.Token, tenant string) Connection {
	c := Connection{Token: token.AccessToken, RefreshToken: token.RefreshToken, Tenant: tenant}
	if !token.Expiry.IsZero() {
		c.ExpiresAt = timestamp(token.Expiry)
	}
	return c
}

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
