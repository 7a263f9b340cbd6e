package identity

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/time/rate"
)

// maxKeyAge is how long a key that the provider has withdrawn may still be trusted.
const maxKeyAge = 5 * time.Minute

// A keySet follows a provider's keys. go-oidc's own fetches them again for each token
// that it cannot verify, and at no other time. This one bounds both, and outlasts an outage.
type keySet struct {
	url     string
	client  *http.Client
	fetches *rate.Limiter

	mu       sync.Mutex
	document []byte // as it was last fetched
	remote   *oidc.RemoteKeySet
	expires  time.Time // of remote
}

func newKeySet(ctx context.Context, client *http.Client, url string) (*keySet, error) {
	k := &keySet{url: url, client: client, fetches: rate.NewLimiter(1, 5)}
	return k, k.fetch(ctx)
}

// VerifySignature makes k an [oidc.KeySet].
func (k *keySet) VerifySignature(ctx context.Context, token string) ([]byte, error) {
	k.mu.Lock()
	if time.Now().After(k.expires) {
		k.remote = oidc.NewRemoteKeySet(oidc.ClientContext(context.Background(), &http.Client{Transport: k}), k.url)
		k.expires = time.Now().Add(maxKeyAge)
	}
	remote := k.remote
	k.mu.Unlock()
	return remote.VerifySignature(ctx, token)
}

// RoundTrip answers go-oidc's request for the keys, which all who wait for them share.
func (k *keySet) RoundTrip(req *http.Request) (*http.Response, error) {
	if k.fetches.Wait(req.Context()) == nil {
		_ = k.fetch(req.Context()) // the last keys stay in force
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(k.document))}, nil
}

func (k *keySet) fetch(ctx context.Context) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, k.url, nil)
	if err != nil {
		return err
	}
	resp, err := k.client.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	document, err := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	var set struct{ Keys []json.RawMessage }
	if err != nil || resp.StatusCode != http.StatusOK || json.Unmarshal(document, &set) != nil || set.Keys == nil {
		return fmt.Errorf("%.200q answered %d, and no key set", k.url, resp.StatusCode)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.document = document
	return nil
}
