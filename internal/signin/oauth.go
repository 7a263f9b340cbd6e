package signin

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Client is the OAuth client that a developer has registered with a provider.
type Client struct {
	ID     string `json:"clientId"`
	Secret string `json:"clientSecret,omitempty"`
}

// OAuth is a client at a provider. Its requests follow no redirect, and its errors hold no secret.
type OAuth struct {
	Endpoints
	Client
	SecretInBody bool     `json:"secretInBody,omitempty"` // client_secret_post
	PrivateKey   string   `json:"privateKey,omitempty"`   // private_key_jwt, in place of a secret
	KeyID        string   `json:"keyId,omitempty"`
	Scopes       []string `json:"scopes,omitempty"`
	Audience     string   `json:"audience,omitempty"`
	Resource     string   `json:"resource,omitempty"`

	ConsentParams [][2]string       `json:"-"` // more for the consent page's query; see [CheckConsentParams]
	Transport     http.RoundTripper `json:"-"`
}

// A Token is what a provider has granted.
type Token struct {
	Access, Refresh string
	Expiry          time.Time // zero: not stated
	Scope           string    // if the provider says
	Account         string    // who signed in, if it says: for display, and never for a decision

	answer []byte // the token endpoint's
}

// ErrRefused marks the error of a code or a refresh token that is spent, expired or revoked.
var ErrRefused = errors.New("invalid_grant")

// ErrDenied marks any other OAuth error of a request that a provider has judged, apart from a refusal of the client.
// Some providers have a word of their own for [ErrRefused].
var ErrDenied = errors.New("denied")

type deniedError struct{ error }

func (deniedError) Is(target error) bool { return target == ErrDenied }

func isDenial(refusal *oauth2.RetrieveError) bool {
	status := refusal.Response.StatusCode
	return status < http.StatusInternalServerError && status != http.StatusTooManyRequests &&
		!slices.Contains([]string{"", "invalid_client", "server_error", "temporarily_unavailable", "slow_down"}, refusal.ErrorCode)
}

type refusedError struct{ error }

func (refusedError) Is(target error) bool { return target == ErrRefused }

// AskToStay adds the scope that brings a refresh token, and if identify the one
// that says who has signed in, where the provider's metadata offers them.
func (o *OAuth) AskToStay(identify bool) {
	for _, scope := range []string{"openid", "offline_access"} {
		if slices.Contains(o.Offered, scope) && !slices.Contains(o.Scopes, scope) && (identify || scope != "openid") {
			o.Scopes = append(slices.Clip(o.Scopes), scope)
		}
	}
}

func (o OAuth) usesBasic() bool { return o.Secret != "" && !o.SecretInBody }

// Assertion returns a proof, for one request, that the client holds its PrivateKey (RFC 7523).
func (o OAuth) Assertion() (string, error) {
	return tangram.ClientAssertion(tangram.OAuth{ClientID: o.ID, PrivateKey: o.PrivateKey, KeyID: o.KeyID}, o.TokenURL)
}

// session returns one for the endpoints at which the client proves itself.
func (o OAuth) session() *session {
	requests := &session{transport: o.Transport}
	if o.PrivateKey != "" {
		requests.assert = o.Assertion
	}
	return requests
}

func (o OAuth) config(redirect string) *oauth2.Config {
	style := oauth2.AuthStyleInParams
	if o.usesBasic() {
		style = oauth2.AuthStyleInHeader
	}
	return &oauth2.Config{
		ClientID: o.ID, ClientSecret: o.Secret, Scopes: o.Scopes, RedirectURL: redirect,
		Endpoint: oauth2.Endpoint{AuthURL: o.AuthorizationURL, DeviceAuthURL: o.DeviceURL, TokenURL: o.TokenURL, AuthStyle: style},
	}
}

// target returns the fields that say which API a token is for.
func (o OAuth) target() (opts []oauth2.AuthCodeOption) {
	for name, value := range map[string]string{"audience": o.Audience, "resource": o.Resource} {
		if value != "" {
			opts = append(opts, oauth2.SetAuthURLParam(name, value))
		}
	}
	return opts
}

// CheckConsentParams refuses a parameter that the flow sets itself.
func CheckConsentParams(params [][2]string) error {
	own := []string{"response_type", "client_id", "client_secret", "redirect_uri", "state", "scope", "code_challenge", "code_challenge_method"}
	for _, param := range params {
		if slices.Contains(own, param[0]) {
			return fmt.Errorf("cannot set %s", param[0])
		}
	}
	return nil
}

// ConsentURL returns the page at which a person consents. The verifier is PKCE's, or "" to go without.
func (o OAuth) ConsentURL(redirect, state, verifier string) string {
	opts := o.target()
	if verifier != "" {
		opts = append(opts, oauth2.S256ChallengeOption(verifier))
	}
	if slices.Contains(o.Scopes, "offline_access") && slices.Contains(o.Offered, "offline_access") {
		opts = append(opts, oauth2.SetAuthURLParam("prompt", "consent")) // OpenID Connect ignores the scope without it
	}
	for _, param := range o.ConsentParams {
		opts = append(opts, oauth2.SetAuthURLParam(param[0], param[1]))
	}
	return o.config(redirect).AuthCodeURL(state, opts...)
}

// Exchange turns the query of the provider's callback into a token. The caller has checked its state.
func (o OAuth) Exchange(ctx context.Context, redirect string, callback url.Values, verifier string) (Token, error) {
	code := callback.Get("code")
	if callback.Has("error") || code == "" {
		return Token{}, fmt.Errorf("the provider refused: %.100s %.400s", cmp.Or(callback.Get("error"), "it sent no code"), callback.Get("error_description"))
	}
	// RFC 9207. An issuer with a variable stands for many.
	if from := callback.Get("iss"); from != "" && o.Issuer != "" && from != o.Issuer && !strings.Contains(o.Issuer, "{") {
		return Token{}, fmt.Errorf("the answer came from the issuer %.200q, and not from %s", from, o.Issuer)
	}
	opts := o.target()
	if verifier != "" {
		opts = append(opts, oauth2.VerifierOption(verifier))
	}
	return o.obtain(ctx, func(ctx context.Context) (*oauth2.Token, error) {
		return o.config(redirect).Exchange(ctx, code, opts...)
	}, code, verifier)
}

// Device runs the device flow (RFC 8628). Show tells the person where to go and which code to expect, and does not wait.
func (o OAuth) Device(ctx context.Context, show func(page, code string)) (Token, error) {
	requests, opts := o.session(), o.target()
	if o.usesBasic() { // the library authenticates only at the token endpoint
		requests.basic = &o.Client
	} else if o.Secret != "" {
		opts = append(opts, oauth2.SetAuthURLParam("client_secret", o.Secret))
	}
	config := o.config("")
	device, err := config.DeviceAuth(requests.context(ctx), opts...)
	if err != nil {
		return Token{}, o.failure("device", err, requests.asserted)
	}
	page := cmp.Or(device.VerificationURIComplete, device.VerificationURI)
	if page == "" || device.DeviceCode == "" || device.Interval < 0 || device.Interval > 3600 {
		return Token{}, errors.New("the device endpoint's answer lacks a page, a code or a usable interval")
	}
	if err := (Endpoints{AuthorizationURL: page}).Check(o.DeviceURL); err != nil {
		return Token{}, err
	}
	show(page, device.UserCode)
	config.Scopes = nil // they are settled
	return o.obtain(ctx, func(ctx context.Context) (*oauth2.Token, error) {
		return config.DeviceAccessToken(ctx, device, o.target()...)
	}, device.DeviceCode)
}

// Password runs the password grant.
func (o OAuth) Password(ctx context.Context, user, password string) (Token, error) {
	token, err := o.grant(ctx, url.Values{"grant_type": {"password"}, "username": {user}, "password": {password}}, password)
	token.Account = cmp.Or(token.Account, user)
	return token, err
}

// ClientCredentials gets a token for the client itself.
func (o OAuth) ClientCredentials(ctx context.Context) (Token, error) {
	return o.grant(ctx, url.Values{})
}

// Refresh spends a refresh token. The new token has the same one, unless the provider has replaced it.
func (o OAuth) Refresh(ctx context.Context, refreshToken string) (Token, error) {
	o.TokenURL, o.Scopes, o.Audience, o.UserInfoURL = cmp.Or(o.RefreshURL, o.TokenURL), nil, "", ""
	return o.grant(ctx, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refreshToken}}, refreshToken)
}

// grant goes through clientcredentials, the library's one way to add fields to a grant of any type.
func (o OAuth) grant(ctx context.Context, fields url.Values, secrets ...string) (Token, error) {
	for name, value := range map[string]string{"audience": o.Audience, "resource": o.Resource} {
		if value != "" {
			fields.Set(name, value)
		}
	}
	config := clientcredentials.Config{
		ClientID: o.ID, ClientSecret: o.Secret, TokenURL: o.TokenURL, Scopes: o.Scopes,
		EndpointParams: fields, AuthStyle: o.config("").Endpoint.AuthStyle,
	}
	return o.obtain(ctx, config.Token, secrets...)
}

func (o OAuth) obtain(ctx context.Context, ask func(context.Context) (*oauth2.Token, error), secrets ...string) (Token, error) {
	requests := o.session()
	got, err := ask(requests.context(ctx))
	if err != nil {
		return Token{}, o.failure("token", err, append(secrets, requests.asserted)...)
	}
	token := Token{Access: got.AccessToken, Refresh: got.RefreshToken, Expiry: got.Expiry, answer: requests.body}
	token.Scope, _ = got.Extra("scope").(string)
	if identity, _ := got.Extra("id_token").(string); identity != "" {
		token.Account = o.account(ctx, identity, token.Access)
	}
	return token, nil
}

// account reads a name from an ID token, which came straight from the provider, or else from its user info.
func (o OAuth) account(ctx context.Context, identity, access string) string {
	var claims struct {
		User       string `json:"preferred_username"`
		Email, Sub string
	}
	if parts := strings.Split(identity, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(payload, &claims) // a sign-in works without a name
	}
	if claims.User+claims.Email == "" && o.UserInfoURL != "" && o.Audience+o.Resource == "" {
		info, _ := (&session{transport: o.Transport}).get(ctx, o.UserInfoURL, access)
		_ = json.Unmarshal(info, &claims)
	}
	return cmp.Or(claims.User, claims.Email, claims.Sub)
}

// Revoke ends a token at the provider (RFC 7009). It fails if there is no RevocationURL.
func (o OAuth) Revoke(ctx context.Context, t Token) error {
	if o.RevocationURL == "" {
		return errors.New("the provider names no revocation endpoint")
	}
	if t.Refresh == "" {
		return o.revoke(ctx, "access_token", t.Access)
	}
	err := o.revoke(ctx, "refresh_token", t.Refresh)
	_ = o.revoke(ctx, "access_token", t.Access) // a provider need not be able to, and it ends by itself
	return err
}

func (o OAuth) revoke(ctx context.Context, kind, token string) error {
	requests, form := o.session(), url.Values{"token": {token}, "token_type_hint": {kind}}
	if o.usesBasic() {
		requests.basic = &o.Client
	} else if form.Set("client_id", o.ID); o.Secret != "" {
		form.Set("client_secret", o.Secret)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, o.RevocationURL, strings.NewReader(form.Encode()))
	if err == nil {
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		_, err = requests.do(req)
	}
	return err
}

// failure says why an endpoint refused, without the secrets that a provider may echo.
func (o OAuth) failure(endpoint string, err error, secrets ...string) error {
	text := err.Error()
	refusal, refused := errtype.As[*oauth2.RetrieveError](err)
	if refused {
		text = strings.TrimSpace(fmt.Sprintf("the %s endpoint answered %d %s %s", endpoint, refusal.Response.StatusCode, refusal.ErrorCode, refusal.ErrorDescription))
	}
	if o.usesBasic() {
		secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(o.ID)+":"+url.QueryEscape(o.Secret))))
	}
	err = fmt.Errorf("%.500s", tangram.Redact(text, append(secrets, o.Secret)...))
	if refused && refusal.ErrorCode == ErrRefused.Error() {
		return refusedError{err}
	} else if refused && isDenial(refusal) {
		return deniedError{err}
	}
	return err
}
