package keyring

import (
	"errors"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const audience = "tangram-gateway"

// Claims are what a token says. They hold no secret.
type Claims struct {
	jwt.RegisteredClaims
	// Grants holds, by the ID of each grant, the digest that its connection's graph had.
	Grants map[string]string `json:"grants"`
}

// Sign returns a token for a subject's grants.
func (r *Ring) Sign(subject string, grants map[string]string, expires time.Time) (string, error) {
	token := jwt.NewWithClaims(jwt.SigningMethodHS256, Claims{
		jwt.RegisteredClaims{Subject: subject, Audience: jwt.ClaimStrings{audience}, ExpiresAt: jwt.NewNumericDate(expires)}, grants,
	})
	token.Header["kid"] = r.keys[0].ID
	return token.SignedString(r.keys[0].signing)
}

// The reasons for which [Ring.Verify] refuses.
var (
	ErrExpired = errors.New("the token has expired")
	ErrForged  = errors.New("the token was not signed with this gateway's keys")
)

// Verify returns the claims of a token that is genuine and has not expired. They are shared, so do not change them.
func (r *Ring) Verify(token string) (*Claims, error) {
	known, ok := r.verified.Load(token)
	if !ok {
		claims, err := r.parse(token)
		if err != nil {
			return nil, err
		}
		const maxRemembered = 10000
		if r.verifiedCount.Add(1)%maxRemembered == 0 {
			r.verified.Clear()
		}
		known, _ = r.verified.LoadOrStore(token, claims)
	}
	claims := known.(*Claims)
	if !time.Now().Before(claims.ExpiresAt.Time) {
		return nil, ErrExpired
	}
	return claims, nil
}

func (r *Ring) parse(token string) (*Claims, error) {
	claims := new(Claims)
	_, err := jwt.ParseWithClaims(token, claims, func(t *jwt.Token) (any, error) {
		id, _ := t.Header["kid"].(string)
		if k := r.find(id); k != nil {
			return k.signing, nil
		}
		return nil, ErrForged
	}, jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithAudience(audience), jwt.WithExpirationRequired(), jwt.WithStrictDecoding())
	if errors.Is(err, jwt.ErrTokenExpired) {
		return nil, ErrExpired
	} else if err != nil {
		return nil, ErrForged
	}
	return claims, nil
}
