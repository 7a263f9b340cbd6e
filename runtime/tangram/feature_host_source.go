package tangram

import "context"

// A SecretSource gives a host's stored secret for a scheme. It must be safe for concurrent use.
type SecretSource interface {
	// Secret is asked before each attempt, with the origin that the attempt goes to.
	Secret(ctx context.Context, origin string) (string, error)
	// Reject hears that a secret was answered with 401, and reports whether to ask for another. That happens once a call.
	Reject(secret string) bool
	// Related returns what else must stay out of errors and answers.
	Related() []string
}

// WithSecretSource is like [WithCredentialFunc], for a secret that is bound to an origin or can be renewed.
func WithSecretSource(scheme string, from SecretSource) Option {
	return func(c *config) { c.secrets.setSource(scheme, hostSource{from}) }
}

type hostSource struct{ SecretSource }

// get names the call's own endpoint, since a link or a redirect that leaves its origin gets no credential.
func (s hostSource) get(ctx context.Context, c *call, _ credential) (string, error) {
	base, err := chooseEndpoint(c.operation, true)
	if err != nil {
		return mask, nil //nolint:nilerr // rendering fails next, with the same error and its remedy
	}
	return s.Secret(ctx, base.origin)
}

func (s hostSource) forget(secret string) bool { return s.Reject(secret) }

func (s hostSource) secrets() []string { return s.Related() }
