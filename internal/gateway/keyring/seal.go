package keyring

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
)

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
