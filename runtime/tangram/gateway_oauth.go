package tangram

import (
	"context"
	"sync"
)

// A TokenKeeper returns a token that is fresh and is not the rejected one: one that it has
// kept, or else what renew gets with the latest refresh token, or with none.
type TokenKeeper func(ctx context.Context, rejected string, renew func(refresh string) (Token, error)) (Token, error)

// WithTokenKeeper is [WithOAuth] for processes that share one token, as a gateway's replicas do.
func WithTokenKeeper(o OAuth, keep TokenKeeper) Option {
	from := &keptSource{oauth: o, keep: keep}
	return func(c *config) { c.secrets.setSource(o.Scheme, from) }
}

type keptSource struct {
	oauth OAuth
	keep  TokenKeeper

	mu                sync.Mutex
	rejected, refresh string
}

func (s *keptSource) get(ctx context.Context, x *exchange, c credential) (string, error) {
	s.mu.Lock()
	rejected := s.rejected
	s.mu.Unlock()
	token, err := s.keep(ctx, rejected, func(refresh string) (renewed Token, err error) {
		s.noteRefresh(refresh)
		once := s.oauth
		once.Token = Token{Refresh: refresh}
		once.OnToken = func(_ context.Context, t Token) error { renewed = t; return nil }
		_, err = newTokenSource(once).get(context.WithoutCancel(ctx), x, c) // the answer may hold the only refresh token
		return renewed, err
	})
	if err == nil {
		s.noteRefresh(token.Refresh)
	}
	return token.Access, err
}

func (s *keptSource) noteRefresh(refresh string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh = refresh
}

func (s *keptSource) forget(secret string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rejected = secret
	return true
}

func (s *keptSource) secrets() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append(newTokenSource(s.oauth).secrets(), s.refresh)
}
