package tangram

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
)

// A source gives a scheme's secret when a request needs it.
type source interface {
	get(ctx context.Context, x *exchange, c credential) (string, error)
	// forget drops a secret that the server has rejected, and reports whether another can be had.
	forget(secret string) bool
	// secrets returns what else must stay out of errors.
	secrets() []string
}

// WithCredentialFunc calls get for a scheme's secret before each attempt that needs
// it. The scheme "" is that of [WithToken]. Get must be safe for concurrent use.
func WithCredentialFunc(scheme string, get func(context.Context) (string, error)) Option {
	return func(c *config) {
		if get == nil {
			c.reject("the function for a credential is nil")
		}
		c.secrets.setSource(scheme, callback(get))
	}
}

type callback func(context.Context) (string, error)

func (f callback) get(ctx context.Context, _ *exchange, _ credential) (string, error) { return f(ctx) }
func (callback) forget(string) bool                                                   { return false }
func (callback) secrets() []string                                                    { return nil }

// setSource replaces what an earlier option gave for a scheme, or for the token if that is "".
func (s *secrets) setSource(scheme string, from source) {
	if scheme == "" {
		s.token = secret{from: from, origin: "the token", level: s.level}
	} else {
		s.byScheme = withKey(s.byScheme, scheme, secret{from: from, origin: scheme, level: s.level})
	}
	s.hasSources = true
}

// A fetchedSecret is one that a source gave to this call.
type fetchedSecret struct {
	scheme  *scheme
	value   string
	from    source
	attempt int
}

// secret returns a scheme's secret, or a stand-in for one that has yet to be fetched.
func (x *exchange) secret(s *scheme) string { return x.valueOf(s, x.secrets.of(&x.table.api, s)) }

func (x *exchange) valueOf(s *scheme, given secret) string {
	if given.from == nil {
		return given.value
	}
	for _, f := range slices.Backward(x.fetched) {
		if f.scheme.Name == s.Name {
			return f.value
		}
	}
	return mask
}

// fetchCredentials asks the sources of the credentials that the attempt will send.
func (x *exchange) fetchCredentials(ctx context.Context) error {
	a := &x.table.api
	if !x.secrets.hasSources && x.secrets.fromEnv == nil {
		return nil
	}
	chosen, err := x.chooseCredentials()
	for _, c := range a.connectorCredentials() {
		chosen = x.offer(chosen, &c, a.scheme(c.Scheme))
	}
	for i := 0; err == nil && i < len(chosen); i++ {
		err = x.fetch(ctx, chosen[i].scheme, *chosen[i].place, chosen[i].from)
	}
	return err
}

func (x *exchange) fetch(ctx context.Context, s *scheme, c credential, from source) error {
	if from == nil {
		return nil
	}
	start := x.now()
	value, err := from.get(ctx, x, c)
	if value = strings.TrimSpace(value); err == nil && value == "" {
		err = errors.New("it is empty")
	}
	if err == nil {
		x.fetched = append(x.fetched, fetchedSecret{s, value, from, x.last.number})
		return x.stage("credentials", start, nil)
	}
	e := x.fail(CodeCredentialFailed, "not sent: getting a credential failed: ", "")
	text, cause := x.redactError(err)
	e.Message, e.Err = e.Message+text, cause
	return x.stage("credentials", start, e)
}

// renewCredentials reports whether an attempt was refused for a token that can be replaced, which happens once a call.
func (x *exchange) renewCredentials() bool {
	if x.last.status != http.StatusUnauthorized || x.last.renewed || x.last.final {
		return false
	}
	for _, f := range x.fetched {
		if f.attempt == x.last.number && f.from.forget(f.value) {
			x.last.renewed = true
		}
	}
	return x.last.renewed
}
