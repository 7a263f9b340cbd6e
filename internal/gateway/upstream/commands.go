package upstream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/secretref"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A connection's commands are also stored sealed, so that to run a program on the
// gateway's machine takes its key file, and not only the right to write its store.

// Commands returns, sorted, the references of a connection that run a program.
func Commands(c *store.Connection) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Values(c.Secrets)), func(reference string) bool { return !secretref.IsCommand(reference) })
}

func commandsText(c *store.Connection) string { return fmt.Sprintf("commands %q", Commands(c)) }

// SealCommands lets the gateway run the commands of a connection that is about to be added. It asks for the keys only if there are any.
func SealCommands(c *store.Connection, keys func() (*keyring.File, error)) error {
	if len(Commands(c)) == 0 {
		return nil
	}
	for key, reference := range c.Secrets {
		if normal, err := secretref.Normalize(reference); err == nil { // Add says what is wrong
			c.Secrets[key] = normal
		}
	}
	file, err := keys()
	if err != nil {
		return err
	}
	ring, err := file.Ring()
	if err == nil {
		c.SealedCommands = ring.Seal(store.CommandsPlace(c.Name), []byte(commandsText(c)))
	}
	return err
}

var errUnsealed = errors.New("its command was not added with this gateway's keys, so it is not run; " + addAgain + "the gateway's --keys")

func checkCommands(ctx context.Context, s *store.Store, keys *keyring.File, c *store.Connection) error {
	sealed, err := s.SealedCommands(ctx, c.Name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return errors.New("the store cannot be reached to check its command")
	}
	ring, err := keys.Ring()
	if err != nil {
		return err
	}
	if text, err := ring.Unseal(store.CommandsPlace(c.Name), sealed); err != nil || string(text) != commandsText(c) {
		return errUnsealed
	}
	return nil
}

// A secretReader reads the secrets of one connection by their keys. It is a [tangram.SecretStore].
type secretReader struct{ u *Upstream }

func (r secretReader) Has(key string) bool { return r.u.Secrets[key] != "" }

func (r secretReader) Forget(key string) { secretref.Forget(r.u.Secrets[key]) }

func (r secretReader) Read(ctx context.Context, key string) (string, error) {
	secret, err := r.u.Secret(ctx, key)
	if err != nil { // which a caller would see
		return "", errors.New("the gateway cannot read a secret; its operator can see why with `connection check`")
	}
	return secret, nil
}

// Secret returns the connection's secret with that key, as it is now.
func (u *Upstream) Secret(ctx context.Context, key string) (secret string, err error) {
	if secretref.IsCommand(u.Secrets[key]) && !u.commandsChecked.Load() {
		err = checkCommands(ctx, u.tokenCache.store, u.tokenCache.keys, &u.Connection)
		u.commandsChecked.Store(err == nil)
	}
	if err == nil {
		secret, err = secretref.Resolve(ctx, u.Secrets[key])
	}
	if err != nil {
		return "", fmt.Errorf("the secret %s: %w", key, err)
	}
	return secret, nil
}

// credential gives a scheme its secret. A command's is read again, and the call repeated, after a 401.
func (u *Upstream) credential(scheme, key, value string) tangram.Option {
	switch {
	case secretref.IsCommand(u.Secrets[key]):
		return tangram.WithStoredCredential(scheme, secretReader{u}, key)
	case scheme == "":
		return tangram.WithToken(value)
	}
	return tangram.WithCredential(scheme, value)
}

// forgetRefused drops what the commands have printed once a server refuses it, so that the next call reads it afresh.
func (u *Upstream) forgetRefused(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	resp, err := next(req)
	info, _ := tangram.RequestInfoOf(req.Context())
	if err == nil && (resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusBadRequest && info.Purpose == tangram.PurposeToken) {
		for _, reference := range Commands(&u.Connection) {
			secretref.Forget(reference)
		}
	}
	return resp, err
}
