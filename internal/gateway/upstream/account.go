package upstream

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/signin"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// ErrNotConnected says that a subject has no tokens, or none that the API will take or renew.
var ErrNotConnected = errors.New("the subject has no working account")

// A StoreError is a failure of the store, the keys or a secret. Its text is fit for a caller, unlike its cause.
type StoreError struct{ Cause error }

func (StoreError) Error() string { return "the gateway cannot reach the token that it keeps" }

// An Account is one subject's tokens, for the length of one call. No token stays in memory
// between calls, so that every replica sees a removal at once, and no subject can meet another's.
type Account struct {
	u       *Upstream
	store   *store.Store
	sealer  keyring.Sealer
	subject string
	place   string // ties the sealed tokens to the subject, the connection and where they go

	rejected, refresh atomic.Value // strings, which are read while mu is held
	lapsed            atomic.Bool

	mu     sync.Mutex
	record store.Account
	held   storedToken
}

// Account returns a subject's account, which need not exist, or nil if the connection is not per-user.
func (u *Upstream) Account(subject string) *Account {
	if u.PerUser == nil {
		return nil
	}
	place := fmt.Sprintf("account:%x", sha256.Sum256(ir.Marshal([]string{u.Origin, u.PerUser.Destinations, subject})))
	return &Account{u: u, store: u.tokenCache.store, sealer: keyring.Sealer{File: u.tokenCache.keys}, subject: subject, place: place}
}

// Option makes a call of the connection's client use the account.
func (a *Account) Option() tangram.Option {
	return tangram.WithTokenStore(tangram.OAuth{Scheme: oauthScheme(a.u.Graph)}, a)
}

// Connect turns the API's answer to a consent into tokens, and stores them.
func (a *Account) Connect(ctx context.Context, redirect string, answer url.Values, verifier string) error {
	o, err := a.u.oauth()
	if err != nil {
		return StoreError{err}
	}
	token, err := o.Exchange(ctx, redirect, answer, verifier)
	if err != nil {
		return err
	}
	sealed, err := a.sealer.Seal(a.place, ir.Marshal(obtained(token)))
	if err == nil {
		err = a.store.PutAccount(ctx, store.Account{Connection: a.u.Name, Subject: a.subject, Place: a.place, Sealed: sealed})
	}
	if err != nil {
		return StoreError{err}
	}
	return nil
}

func obtained(t signin.Token) storedToken {
	return storedToken{Token: tangram.Token{Access: t.Access, Refresh: t.Refresh, Expiry: t.Expiry}, Obtained: time.Now()}
}

// open returns no token for a record that is under a lost key, or was made for other destinations.
func (a *Account) open(record store.Account) (held storedToken, err error) {
	text, err := a.sealer.Unseal(a.place, record.Sealed)
	if errors.Is(err, keyring.ErrSealed) {
		return held, nil
	} else if err != nil {
		return held, err
	}
	return held, json.Unmarshal(text, &held)
}

// Works reports whether a record of the account has a token that is current, or can be refreshed.
func (a *Account) Works(record store.Account) bool {
	held, _ := a.open(record)
	return held.Refresh != "" || held.usable("")
}

// Disconnect forgets the account, and then asks the API to revoke its tokens. It fails with [store.ErrNotFound] if there is none.
func (a *Account) Disconnect(ctx context.Context) (notRevoked, err error) {
	record, err := a.store.RemoveAccount(ctx, a.u.Name, a.subject)
	if err != nil {
		return nil, err
	}
	held, _ := a.open(record)
	if held.Access == "" {
		return errors.New("the gateway no longer had them"), nil
	}
	o, notRevoked := a.u.oauth()
	if notRevoked == nil {
		notRevoked = o.Revoke(ctx, signin.Token{Access: held.Access, Refresh: held.Refresh})
	}
	return notRevoked, nil
}

// Ready gets a current token, or fails with [ErrNotConnected], a [StoreError] or why a refresh failed.
func (a *Account) Ready(ctx context.Context) error {
	_, err := a.Token(ctx, nil)
	return err
}

// Lapsed reports whether the call has found that the subject must connect again.
func (a *Account) Lapsed() bool { return a != nil && a.lapsed.Load() }

// Reconnected reports whether the subject has connected since the call looked.
func (a *Account) Reconnected(ctx context.Context) (bool, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	record, err := a.store.Account(ctx, a.u.Name, a.subject)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil && !record.ConnectedAt.Equal(a.record.ConnectedAt), err
}

// Reject is part of [tangram.TokenStore].
func (a *Account) Reject(access string) { a.rejected.Store(access) }

// Refresh is part of [tangram.TokenStore].
func (a *Account) Refresh() string {
	refresh, _ := a.refresh.Load().(string)
	return refresh
}

// Token is part of [tangram.TokenStore]. It renews as it exchanged the code, and not through the runtime.
func (a *Account) Token(ctx context.Context, _ func(string) (tangram.Token, error)) (_ string, err error) {
	rejected, _ := a.rejected.Load().(string)
	a.mu.Lock()
	defer a.mu.Unlock()
	for done := a.held.usable(rejected); !done && err == nil; {
		done, err = a.advance(ctx, rejected)
	}
	a.refresh.Store(a.held.Refresh)
	a.lapsed.Store(errors.Is(err, ErrNotConnected))
	return a.held.Access, err
}

// advance reads the stored tokens, and refreshes them if they are due. It returns false if another call is doing that.
func (a *Account) advance(ctx context.Context, rejected string) (done bool, err error) {
	a.record, err = a.store.Account(ctx, a.u.Name, a.subject)
	if errors.Is(err, store.ErrNotFound) {
		return false, ErrNotConnected
	} else if err == nil {
		a.held, err = a.open(a.record)
	}
	switch {
	case err != nil:
		return false, StoreError{err}
	case a.held.usable(rejected):
		return true, nil
	case a.held.Refresh == "":
		return false, ErrNotConnected
	case time.Now().Before(a.record.LockedUntil):
		time.Sleep(25 * time.Millisecond)
		return false, nil
	}
	o, err := a.u.oauth()
	if err != nil {
		return false, StoreError{err}
	}
	if locked, err := a.store.LockAccount(ctx, a.record, refreshLease); err != nil {
		return false, StoreError{err}
	} else if !locked {
		return false, nil
	}
	return true, a.renew(context.WithoutCancel(ctx), o, rejected) // the answer may hold the only refresh token
}

// renew spends the refresh token, whose lock it holds and releases.
func (a *Account) renew(ctx context.Context, o signin.OAuth, rejected string) error {
	token, err := o.Refresh(ctx, a.held.Refresh)
	switch {
	case err == nil:
		a.held = obtained(token)
		sealed, err := a.sealer.Seal(a.place, ir.Marshal(a.held))
		if err != nil {
			return StoreError{err}
		}
		a.record.Sealed = sealed
	case errors.Is(err, signin.ErrRefused):
		a.record.Sealed, err = nil, ErrNotConnected
	case errors.Is(err, signin.ErrDenied): // a provider with its own word for that, or for something that the operator can mend
		err = ErrNotConnected
	case a.held.Access != rejected && time.Now().Before(a.held.Expiry):
		err = nil // it still works, and the next call tries again
	}
	if failed := a.store.UnlockAccount(ctx, a.record); failed != nil {
		return StoreError{failed}
	}
	return err
}
