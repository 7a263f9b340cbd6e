package mcp

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/tangram-gen/tangram-gen/internal/signin/identity"
)

// signedIn serves next to the callers that the identity provider vouches for, and its metadata to anyone.
func (g Guard) signedIn(next http.Handler) http.Handler {
	mux := http.NewServeMux()
	g.Callers.Publish(mux)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			w.Header().Set("WWW-Authenticate", g.Callers.Challenge(r.URL.Path, nil))
			http.Error(w, "sign in, and send the access token as Authorization: Bearer TOKEN", http.StatusUnauthorized)
			return
		}
		switch who, err := g.Callers.Verify(r.Context(), strings.TrimSpace(token)); {
		case err != nil:
			w.Header().Set("WWW-Authenticate", g.Callers.Challenge(r.URL.Path, err))
			http.Error(w, err.Error(), statusOf(err))
		case len(g.Subjects) > 0 && !slices.Contains(g.Subjects, who.Subject):
			http.Error(w, who.Subject+" may not call this server; its operator can allow that with --allow-subject", http.StatusForbidden)
		default:
			// The SDK hands this to each request of a session, and ties the session to its UserID.
			identify := func(context.Context, string, *http.Request) (*auth.TokenInfo, error) {
				return &auth.TokenInfo{UserID: who.Subject, Expiration: who.Expires}, nil
			}
			auth.RequireBearerToken(identify, nil)(next).ServeHTTP(w, r)
		}
	})
	return mux
}

func statusOf(refusal error) int {
	if errors.Is(refusal, identity.ErrScope) {
		return http.StatusForbidden
	}
	return http.StatusUnauthorized
}
