//go:build unix

package cli

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/golang-jwt/jwt/v5"
)

func TestASignInKeepsItsAuthority(t *testing.T) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	s := &accountServer{}
	server := httptest.NewTLSServer(s)
	defer server.Close()
	ca := tempFile(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	document := accountDocument(t, server.URL, server.URL, passwordScheme)
	t.Chdir(filepath.Dir(ca))
	mustConnect(t, "ann\npw\n", document, "--ca-cert", "ca.pem")
	t.Chdir(t.TempDir())
	mustConnect(t, "ann\npw\n", document)
	for name, ask := range accountSurfaces(t, document, "--connected") {
		s.expire()
		wantText(t, name+ask("listNotes"), "echo")
		wantText(t, name+s.take(), "grant_type=refresh_token")
	}
}

func TestAClientProvesItselfWithAKey(t *testing.T) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	der, _ := x509.MarshalPKCS8PrivateKey(key)
	file := tempFile(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})))
	var spent sync.Map
	s := &accountServer{}
	url, _ := countingServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/token" {
			token, err := jwt.Parse(r.PostFormValue("client_assertion"), func(*jwt.Token) (any, error) { return key.Public(), nil },
				jwt.WithIssuer("me"), jwt.WithSubject("me"), jwt.WithAudience("http://"+r.Host+r.URL.Path))
			if err != nil || token.Header["kid"] != "k1" {
				t.Errorf("the assertion is bad: %v", err)
			} else if _, again := spent.LoadOrStore(token.Claims.(jwt.MapClaims)["jti"], true); again {
				t.Error("an assertion was used twice")
			}
		}
		s.ServeHTTP(w, r)
	}))
	document := accountDocument(t, url, url, `{s: {type: oauth2, flows: {clientCredentials: {tokenUrl: token, scopes: {}}}}}`)
	for want, flags := range map[string][]string{
		"never the key itself":         {"--private-key", "hush"},
		"an RSA or P-256 key":          {"--private-key", "file:" + document},
		"takes --private-key":          {"--auth-method", "private_key_jwt"},
		"no --client-secret or other ": {"--private-key", "file:" + file, "--client-secret", "-"},
	} {
		wantText(t, execute(t, "", append([]string{"connect", document, "--client-id", "me"}, flags...)...).stdout, want)
	}
	wantText(t, s.take(), "")

	mustConnect(t, "", document, "--client-id", "me", "--private-key", "file:"+file, "--key-id", "k1")
	mustConnect(t, "", document)
	surfaces := accountSurfaces(t, document, "--connected")
	putProgramOnPath(t)
	for name, ask := range surfaces {
		s.expire()
		if said := ask("listNotes"); !strings.Contains(said, "echo") || strings.Contains(said, "401") {
			t.Errorf("%s said %s", name, said)
		}
	}
}
