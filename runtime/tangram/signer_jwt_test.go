package tangram

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"math/big"
	"strings"
	"testing"
)

func isSignedBy(key crypto.Signer, jwt string) bool {
	end := strings.LastIndexByte(jwt, '.')
	digest := sha256.Sum256([]byte(jwt[:end]))
	signature, _ := base64.RawURLEncoding.DecodeString(jwt[end+1:])
	if public, ok := key.Public().(*rsa.PublicKey); ok {
		return rsa.VerifyPKCS1v15(public, crypto.SHA256, digest[:], signature) == nil
	}
	return ecdsa.Verify(key.Public().(*ecdsa.PublicKey), digest[:], new(big.Int).SetBytes(signature[:32]), new(big.Int).SetBytes(signature[32:]))
}

func TestAKeySignsInEachOfItsForms(t *testing.T) {
	rsaKey, _ := rsa.GenerateKey(rand.Reader, 2048)
	ecKey, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	sec1, _ := x509.MarshalECPrivateKey(ecKey)
	for key, older := range map[crypto.Signer]*pem.Block{
		rsaKey: {Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(rsaKey)}, ecKey: {Type: "EC PRIVATE KEY", Bytes: sec1},
	} {
		pkcs8, _ := x509.MarshalPKCS8PrivateKey(key)
		text := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: pkcs8}))
		for i, o := range []OAuth{
			{Signer: key}, {PrivateKey: text}, {PrivateKey: string(pem.EncodeToMemory(older))},
			{PrivateKey: strings.ReplaceAll(text, "\n", `\n`)}, {PrivateKey: utf8Mark + strings.ReplaceAll(text, "\n", "\r\n")},
		} {
			if jwt, err := ClientAssertion(o, "https://id.test/token"); err != nil || !isSignedBy(key, jwt) {
				t.Errorf("form %d of a %T gave %q, %v", i, key, jwt, err)
			}
		}
	}
	other, _ := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	if _, err := ClientAssertion(OAuth{Signer: other}, ""); err == nil {
		t.Error("a key on another curve signed")
	}
}
