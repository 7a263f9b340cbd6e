// Package relay is the gateway's side of the runtime. It makes calls for others, hides
// their links to next pages, and shares OAuth tokens among the gateway's replicas.
package relay

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// CursorHeader holds the sealed link to the next page.
const CursorHeader = "Tangram-Cursor"

// A Relay is one call that the gateway takes through the runtime a stage at a time.
type Relay struct{ *tangram.HostCall }

// New begins a call of the binding with the given key.
func New(c *tangram.Client, key string, input json.RawMessage, opts ...tangram.Option) (Relay, error) {
	call, err := tangram.NewHostCall(c, key, input, opts...)
	return Relay{call}, err
}

// Send makes the validated call, or fetches link if that is not empty. The response holds no
// credential, and has what seal makes of its link to the next page in Link and in [CursorHeader].
func (r Relay) Send(ctx context.Context, link string, seal func(link string) string) (*tangram.Response, error) {
	return r.HostCall.Send(ctx, link, func(resp *tangram.Response) error {
		sealed, cursor, err := r.ReplaceNextLink(resp, seal)
		resp.Header.Del(CursorHeader)
		if cursor != "" { // the API's own header may not be one that the gateway passes on
			resp.Header.Set("X-Next-Cursor", cursor)
		}
		if sealed != "" {
			resp.Header.Set(CursorHeader, sealed)
			resp.Header.Set("Link", "<"+sealed+`>; rel="next"`)
		}
		return err
	})
}

// A TokenKeeper returns a token that is fresh and is not the rejected one: one that it has
// kept, or else what renew gets with the latest refresh token, or with none.
type TokenKeeper func(ctx context.Context, rejected string, renew func(refresh string) (tangram.Token, error)) (tangram.Token, error)

// WithTokenKeeper is [tangram.WithOAuth] for processes that share one token.
func WithTokenKeeper(o tangram.OAuth, keep TokenKeeper) tangram.Option {
	return tangram.WithTokenStore(o, &tokenStore{keep: keep})
}

type tokenStore struct {
	keep TokenKeeper

	mu                sync.Mutex
	rejected, refresh string
}

func (s *tokenStore) Token(ctx context.Context, renew func(refresh string) (tangram.Token, error)) (string, error) {
	token, err := s.keep(ctx, s.get(&s.rejected), func(refresh string) (tangram.Token, error) {
		s.set(&s.refresh, refresh)
		return renew(refresh)
	})
	if err == nil {
		s.set(&s.refresh, token.Refresh)
	}
	return token.Access, err
}

func (s *tokenStore) Reject(access string) { s.set(&s.rejected, access) }

func (s *tokenStore) Refresh() string { return s.get(&s.refresh) }

func (s *tokenStore) get(field *string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return *field
}

func (s *tokenStore) set(field *string, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*field = value
}
