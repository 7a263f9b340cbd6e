package tangram

import (
	"bytes"
	"cmp"
	"context"
	"crypto"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// SignerOAuth gets tokens for an OAuth 2 client that [WithEnvCredentials] finds. [WithOAuth] needs no part.
var SignerOAuth = newPart("signer/oauth", oauthSigner{})

type oauthSigner struct{}

// fromEnv returns the one source, among sources, that a scheme's variables describe, or nil.
func (oauthSigner) fromEnv(s *scheme, read func(name string) string, sources *sync.Map) source {
	values := s.Env
	get := func(suffix string) string {
		value := read(s.Env + suffix)
		values += "\x00" + value
		return value
	}
	o := OAuth{TokenURL: get("_TOKEN_URL")}
	if s.TokenURL == "" && o.TokenURL == "" {
		return nil
	}
	o.ClientID, o.Username, o.PrivateKey = get("_CLIENT_ID"), get("_USERNAME"), get("_PRIVATE_KEY")
	if o.ClientID == "" && o.Username == "" && o.PrivateKey == "" {
		return nil
	}
	o.ClientSecret, o.Password, o.Token.Refresh = get("_CLIENT_SECRET"), get("_PASSWORD"), get("_REFRESH_TOKEN")
	o.KeyID, o.ServiceAccount, o.Subject, o.AssertionAudience = get("_KEY_ID"), get("_SERVICE_ACCOUNT"), get("_SUBJECT"), get("_ASSERTION_AUDIENCE")
	o.Audience, o.Resource = get("_AUDIENCE"), get("_RESOURCE")
	if scopes := get("_SCOPES"); scopes != "" {
		o.Scopes = strings.Fields(scopes)
	}
	switch method := get("_AUTH_METHOD"); {
	case method == "client_secret_post":
		o.SecretInBody = true
	case method != "" && method != "client_secret_basic" && (method != "private_key_jwt" || o.PrivateKey == ""):
		return callback(func(context.Context) (string, error) {
			return "", errors.New(s.Env + "_AUTH_METHOD must be client_secret_basic, client_secret_post or, with a private key, private_key_jwt")
		})
	}
	from, ok := sources.Load(values)
	if !ok {
		from, _ = sources.LoadOrStore(values, newTokenSource(o))
	}
	return from.(source)
}

// OAuth says how to get OAuth 2 access tokens. It uses the first that it has of a
// refresh token, a Username, a ServiceAccount and the client's own credentials.
type OAuth struct {
	Scheme       string // by default, those that [WithToken] fills
	TokenURL     string // by default, the one that the API declares
	ClientID     string
	ClientSecret string
	SecretInBody bool       // client_secret_post, for a server that refuses basic authentication
	Scopes       []string   // by default, without a refresh token, those of each operation
	Audience     string     // of the token, for a server that asks for one
	Resource     string     // the same, as RFC 8707 has it
	Params       url.Values // more fields for the request
	Token        Token      // to start with
	// OnToken sees each new token before it is used. Store it: the old refresh token may be spent.
	OnToken func(context.Context, Token) error

	Username, Password string // for the password grant

	// PrivateKey signs for the ServiceAccount, or else for the client, in place of its secret (private_key_jwt).
	// It is an RSA or P-256 key in PEM, or a service account's JSON key file, which also has defaults for
	// ServiceAccount, KeyID and TokenURL.
	PrivateKey string
	// Signer takes the place of PrivateKey, for a key that is held elsewhere.
	Signer            crypto.Signer
	KeyID             string
	ServiceAccount    string // the issuer of a JWT bearer grant
	Subject           string // whom it acts for; by default, itself
	AssertionAudience string // of what the key signs; by default, the token URL
}

func (o *OAuth) hasKey() bool { return o.PrivateKey != "" || o.Signer != nil }

// withKeyFile returns o with what its PrivateKey says, if that is a key file.
func (o OAuth) withKeyFile() OAuth {
	file := parseAt([]byte(strings.TrimPrefix(o.PrivateKey, utf8Mark)), nil)
	field := func(name string) string { return stringOf(memberOf(file, name)) }
	o.PrivateKey, o.KeyID = cmp.Or(field("private_key"), o.PrivateKey), cmp.Or(o.KeyID, field("private_key_id"))
	o.ServiceAccount, o.TokenURL = cmp.Or(o.ServiceAccount, field("client_email")), cmp.Or(o.TokenURL, field("token_uri"))
	return o
}

// An asserter signs a JWT for a token URL.
type asserter interface {
	assert(o *OAuth, issuer, subject, scope, tokenURL string) (string, error)
}

// A Token is an OAuth 2 token.
type Token struct {
	Access  string
	Refresh string
	Expiry  time.Time // zero: unknown
}

// WithOAuth gets tokens when they are needed, once however many calls wait. Clients that share the option share its tokens.
func WithOAuth(o OAuth) Option {
	from := newTokenSource(o)
	return func(c *config) {
		if o.ClientID == "" && o.Token.Refresh == "" && o.Username == "" && !o.hasKey() {
			c.reject("OAuth needs a ClientID, a refresh token, a Username or a key")
		}
		c.secrets.setSource(o.Scheme, from)
	}
}

type tokenSource struct {
	OAuth
	mu      sync.Mutex
	refresh string
	grants  map[string]*tokenGrant // by URL and scope; a refresh token has one, under ""
}

// A tokenGrant is a request for a token. Its fields are set before done is closed.
type tokenGrant struct {
	done      chan struct{}
	access    string
	renewAt   time.Time // zero: when it is rejected
	err       error
	transient bool
}

// renewalMargin is how long before its expiry a token is replaced, or half its life if that is less.
const renewalMargin = 30 * time.Second

func newTokenSource(o OAuth) *tokenSource {
	s := &tokenSource{OAuth: o.withKeyFile(), refresh: o.Token.Refresh, grants: map[string]*tokenGrant{}}
	if o.Token.Access != "" {
		g := &tokenGrant{done: make(chan struct{})}
		g.accept(o.Token)
		close(g.done)
		s.grants[""] = g
	}
	return s
}

func (g *tokenGrant) accept(t Token) {
	g.access = t.Access
	if !t.Expiry.IsZero() {
		g.renewAt = t.Expiry.Add(-min(renewalMargin, time.Until(t.Expiry)/2))
	}
}

func (g *tokenGrant) finished() bool {
	select {
	case <-g.done:
		return true
	default:
		return false
	}
}

func (g *tokenGrant) usable() bool {
	return g != nil && (!g.finished() || g.err == nil && (g.renewAt.IsZero() || time.Now().Before(g.renewAt)))
}

func (s *tokenSource) get(ctx context.Context, c *call, place credential) (string, error) {
	to, err := s.endpoint(c.operation, *c.table.api.scheme(place.Scheme))
	if err != nil {
		return "", err
	}
	key, scopes := "", s.Scopes
	if s.Token == (Token{}) {
		if scopes == nil {
			scopes = slices.Sorted(slices.Values(place.Scopes))
		}
		key = to + " " + strings.Join(scopes, " ")
	}
	s.mu.Lock()
	g := s.grants[key]
	if !g.usable() {
		g = &tokenGrant{done: make(chan struct{})}
		s.grants[key] = g
		// It outlives a caller that gives up, since others wait and the answer may hold the only refresh token.
		go s.obtain(c.withRequestInfo(context.WithoutCancel(ctx), PurposeToken), c.operation, to, scopes, g)
	}
	s.mu.Unlock()
	select {
	case <-g.done:
		c.last.broken = g.transient
		return g.access, g.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func (s *tokenSource) forget(secret string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.grants, func(_ string, g *tokenGrant) bool { return g.finished() && g.access == secret })
	return true
}

func (s *tokenSource) secrets() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return []string{s.ClientSecret, s.basic(), s.refresh, s.Token.Refresh, s.Password, s.PrivateKey}
}

func (s *tokenSource) basic() string {
	return encodeBasic(url.QueryEscape(s.ClientID) + ":" + url.QueryEscape(s.ClientSecret))
}

// endpoint returns the token URL. One from the source gets the secret only over https, or on loopback or the caller's server.
func (s *tokenSource) endpoint(op operation, declared scheme) (string, error) {
	if s.Token.Refresh != "" {
		declared.TokenURL = cmp.Or(declared.RefreshURL, declared.TokenURL)
	}
	base, err := chooseEndpoint(op, true)
	if err != nil {
		return "", err
	}
	text := cmp.Or(s.TokenURL, declared.TokenURL)
	to, err := base.url.ResolveReference(&url.URL{Path: base.path + "/"}).Parse(text)
	if text == "" || err != nil || s.TokenURL == "" && to.Scheme != "https" && !isLoopback(to.Hostname()) && !sameOrigin(to, base.url) {
		return "", errors.New("the API declares no https token URL, so OAuth needs a TokenURL")
	}
	return to.String(), nil
}

// form returns the fields of a request for a token.
func (s *tokenSource) form(op operation, to string, scopes []string) (form url.Values, err error) {
	form = url.Values{}
	set := func(name, value string) {
		if value != "" {
			form.Set(name, value)
		}
	}
	var assertion string
	scope := strings.Join(scopes, " ")
	switch refresh := s.rotate(""); {
	case refresh != "":
		form = url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refresh}}
	case s.Username != "":
		form = url.Values{"grant_type": {"password"}, "username": {s.Username}}
		set("password", s.Password)
	case s.ServiceAccount != "":
		assertion, err = s.assertion(op, s.ServiceAccount, cmp.Or(s.Subject, s.ServiceAccount), scope, to)
		form = url.Values{"grant_type": {"urn:ietf:params:oauth:grant-type:jwt-bearer"}, "assertion": {assertion}}
	default:
		set("grant_type", "client_credentials")
	}
	set("scope", scope)
	set("audience", s.Audience)
	set("resource", s.Resource)
	if !s.usesBasic() {
		set("client_id", s.ClientID)
	}
	if s.signsForClient() {
		assertion, err = s.assertion(op, s.ClientID, s.ClientID, "", to)
		set("client_assertion", assertion)
		set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
	} else if s.SecretInBody {
		set("client_secret", s.ClientSecret)
	}
	maps.Copy(form, s.Params)
	return form, err
}

func (s *tokenSource) signsForClient() bool { return s.hasKey() && s.ServiceAccount == "" }

func (s *tokenSource) usesBasic() bool {
	return s.ClientSecret != "" && !s.SecretInBody && !s.signsForClient()
}

func (s *tokenSource) assertion(op operation, issuer, subject, scope, to string) (string, error) {
	part, ok := op.table.parts["signer/jwt"].(asserter)
	switch {
	case issuer == "" || !s.hasKey():
		return "", errors.New("a private key goes with a client's id or a service account, and a service account needs one")
	case !ok:
		return "", errors.New("only the client of an API with OAuth can sign with a key; declare the token URL in the source, and generate it again")
	}
	return part.assert(&s.OAuth, issuer, subject, scope, to)
}

func (s *tokenSource) obtain(ctx context.Context, op operation, to string, scopes []string, g *tokenGrant) {
	defer close(g.done)
	ctx, cancel := context.WithTimeout(ctx, defaultLimits().Timeout)
	defer cancel()
	store := op.secrets.refreshStore
	if store == nil || s.Token.Refresh == "" {
		s.request(ctx, op, to, scopes, g)
		return
	}
	err := store(ctx, to, s.Token.Refresh, func(kept string) string {
		s.rotate(kept)
		s.request(ctx, op, to, scopes, g)
		return s.rotate("")
	})
	g.err = cmp.Or(g.err, err)
}

// rotate takes next, unless it is empty, in the place of a refresh token, and returns the one in force.
func (s *tokenSource) rotate(next string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refresh != "" {
		s.refresh = cmp.Or(next, s.refresh)
	}
	return s.refresh
}

func (s *tokenSource) request(ctx context.Context, op operation, to string, scopes []string, g *tokenGrant) {
	form, err := s.form(op, to, scopes)
	if err != nil {
		g.err = err
		return
	}
	status, body, err := s.post(ctx, op.config, to, form)
	if err != nil {
		g.err, g.transient = err, isTransient(err)
		return
	}
	if assertion := cmp.Or(form.Get("assertion"), form.Get("client_assertion")); assertion != "" { // a refusal may quote it
		body = bytes.ReplaceAll(body, []byte(assertion), []byte(redacted))
	}
	token, err := parseToken(status, body)
	if err != nil {
		g.err, g.transient = err, new(retrySpec).lists(status)
		return
	}
	token.Refresh = cmp.Or(s.rotate(token.Refresh), token.Refresh)
	g.accept(token)
	if s.OnToken != nil {
		g.err = s.OnToken(ctx, token)
	}
}

// post follows no redirect, which would take the secret elsewhere.
func (s *tokenSource) post(ctx context.Context, c *config, to string, form url.Values) (status int, body []byte, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, to, strings.NewReader(form.Encode()))
	if err != nil {
		return 0, nil, err
	}
	req.Header = http.Header{"Accept": {"application/json"}, "Content-Type": {"application/x-www-form-urlencoded"}}
	if s.usesBasic() {
		req.Header.Set("Authorization", "Basic "+s.basic())
	}
	resp, err := c.roundTrip(req, false)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err = io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	return resp.StatusCode, body, err
}

// parseToken quotes only a failure's standard fields, since the rest of a body may be a token.
func parseToken(status int, body []byte) (Token, error) {
	answer := parseAt(body, nil)
	field := func(name string) string { return stringOf(memberOf(answer, name)) }
	token := Token{Access: field("access_token"), Refresh: field("refresh_token")}
	if status/100 != 2 || token.Access == "" {
		reason := strings.TrimSpace(field("error") + " " + field("error_description"))
		return token, fmt.Errorf("the token endpoint answered HTTP %d: %s", status, excerpt(cmp.Or(reason, "no access token")))
	}
	if life, err := time.ParseDuration(plainText(memberOf(answer, "expires_in")) + "s"); err == nil && life > 0 {
		token.Expiry = time.Now().Add(life)
	}
	return token, nil
}
