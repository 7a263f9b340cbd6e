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

// setSource with nil removes a source, so that the last option for a scheme wins.
func (s *secrets) setSource(scheme string, from source) {
	if from != nil || s.sources[scheme] != nil {
		s.sources = withKey(s.sources, scheme, from)
	}
}

// sourceOf returns nil if the scheme's secret is fixed or missing.
func (x *exchange) sourceOf(s scheme) source {
	switch {
	case s.Name != "" && x.secrets.sources[s.Name] != nil:
		return x.secrets.sources[s.Name]
	case x.secrets.byScheme[s.Name] != "":
		return nil
	case s.Token && x.secrets.sources[""] != nil:
		return x.secrets.sources[""]
	case s.TokenURL != "" && x.secrets.fromEnv != nil && x.secrets.value(&x.table.api, s) == "":
		return x.secrets.fromEnv(s)
	}
	return nil
}

// A fetchedSecret is one that a source gave to this call.
type fetchedSecret struct {
	scheme, value string
	from          source
	attempt       int
}

// secret returns a scheme's secret, or a stand-in for one that has yet to be fetched.
func (x *exchange) secret(s scheme) string {
	if x.sourceOf(s) == nil {
		return x.secrets.value(&x.table.api, s)
	}
	for _, f := range slices.Backward(x.fetched) {
		if f.scheme == s.Name {
			return f.value
		}
	}
	return mask
}

// fetchCredentials asks the sources of the credentials that the attempt will send.
func (x *exchange) fetchCredentials(ctx context.Context) error {
	a := &x.table.api
	if len(x.secrets.sources) == 0 && x.secrets.fromEnv == nil {
		return nil
	}
	if len(a.Schemes) == 0 {
		return x.fetch(ctx, scheme{Token: true}, credential{})
	}
	for _, c := range append(a.connectorCredentials(), x.chooseCredentials()...) {
		if err := x.fetch(ctx, a.scheme(c.Scheme), c); err != nil {
			return err
		}
	}
	return nil
}

func (x *exchange) fetch(ctx context.Context, s scheme, c credential) error {
	from := x.sourceOf(s)
	if from == nil {
		return nil
	}
	start := x.now()
	value, err := from.get(ctx, x, c)
	if value = strings.TrimSpace(value); err == nil && value == "" {
		err = errors.New("it is empty")
	}
	if err == nil {
		x.fetched = append(x.fetched, fetchedSecret{s.Name, value, from, x.last.number})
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

// sourcedSecrets returns the secrets that sources hold, and those that they gave to this call.
func (x *exchange) sourcedSecrets() (values []string) {
	for _, f := range x.fetched {
		if values = append(values, f.value); isBasic(x.table.api.scheme(f.scheme)) {
			values = append(values, basicSecrets(f.value)...)
		}
	}
	for _, s := range append(slices.Clip(x.table.api.Schemes), scheme{Token: true}) {
		if from := x.sourceOf(s); from != nil {
			values = append(values, from.secrets()...)
		}
	}
	return values
}
