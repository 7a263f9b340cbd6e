// Package identitytest is an OAuth and OpenID Connect server in the test's process. It signs
// whatever a test asks for, as a real provider would not, and consents without a page.
package identitytest

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"
)

// ClientSecret is the one that the server asks of every client.
const ClientSecret = "s3cret-of-the-client"

// A Server takes each code and each refresh token once.
type Server struct {
	URL string

	mu      sync.Mutex
	key     ed25519.PrivateKey
	keyID   string
	user    string
	changes map[string]any        // to each ID token
	grants  map[string]url.Values // by code or refresh token
	owners  map[string]string     // by access token
	issued  []string
	counts  map[string]int // by path or grant type
}

// Start returns a server that stops with the test.
func Start(t testing.TB) *Server {
	s := &Server{grants: map[string]url.Values{}, owners: map[string]string{}, counts: map[string]int{}}
	s.RotateKey()
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// RotateKey withdraws the signing key and publishes another.
func (s *Server) RotateKey() {
	defer s.lock()()
	_, s.key, _ = ed25519.GenerateKey(nil)
	s.keyID = rand.Text()
}

// SignIn says who consents from now on, and which claims of their ID tokens to change.
func (s *Server) SignIn(user string, changes map[string]any) {
	defer s.lock()()
	s.user, s.changes = user, changes
}

// Sign returns a token of the given type that lasts an hour. Claims replace the usual ones, and nil removes one.
func (s *Server) Sign(kind string, claims map[string]any) string {
	defer s.lock()()
	return s.sign(kind, claims)
}

func (s *Server) sign(kind string, claims map[string]any) string {
	all := jwt.MapClaims{"iss": s.URL, "exp": time.Now().Add(time.Hour).Unix(), "jti": rand.Text()}
	maps.Copy(all, claims)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	token := jwt.NewWithClaims(jwt.SigningMethodEdDSA, all)
	token.Header["typ"], token.Header["kid"] = kind, s.keyID
	signed, _ := token.SignedString(s.key) // the key fits the method
	s.issued = append(s.issued, signed)
	return signed
}

// Owner returns the user of an access token from the token endpoint, or "".
func (s *Server) Owner(token string) string {
	defer s.lock()()
	return s.owners[token]
}

// Expire ends all access tokens, and with refreshToo all refresh tokens.
func (s *Server) Expire(refreshToo bool) {
	defer s.lock()()
	clear(s.owners)
	if refreshToo {
		clear(s.grants)
	}
}

// Issued returns every code and token so far.
func (s *Server) Issued() []string {
	defer s.lock()()
	return s.issued
}

// Count returns how many requests had a path, or a grant type.
func (s *Server) Count(what string) int {
	defer s.lock()()
	return s.counts[what]
}

func (s *Server) secret() string {
	s.issued = append(s.issued, rand.Text())
	return s.issued[len(s.issued)-1]
}

type object = map[string]any

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	s.counts[r.URL.Path]++
	w.Header().Set("Content-Type", "application/json")
	var answer object
	switch r.URL.Path {
	case "/.well-known/openid-configuration":
		answer = object{
			"issuer": s.URL, "jwks_uri": s.URL + "/keys", "authorization_endpoint": s.URL + "/authorize", "token_endpoint": s.URL + "/token",
			"userinfo_endpoint": s.URL + "/userinfo", "scopes_supported": []string{"openid", "email", "offline_access"},
		}
	case "/keys":
		public := base64.RawURLEncoding.EncodeToString(s.key[ed25519.SeedSize:])
		answer = object{"keys": []object{{"kty": "OKP", "crv": "Ed25519", "kid": s.keyID, "x": public}}}
	case "/authorize":
		asked, code := r.URL.Query(), s.secret()
		asked.Set("user", s.user)
		s.grants[code] = asked
		http.Redirect(w, r, asked.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": asked["state"]}.Encode(), http.StatusFound)
		return
	case "/userinfo":
		answer = object{"sub": s.user, "email": s.user + "@example.org", "email_verified": true}
	case "/revoke":
		delete(s.grants, r.FormValue("token"))
	case "/token":
		if answer = s.token(r); answer["error"] != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
	}
	_ = json.NewEncoder(w).Encode(answer) // the client reports what it did not get
}

func (s *Server) token(r *http.Request) object {
	s.counts[r.FormValue("grant_type")]++
	if _, secret, _ := r.BasicAuth(); secret+r.FormValue("client_secret") != ClientSecret {
		return object{"error": "invalid_client"}
	}
	given := r.FormValue("code") + r.FormValue("refresh_token")
	asked := s.grants[given]
	delete(s.grants, given)
	proven := oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == asked.Get("code_challenge") && r.FormValue("redirect_uri") == asked.Get("redirect_uri")
	if asked == nil || r.Form.Has("code") && !proven {
		return object{"error": "invalid_grant", "error_description": "not " + given}
	}
	access, refresh := s.secret(), s.secret()
	s.owners[access], s.grants[refresh] = asked.Get("user"), asked
	claims := object{"sub": asked.Get("user"), "aud": asked.Get("client_id"), "nonce": asked.Get("nonce")}
	maps.Copy(claims, s.changes)
	return object{"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": 3600, "id_token": s.sign("JWT", claims)}
}
