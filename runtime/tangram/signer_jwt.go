package tangram

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/asn1"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"math/big"
	"strings"
	"time"
)

// SignerJWT signs the assertions of RFC 7523 with the key of an [OAuth].
var SignerJWT = newPart("signer/jwt", jwtSigner{})

type jwtSigner struct{}

// An assertion is dated a little early, for a server whose clock is behind.
const assertionLead, assertionLife = 10, 300 // seconds

var errPrivateKey = errors.New("the private key must be an RSA or P-256 key in PEM with no passphrase, or a JSON key file that holds one")

func (jwtSigner) assert(o *OAuth, issuer, subject, scope, tokenURL string) (string, error) {
	issued := time.Now().Unix() - assertionLead
	claims := map[string]any{
		"iss": issuer, "sub": subject, "aud": cmp.Or(o.AssertionAudience, tokenURL), "iat": issued, "exp": issued + assertionLife, "jti": rand.Text(),
	}
	if scope != "" {
		claims["scope"] = scope
	}
	return signJWT(o, claims)
}

func signJWT(o *OAuth, claims any) (string, error) {
	key := o.Signer
	if key == nil {
		key = parsePrivateKey(o.PrivateKey)
	}
	header := map[string]string{"alg": algorithmOf(key), "typ": "JWT"}
	if header["alg"] == "" {
		return "", errPrivateKey
	}
	if o.KeyID != "" {
		header["kid"] = o.KeyID
	}
	encode := base64.RawURLEncoding.EncodeToString
	head, _ := json.Marshal(header) // text only
	payload, err := json.Marshal(claims)
	if err != nil {
		return "", err
	}
	signed := encode(head) + "." + encode(payload)
	digest := sha256.Sum256([]byte(signed))
	signature, err := key.Sign(rand.Reader, digest[:], crypto.SHA256)
	if err == nil && header["alg"] == "ES256" {
		signature, err = joinedSignature(signature)
	}
	return signed + "." + encode(signature), err
}

func algorithmOf(key crypto.Signer) string {
	if key == nil {
		return ""
	}
	switch public := key.Public().(type) {
	case *rsa.PublicKey:
		return "RS256"
	case *ecdsa.PublicKey:
		if public.Curve == elliptic.P256() {
			return "ES256"
		}
	}
	return ""
}

// joinedSignature turns an ECDSA signature in ASN.1 into its two numbers side by side, as a JWT has it.
func joinedSignature(der []byte) ([]byte, error) {
	var pair struct{ R, S *big.Int }
	if _, err := asn1.Unmarshal(der, &pair); err != nil || max(pair.R.BitLen(), pair.S.BitLen()) > 256 {
		return nil, errors.New("the signer's answer is no P-256 signature in ASN.1")
	}
	return append(pair.R.FillBytes(make([]byte, 32)), pair.S.FillBytes(make([]byte, 32))...), nil
}

// parsePrivateKey returns the first key in PEM text, or nil. A variable often holds its line ends as \n.
func parsePrivateKey(text string) crypto.Signer {
	rest := []byte(strings.TrimSpace(strings.NewReplacer(`\n`, "\n", `\r`, "", utf8Mark, "").Replace(text)))
	for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
		if key, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
			return key
		}
		if key, err := x509.ParseECPrivateKey(block.Bytes); err == nil {
			return key
		}
		key, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if signer, ok := key.(crypto.Signer); ok {
			return signer
		}
	}
	return nil
}
