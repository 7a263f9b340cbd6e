package tangram

import (
	"cmp"
	"context"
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

// fromEnv returns the one source, among sources, of a scheme whose client is named in the environment, or nil.
func (oauthSigner) fromEnv(s *scheme, sources *sync.Map) source {
	id, secret := getenv(s.Env+"_CLIENT_ID"), getenv(s.Env+"_CLIENT_SECRET")
	if id == "" {
		return nil
	}
	o := OAuth{ClientID: id, ClientSecret: secret, Token: Token{Refresh: getenv(s.Env + "_REFRESH_TOKEN")}}
	from, _ := sources.LoadOrStore(s.Env, newTokenSource(o))
	return from.(source)
}

// OAuth says how to get OAuth 2 access tokens: with Token's refresh token if
// there is one, and else with the client's credentials.
type OAuth struct {
	Scheme       string // by default, those that [WithToken] fills
	TokenURL     string // by default, the one that the API declares
	ClientID     string
	ClientSecret string
	SecretInBody bool       // for a server that refuses basic authentication
	Scopes       []string   // by default, for client credentials, those of each operation
	Params       url.Values // more fields for the request, such as audience
	Token        Token      // to start with
	// OnToken sees each new token before it is used. Store it: the old refresh token may be spent.
	OnToken func(context.Context, Token) error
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
		if o.ClientID == "" && o.Token.Refresh == "" {
			c.reject("OAuth needs a ClientID or a refresh token")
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
	s := &tokenSource{OAuth: o, refresh: o.Token.Refresh, grants: map[string]*tokenGrant{}}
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
		go s.obtain(c.withRequestInfo(context.WithoutCancel(ctx), PurposeToken), c.config, to, scopes, g)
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
	return []string{s.ClientSecret, s.basic(), s.refresh, s.Token.Refresh}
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

func (s *tokenSource) form(scopes []string) url.Values {
	s.mu.Lock()
	defer s.mu.Unlock()
	form := url.Values{"grant_type": {"client_credentials"}}
	if s.refresh != "" {
		form = url.Values{"grant_type": {"refresh_token"}, "refresh_token": {s.refresh}}
	}
	if len(scopes) > 0 {
		form.Set("scope", strings.Join(scopes, " "))
	}
	if s.ClientID != "" && (s.SecretInBody || s.ClientSecret == "") {
		form.Set("client_id", s.ClientID)
	}
	if s.SecretInBody {
		form.Set("client_secret", s.ClientSecret)
	}
	maps.Copy(form, s.Params)
	return form
}

func (s *tokenSource) obtain(ctx context.Context, c *config, to string, scopes []string, g *tokenGrant) {
	defer close(g.done)
	ctx, cancel := context.WithTimeout(ctx, defaultLimits().Timeout)
	defer cancel()
	store := c.secrets.refreshStore
	if store == nil || s.Token.Refresh == "" {
		s.request(ctx, c, to, scopes, g)
		return
	}
	err := store(ctx, to, s.Token.Refresh, func(kept string) string {
		s.rotate(kept)
		s.request(ctx, c, to, scopes, g)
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

func (s *tokenSource) request(ctx context.Context, c *config, to string, scopes []string, g *tokenGrant) {
	status, body, err := s.post(ctx, c, to, s.form(scopes))
	if err != nil {
		g.err, g.transient = err, isTransient(err)
		return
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
	if s.ClientSecret != "" && !s.SecretInBody {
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
