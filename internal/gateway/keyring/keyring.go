// Package keyring holds the gateway's keys, which sign tokens and seal what is
// stored. They live in a file of their own, so a copy of the store opens nothing.
package keyring

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/tangram-gen/tangram-gen/internal/atomicfile"
)

const (
	idLength     = 8
	secretLength = 32
)

// A Key is one generation of the ring.
type Key struct {
	ID        string    `json:"id"`
	CreatedAt time.Time `json:"createdAt"`
}

type key struct {
	Key
	Secret []byte `json:"secret"`

	signing, nonces []byte
	sealing         cipher.AEAD
}

func newKey() *key {
	k := &key{Key: Key{strings.ToLower(rand.Text()[:idLength]), time.Now().UTC().Truncate(time.Second)}, Secret: make([]byte, secretLength)}
	_, _ = rand.Read(k.Secret) // never fails
	return k
}

// derive gives each use a key of its own. Nothing here can fail at these lengths.
func (k *key) derive() {
	of := func(use string) []byte {
		derived, _ := hkdf.Key(sha256.New, k.Secret, nil, "tangram-gateway "+use, secretLength)
		return derived
	}
	block, _ := aes.NewCipher(of("sealing"))
	k.signing, k.nonces = of("signing"), of("nonces")
	k.sealing, _ = cipher.NewGCM(block)
}

// A Ring is the keys at one moment. The newest signs and seals, and all verify and open.
type Ring struct {
	keys []*key // the newest first
	read fs.FileInfo

	verified      sync.Map // token to *Claims
	verifiedCount atomic.Int64
}

// Keys lists the ring, the newest first.
func (r *Ring) Keys() (keys []Key) {
	for _, k := range r.keys {
		keys = append(keys, k.Key)
	}
	return keys
}

func (r *Ring) find(id string) *key {
	if i := slices.IndexFunc(r.keys, func(k *key) bool { return k.ID == id }); i >= 0 {
		return r.keys[i]
	}
	return nil
}

// A File is where a ring is kept. It is safe for concurrent use.
type File struct {
	path string
	ring atomic.Pointer[Ring]
}

// Create makes a key file with one new key. It fails with [fs.ErrExist] if there is a file.
func Create(path string) error {
	return (&File{path: path}).write([]*key{newKey()}, atomicfile.Create)
}

// Open reads a key file. It fails with [fs.ErrNotExist] if there is none.
func Open(path string) (*File, error) {
	f := &File{path: path}
	_, err := f.Ring()
	return f, err
}

// Path returns where the file is.
func (f *File) Path() string { return f.path }

// Ring returns the keys that the file holds now.
func (f *File) Ring() (*Ring, error) {
	info, err := os.Stat(f.path)
	if err != nil {
		return nil, err
	}
	if r := f.ring.Load(); r != nil && os.SameFile(r.read, info) && r.read.ModTime().Equal(info.ModTime()) && r.read.Size() == info.Size() {
		return r, nil
	}
	if info.Mode().Perm()&0o007 != 0 && runtime.GOOS != "windows" {
		return nil, fmt.Errorf("%s is open to every user, who could sign tokens with it; close it with chmod 600", f.path)
	}
	data, err := os.ReadFile(f.path)
	if err != nil {
		return nil, err
	}
	var stored struct{ Keys []*key }
	damaged := func(k *key) bool { return k == nil || len(k.ID) != idLength || len(k.Secret) != secretLength }
	if json.Unmarshal(data, &stored) != nil || len(stored.Keys) == 0 || slices.ContainsFunc(stored.Keys, damaged) {
		return nil, fmt.Errorf("%s is not a key file of tangram-gateway; restore it, or name another", f.path)
	}
	r := &Ring{keys: stored.Keys, read: info}
	for _, k := range r.keys {
		k.derive()
	}
	f.ring.Store(r)
	return r, nil
}

// Rotate adds a key, which signs and seals from now on.
func (f *File) Rotate(ctx context.Context) (Key, error) {
	k := newKey()
	return k.Key, f.change(ctx, func(r *Ring) ([]*key, error) { return append([]*key{k}, r.keys...), nil })
}

// Retire removes a key other than the newest, so that what it signed is refused. It first
// calls reseal, which must move all that is sealed under the newest key of the ring that it is given.
func (f *File) Retire(ctx context.Context, id string, reseal func(*Ring) error) error {
	return f.change(ctx, func(r *Ring) ([]*key, error) {
		switch r.find(id) {
		case nil:
			return nil, fmt.Errorf("there is no key %q; `key list` shows them", id)
		case r.keys[0]:
			return nil, fmt.Errorf("%s is the newest key; run `key rotate` first", id)
		}
		return slices.DeleteFunc(slices.Clone(r.keys), func(k *key) bool { return k.ID == id }), reseal(r)
	})
}

// change replaces the keys with what edit makes of them. Changes take turns, in all processes.
func (f *File) change(ctx context.Context, edit func(*Ring) ([]*key, error)) error {
	lock := flock.New(f.path + ".lock") // the key file itself is replaced, so it cannot hold a lock
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer func() { _ = lock.Unlock() }() // ending the process releases it too
	// Two quick changes can leave a file that looks like the one that was read.
	f.ring.Store(nil)
	r, err := f.Ring()
	if err != nil {
		return err
	}
	keys, err := edit(r)
	if err != nil {
		return err
	}
	return f.write(keys, atomicfile.Write)
}

func (f *File) write(keys []*key, put func(path string, data []byte, perm fs.FileMode) error) error {
	data, err := json.MarshalIndent(map[string]any{"keys": keys}, "", "  ")
	if err != nil {
		return err
	}
	return put(f.path, append(data, '\n'), 0o600)
}

// Seal encrypts a value for one place, such as a row's key, and it opens for no other. The nonce is
// a keyed hash of both, so sealing the same again gives the same bytes, and no other pair shares it.
func (r *Ring) Seal(place string, value []byte) []byte {
	k := r.keys[0]
	mac := hmac.New(sha256.New, k.nonces)
	mac.Write(fmt.Appendf(nil, "%d:%s", len(place), place))
	mac.Write(value)
	nonce := mac.Sum(nil)[:k.sealing.NonceSize()]
	return k.sealing.Seal(append([]byte(k.ID), nonce...), nonce, value, []byte(place))
}

// ErrSealed says that a value is altered, of another place, or sealed with a key that the ring lacks.
var ErrSealed = errors.New("it does not open with these keys")

// Unseal reverses [Ring.Seal].
func (r *Ring) Unseal(place string, sealed []byte) ([]byte, error) {
	k := r.find(string(sealed[:min(len(sealed), idLength)]))
	if k == nil || len(sealed) < idLength+k.sealing.NonceSize() {
		return nil, ErrSealed
	}
	end := idLength + k.sealing.NonceSize()
	value, err := k.sealing.Open(nil, sealed[idLength:end], sealed[end:], []byte(place))
	if err != nil {
		return nil, ErrSealed
	}
	return value, nil
}

// Reseal returns a value under the newest key, or nil if it is so already or does not open.
func (r *Ring) Reseal(place string, sealed []byte) []byte {
	value, err := r.Unseal(place, sealed)
	if err != nil || string(sealed[:idLength]) == r.keys[0].ID {
		return nil
	}
	return r.Seal(place, value)
}

// Seal is [Ring.Seal] with the keys of this moment, for a value that is to be stored: those that
// a long call began with may have been retired. If the file cannot be read it takes the earlier ones.
func (f *File) Seal(earlier *Ring, place string, value []byte) []byte {
	r, err := f.Ring()
	if err != nil {
		r = earlier
	}
	return r.Seal(place, value)
}
