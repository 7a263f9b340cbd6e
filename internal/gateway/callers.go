package gateway

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/golang-jwt/jwt/v5"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/signin/identity"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// claimsOf checks a request's token, which is the gateway's own or its identity provider's.
func (g *Gateway) claimsOf(r *http.Request, ring *keyring.Ring) (*keyring.Claims, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil, g.challenge(r, nil, agent.Errorf(tangram.CodeUnauthenticated, "send a token as Authorization: Bearer TOKEN"))
	}
	token = strings.TrimSpace(token)
	claims, err := ring.Verify(token)
	switch {
	case err == nil:
		return claims, nil
	case g.opts.Callers == nil || errors.Is(err, keyring.ErrExpired):
		return nil, g.challenge(r, err, agent.Errorf(tangram.CodeUnauthenticated, "%v; ask the gateway's operator for a new one", err))
	}
	who, err := g.opts.Callers.Verify(r.Context(), token)
	if errors.Is(err, identity.ErrScope) {
		return nil, g.challenge(r, err, agent.Errorf(tangram.CodePolicyDenied, "%v; sign in again and ask for it", err))
	} else if err != nil {
		return nil, g.challenge(r, err, agent.Errorf(tangram.CodeUnauthenticated, "%v; sign in again", err))
	}
	return g.presentClaims(r.Context(), who)
}

// presentClaims returns what a token that the gateway issued at this moment would say.
func (g *Gateway) presentClaims(ctx context.Context, who identity.Identity) (*keyring.Claims, error) {
	s, err := g.current(ctx)
	if err != nil {
		return nil, err
	}
	cached, known := s.bySubject.Load(who.Subject)
	grants, _ := cached.([]store.Grant)
	if !known {
		if grants, err = g.store.Grants(ctx, who.Subject, false); err != nil {
			return nil, unavailable(err)
		}
		for i, grant := range grants { // the rest is large, and kept elsewhere
			grants[i].Terms = store.Terms{Safeguards: grant.Safeguards}
		}
		s.bySubject.Store(who.Subject, grants)
	}
	claims := &keyring.Claims{Grants: map[string]string{}}
	for _, grant := range grants {
		if c := s.connections[grant.Connection]; c != nil && !grant.Expired() {
			claims.Grants[grant.ID] = c.GraphDigest
		}
	}
	claims.Subject, claims.ExpiresAt = who.Subject, jwt.NewNumericDate(who.Expires)
	if len(claims.Grants) == 0 { // not a 401, after which a host would sign in again and again
		return nil, agent.Errorf(tangram.CodePolicyDenied, "%s has signed in, but has no grant; the gateway's operator gives one with `tangram-gateway grant add`", who.Subject)
	}
	return claims, nil
}

// A challenged error has a WWW-Authenticate header that says where to sign in.
type challenged struct {
	error
	header string
}

func (c challenged) Unwrap() error { return c.error }

func (g *Gateway) challenge(r *http.Request, refusal, answer error) error {
	if g.opts.Callers == nil {
		return answer
	}
	return challenged{answer, g.opts.Callers.Challenge(r.URL.Path, refusal)}
}
