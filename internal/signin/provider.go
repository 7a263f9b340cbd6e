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

	"github.com/tangram-gen/tangram-gen/ir"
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
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		text = strings.TrimSpace(fmt.Sprintf("the token endpoint answered %d %s %s", refusal.Response.StatusCode, refusal.ErrorCode, refusal.ErrorDescription))
	}
	for _, secret := range secrets {
		if secret != "" {
			text = strings.NewReplacer(secret, "[redacted]", url.QueryEscape(secret), "[redacted]").Replace(text)
		}
	}
	return fmt.Errorf("%.500s", text)
}

func connectionOf(token *oauth2.Token, tenant string) Connection {
	c := Connection{Token: token.AccessToken, RefreshToken: token.RefreshToken, Tenant: tenant}
	if !token.Expiry.IsZero() {
		c.ExpiresAt = timestamp(token.Expiry)
	}
	return c
}
