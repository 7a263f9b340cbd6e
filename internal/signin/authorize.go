package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"golang.org/x/oauth2"
)

// An Authorization is one run of the authorization code flow.
type Authorization struct {
	Client  Client
	Tenant  string           // replaces the one that the provider gives
	Port    int              // of the callback; 0 for any that is free
	Timeout time.Duration    // for the user's consent
	Visit   func(url string) // shows the user where to consent, and does not wait
}

const callbackPath = "/oauth/callback"

// Authorize runs the flow, and stores the connection with the client that can
// refresh it. It also returns the scope that the provider says it granted.
func (s *Store) Authorize(ctx context.Context, p Provider, a Authorization) (c Connection, scope string, err error) {
	config, err := p.config(a.Client)
	if err != nil {
		return c, "", err
	}
	findTenant, err := p.tenantFinder(a.Tenant)
	if err != nil {
		return c, "", err
	}
	var challenge, proof []oauth2.AuthCodeOption
	if p.PKCE {
		verifier := oauth2.GenerateVerifier()
		challenge, proof = append(challenge, oauth2.S256ChallengeOption(verifier)), append(proof, oauth2.VerifierOption(verifier))
	}
	answer, err := p.askConsent(ctx, config, a, challenge)
	if err != nil {
		return c, "", err
	}
	requests := &session{transport: p.transport}
	token, err := config.Exchange(requests.context(ctx), answer.Get("code"), proof...)
	if err != nil {
		return c, "", tokenError(err, a.Client.Secret, answer.Get("code"))
	}
	tenant, err := findTenant(ctx, flowResult{answer, token, requests})
	if err != nil {
		return c, "", fmt.Errorf("the tenant was not found: %w; connect again with --tenant", err)
	}
	c = connectionOf(token, tenant)
	scope, _ = token.Extra("scope").(string)
	return c, scope, s.locked(ctx, func() error { return errors.Join(s.writeClient(a.Client), s.write(c)) })
}

// askConsent returns the query of the provider's callback, and gives config the callback's URL.
func (p Provider) askConsent(ctx context.Context, config *oauth2.Config, a Authorization, opts []oauth2.AuthCodeOption) (url.Values, error) {
	own := []string{"response_type", "client_id", "redirect_uri", "state", "scope", "code_challenge", "code_challenge_method"}
	for _, param := range p.AuthorizeParams {
		if slices.Contains(own, param[0]) {
			return nil, fmt.Errorf("additionalAuthorizeParams cannot set %s; remove it from api/spec.pkl", param[0])
		}
		opts = append(opts, oauth2.SetAuthURLParam(param[0], param[1]))
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(a.Port))
	if err != nil {
		return nil, fmt.Errorf("the callback cannot listen: %w; choose another --callback-port", err)
	}
	receiver := callback{state: rand.Text(), answers: make(chan url.Values, 1)}
	server := &http.Server{Handler: receiver, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // a failure ends as a time-out
	defer stop(ctx, server)

	config.RedirectURL = "http://" + listener.Addr().String() + callbackPath
	a.Visit(config.AuthCodeURL(receiver.state, opts...))
	select {
	case answer := <-receiver.answers:
		if answer.Has("error") || answer.Get("code") == "" {
			return nil, fmt.Errorf("the vendor refused: %.100s %.400s", cmp.Or(answer.Get("error"), "it sent no code"), answer.Get("error_description"))
		}
		return answer, nil
	case <-time.After(a.Timeout):
		return nil, fmt.Errorf("no answer came in %v; check that the client may redirect to %s, or raise --oauth-timeout", a.Timeout, config.RedirectURL)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// stop lets the last page reach the browser, but does not wait for the connections that it keeps ready.
func stop(ctx context.Context, server *http.Server) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		_ = server.Close()
	}
}

type callback struct {
	state   string
	answers chan url.Values
}

// ServeHTTP turns away a request without the state and waits on, since any web page can send one.
func (c callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if r.URL.Path != callbackPath || subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(c.state)) != 1 {
		http.Error(w, "This is not the answer that tangram-gen is waiting for.", http.StatusBadRequest)
		return
	}
	select {
	case c.answers <- query:
	default: // a reload
	}
	_, _ = io.WriteString(w, "You can close this tab and return to the terminal.\n")
}
