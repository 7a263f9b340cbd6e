package upstream

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/relay"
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
	Lineage  string // a hash of the settings that it descends from, so that new ones start afresh
}

func (k storedToken) usable(rejected string) bool {
	margin := min(30*time.Second, k.Expiry.Sub(k.Obtained)/2)
	return k.Access != "" && k.Access != rejected && (k.Expiry.IsZero() || time.Until(k.Expiry) > margin)
}

// refreshLease outlasts the runtime's limit on a request for a token.
const refreshLease = 75 * time.Second

func (v *tokenCache) keeper(o tangram.OAuth) relay.TokenKeeper {
	lineage := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", append([]string{o.ClientID, o.Token.Refresh, o.TokenURL}, o.Scopes...))))
	return func(ctx context.Context, rejected string, renew func(string) (tangram.Token, error)) (tangram.Token, error) {
		v.mu.Lock()
		defer v.mu.Unlock()
		if v.held.Lineage != lineage {
			v.held = storedToken{Token: o.Token, Lineage: lineage}
		}
		for !v.held.usable(rejected) {
			if err := ctx.Err(); err != nil {
				return tangram.Token{}, err
			}
			if refreshed, err := v.refresh(context.WithoutCancel(ctx), rejected, renew); err != nil || refreshed {
				return v.held.Token, err
			}
		}
		return v.held.Token, nil
	}
}

// refresh returns false if another replica is refreshing.
func (v *tokenCache) refresh(ctx context.Context, rejected string, renew func(string) (tangram.Token, error)) (bool, error) {
	ring, err := v.keys.Ring()
	if err != nil {
		return false, errTokenStore
	}
	locked, err := v.store.LockOAuthToken(ctx, v.connection, refreshLease)
	if err != nil {
		return false, errTokenStore
	} else if !locked {
		time.Sleep(25 * time.Millisecond)
		return false, v.load(ctx, ring)
	}
	var sealed []byte
	// If this fails the token is still held here, and the lease runs out.
	defer func() { _ = v.store.UnlockOAuthToken(ctx, v.connection, sealed) }()
	if err := v.load(ctx, ring); err != nil || v.held.usable(rejected) {
		return true, err
	}
	renewed, err := renew(v.held.Refresh)
	if err != nil {
		return false, err
	}
	if v.held.Refresh == "" {
		renewed.Refresh = "" // the client's credentials do not run out as a refresh token may
	}
	v.held.Token, v.held.Obtained = renewed, time.Now()
	text, err := json.Marshal(v.held)
	if err == nil {
		sealed = v.keys.Seal(ring, v.connection, text)
	}
	return true, err
}

// errTokenStore is all that a caller learns, since the store's own errors name its address.
var errTokenStore = errors.New("the gateway cannot reach the token that it keeps")

// load takes the stored token if it is newer than the one that is held.
func (v *tokenCache) load(ctx context.Context, ring *keyring.Ring) error {
	sealed, err := v.store.OAuthToken(ctx, v.connection)
	if err != nil {
		return errTokenStore
	}
	var stored storedToken
	text, _ := ring.Unseal(v.connection, sealed) // one that is absent or under a lost key counts as none
	if json.Unmarshal(text, &stored) == nil && stored.Lineage == v.held.Lineage && stored.Obtained.After(v.held.Obtained) {
		v.held = stored
	}
	return nil
}
