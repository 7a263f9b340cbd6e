package notify

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
)

// Period is how often the store is asked for something to send. Another process may have put it there.
const Period = 250 * time.Millisecond

// Approvals tells one endpoint of each waiting approval, at least once. Processes that have the same URL share the work.
type Approvals struct {
	Store      *store.Store
	Keys       *keyring.File
	Endpoint          // without a Secret, [OwnSecret] signs
	ConsoleURL string // if "", that of the console which started last
	Log        *slog.Logger
}

// OwnSecret returns the secret that the gateway has made for notifications. With renew, it makes another.
func OwnSecret(ctx context.Context, s *store.Store, keys *keyring.File, renew bool) (string, error) {
	ring, err := keys.Ring()
	if err != nil {
		return "", err
	}
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	sealed, err := s.NoticeSecret(ctx, ring.Seal(store.NoticeSecretPlace, key), renew)
	if err != nil {
		return "", err
	}
	if key, err = ring.Unseal(store.NoticeSecretPlace, sealed); err != nil {
		return "", errors.New("the secret for notifications was sealed with other keys; name those with --keys, or run `key notify --renew`")
	}
	return "whsec_" + base64.StdEncoding.EncodeToString(key), nil
}

func (n *Approvals) open(ctx context.Context) (*Target, error) {
	if n.Secret != "" {
		return n.Open(ctx)
	}
	secret, err := OwnSecret(ctx, n.Store, n.Keys, false)
	if err != nil {
		return nil, err
	}
	return n.openWith(ctx, secret)
}

// Start fails if the URL or the secret cannot be read. Otherwise it notifies until stop is called.
func (n *Approvals) Start(ctx context.Context) (stop func(), err error) {
	target, err := n.open(ctx)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(target.url.String())))
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for failing := false; ctx.Err() == nil; {
			err := n.tellAll(ctx, name)
			if err != nil && !failing && ctx.Err() == nil {
				n.Log.Error("the store cannot be reached", "during", "notifying", "cause", err.Error())
			}
			failing = err != nil
			select {
			case <-time.After(Period):
			case <-ctx.Done():
			}
		}
	}()
	return func() {
		cancel()
		<-stopped
	}, nil
}

// tellAll returns only the store's errors. Each approval has its own retries, so none holds up the rest.
func (n *Approvals) tellAll(ctx context.Context, name string) error {
	due, err := n.Store.DueNotices(ctx, name)
	for i := 0; i < len(due) && err == nil && ctx.Err() == nil; i++ {
		var attempt int
		if attempt, err = n.Store.HoldNotice(ctx, name, due[i], timeout+2*time.Second); attempt == 0 || err != nil {
			continue
		}
		switch failure := n.tell(ctx, due[i]); {
		case failure == nil:
			err = n.Store.EndNotice(ctx, name, due[i])
		case ctx.Err() != nil:
			err = n.Store.PutOffNotice(ctx, name, due[i], 0)
		default:
			wait := Backoff(attempt, failure)
			n.Log.Warn("a notification failed", "approval", due[i], "attempt", attempt, "cause", failure.Error(), "retry_in", wait.Round(time.Millisecond).String())
			err = n.Store.PutOffNotice(ctx, name, due[i], wait)
		}
	}
	return err
}

func (n *Approvals) tell(ctx context.Context, id string) error {
	a, err := n.Store.Approval(ctx, id)
	if err != nil || a.State != store.Pending {
		return err
	}
	console := n.ConsoleURL
	if console == "" {
		if console, err = n.Store.ConsoleURL(ctx); err != nil {
			return err
		}
	}
	target, err := n.open(ctx)
	if err != nil {
		return err
	}
	return target.Post(ctx, "msg_"+a.ID, messageOf(a, console))
}
