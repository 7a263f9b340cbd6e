package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"

	"golang.org/x/oauth2"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Provider is how a source's OAuth service is reached. Its OAuth is a connector's, or nil.
type Provider struct {
	*ir.OAuth
	transport http.RoundTripper
	setting   func(name string) setting // for the tenant's JSON path
}

// NewProvider returns the provider of a source. It takes a connector's settings from the environment.
func NewProvider(g *ir.Graph, transport http.RoundTripper) Provider {
	if g.Connector == nil {
		return Provider{transport: transport}
	}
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

// oauth returns what a connector declares, for a client.
func (p Provider) oauth(client Client) (*OAuth, error) {
	urls := []string{p.AuthorizationURL, p.TokenURL}
	if p.Tenant != nil && p.Tenant.Kind == "UserInfo" {
		urls = append(urls, p.Tenant.URL)
	}
	for _, address := range urls {
		if u, err := url.Parse(address); err != nil || u.Scheme != "https" || u.Host == "" {
			return nil, fmt.Errorf("the connector's OAuth URL %q is not https; correct it in api/spec.pkl", address)
		}
	}
	if p.TokenAuthMethod == "PrivateKeyJwt" {
		return nil, errors.New("the connector's tokenAuthMethod, PrivateKeyJwt, is not supported; get a token elsewhere, and connect with --token")
	}
	if err := CheckConsentParams(p.AuthorizeParams); err != nil {
		return nil, fmt.Errorf("additionalAuthorizeParams %w; remove it from api/spec.pkl", err)
	}
	return &OAuth{
		Endpoints: Endpoints{AuthorizationURL: p.AuthorizationURL, TokenURL: p.TokenURL}, Client: client, Scopes: p.Scopes,
		SecretInBody: p.TokenAuthMethod != "ClientSecretBasic", ConsentParams: p.AuthorizeParams, Transport: p.transport,
	}, nil
}

// An Authorization is one run of a connector's authorization code flow.
type Authorization struct {
	Browser
	Client        Client
	RevocationURL string     // which a connector cannot declare
	Connection    Connection // what to store beside the token; its Tenant replaces the provider's
}

// Authorize runs a connector's flow, and stores the connection and the client.
func (s *Store) Authorize(ctx context.Context, p Provider, a Authorization) (Connection, error) {
	c := a.Connection
	o, err := p.oauth(a.Client)
	if err != nil {
		return c, err
	}
	findTenant, err := p.tenantFinder(c.Tenant)
	if err != nil {
		return c, err
	}
	var verifier string
	if p.PKCE {
		verifier = oauth2.GenerateVerifier()
	}
	token, answer, err := o.authorize(ctx, a.Browser, verifier)
	if err != nil {
		return c, err
	}
	c.Tenant, err = findTenant(ctx, flowResult{answer, token})
	if err != nil {
		return c, fmt.Errorf("the tenant was not found: %w; connect again with --tenant", err)
	}
	o.RevocationURL = a.RevocationURL
	c.Flow, c.OAuth = ir.FlowCode, o
	c.Accept(token)
	return c, s.locked(ctx, func() error { return errors.Join(s.writeClient(a.Client), s.write(&c)) })
}

// Client fills what given lacks from a connector's stored client, unless given
// is another one, or the stored one is for another token URL.
func (s *Store) Client(given Client) (Client, error) {
	var stored storedClient
	err := readFile(s.clientPath(), &stored)
	if stored.Origin != "" && stored.Origin != s.tokenOrigin {
		stored = storedClient{}
	}
	if given.ID == "" || given.ID == stored.ID {
		given = Client{stored.ID, cmp.Or(given.Secret, stored.Secret)}
	}
	if given.ID == "" {
		return given, cmp.Or(err, errors.New("no OAuth client is stored for this vendor; register one with it, and give it with --client-id"))
	}
	return given, nil
}

type storedClient struct {
	Client
	Origin string `json:"origin,omitempty"` // of the token URL that the secret may go to
}

func (s *Store) clientPath() string { return s.file("oauth_clients") }

func (s *Store) writeClient(c Client) error {
	return writeFile(s.clientPath(), storedClient{c, s.tokenOrigin})
}

// bind records a connector's origins and provider in a file that lacks them, as those of Tangram's SDK do.
func (s *Store) bind(ctx context.Context, p Provider) error {
	return s.locked(ctx, func() error {
		c, err := s.Load()
		if err != nil || !p.mustBind(c) {
			return err
		}
		if client, err := s.Client(Client{}); err == nil && p.OAuth != nil {
			_ = s.writeClient(client) // the token matters more
			if c.RefreshToken != "" {
				c.OAuth, _ = p.oauth(client) // a refresh reports a fault
			}
		}
		c.Origins = cmp.Or(c.Origins, s.joinedOrigins())
		return writeFile(s.Path(), c)
	})
}

func (p Provider) mustBind(c Connection) bool {
	return c.Origins == "" || p.OAuth != nil && c.OAuth == nil && c.RefreshToken != ""
}
