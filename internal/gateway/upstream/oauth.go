package upstream

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A tokenCache keeps a connection's OAuth token sealed in the store, where one replica at a time refreshes it.
type tokenCache struct {
	store      *store.Store
	keys       *keyring.File
	connection string

	mu   sync.Mutex
	held storedToken
}

type storedToken struct {
	tangram.Token
	Obtained time.Time
	Settings string `json:"Lineage"` // a hash of those that it came from, so that new ones start over
}

func (k storedToken) usable(rejected string) bool {
	margin := min(30*time.Second, k.Expiry.Sub(k.Obtained)/2)
	return k.Access != "" && k.Access != rejected && (k.Expiry.IsZero() || time.Until(k.Expiry) > margin)
}

// refreshLease outlasts the runtime's limit on a request for a token.
const refreshLease = 75 * time.Second

// A tokenStore is the [tangram.TokenStore] of a client with one set of secrets.
type tokenStore struct {
	cache             *tokenCache
	oauth             tangram.OAuth
	rejected, refresh atomic.Value // strings, which are read while the cache is locked
}

func (s *tokenStore) Reject(access string) { s.rejected.Store(access) }

func (s *tokenStore) Refresh() string {
	refresh, _ := s.refresh.Load().(string)
	return refresh
}

func (s *tokenStore) Token(ctx context.Context, renew func(refresh string) (tangram.Token, error)) (string, error) {
	c, o := s.cache, s.oauth
	settings := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", tokenSettings(o))))
	rejected, _ := s.rejected.Load().(string)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held.Settings != settings {
		c.held = storedToken{Token: o.Token, Settings: settings}
	}
	for done := false; !done && !c.held.usable(rejected); {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		var err error
		done, err = c.refresh(context.WithoutCancel(ctx), rejected, func(refresh string) (tangram.Token, error) {
			s.refresh.Store(refresh)
			return renew(refresh)
		})
		if err != nil {
			return "", err
		}
	}
	s.refresh.Store(c.held.Refresh)
	return c.held.Access, nil
}

// refresh returns false if another replica is refreshing.
func (c *tokenCache) refresh(ctx context.Context, rejected string, renew func(string) (tangram.Token, error)) (bool, error) {
	ring, err := c.keys.Ring()
	if err != nil {
		return false, errTokenStore
	}
	locked, err := c.store.LockOAuthToken(ctx, c.connection, refreshLease)
	if err != nil {
		return false, errTokenStore
	} else if !locked {
		time.Sleep(25 * time.Millisecond)
		return false, c.load(ctx, ring)
	}
	var sealed []byte
	// If this fails the token is still held here, and the lease runs out.
	defer func() { _ = c.store.UnlockOAuthToken(ctx, c.connection, sealed) }()
	if err := c.load(ctx, ring); err != nil || c.held.usable(rejected) {
		return true, err
	}
	renewed, err := renew(c.held.Refresh)
	if err != nil {
		return false, err
	}
	if c.held.Refresh == "" {
		renewed.Refresh = "" // the client's credentials do not run out as a refresh token may
	}
	c.held.Token, c.held.Obtained = renewed, time.Now()
	text, err := json.Marshal(c.held)
	if err == nil {
		sealed = c.keys.Seal(ring, c.connection, text)
	}
	return true, err
}

// errTokenStore is all that a caller learns, since the store's own errors name its address.
var errTokenStore = errors.New("the gateway cannot reach the token that it keeps")

// load takes the stored token if it is newer than the one that is held.
func (c *tokenCache) load(ctx context.Context, ring *keyring.Ring) error {
	sealed, err := c.store.OAuthToken(ctx, c.connection)
	if err != nil {
		return errTokenStore
	}
	var stored storedToken
	text, _ := ring.Unseal(c.connection, sealed) // one that is absent or under a lost key counts as none
	if json.Unmarshal(text, &stored) == nil && stored.Settings == c.held.Settings && stored.Obtained.After(c.held.Obtained) {
		c.held = stored
	}
	return nil
}
