package tangram

import (
	"cmp"
	"context"
	"crypto/tls"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

func withKey[V any](m map[string]V, key string, value V) map[string]V {
	changed := make(map[string]V, len(m)+1)
	maps.Copy(changed, m)
	changed[key] = value
	return changed
}

func (l Limits) or(other Limits) Limits {
	return Limits{
		URLBytes:      cmp.Or(l.URLBytes, other.URLBytes),
		HeaderBytes:   cmp.Or(l.HeaderBytes, other.HeaderBytes),
		RequestBytes:  cmp.Or(l.RequestBytes, other.RequestBytes),
		ResponseBytes: cmp.Or(l.ResponseBytes, other.ResponseBytes),
		EventBytes:    cmp.Or(l.EventBytes, other.EventBytes),
		Depth:         cmp.Or(l.Depth, other.Depth),
		Timeout:       cmp.Or(l.Timeout, other.Timeout),
	}
}

func (l Limits) negative() bool {
	return min(l.URLBytes, l.HeaderBytes, l.RequestBytes, l.ResponseBytes, l.EventBytes, l.Depth) < 0 || l.Timeout < 0
}

// WithBaseURL replaces the API's server, and the servers of single operations
// that are on its host. A loopback URL replaces every server. Its path is a prefix.
func WithBaseURL(url string) Option {
	return func(c *config) { c.baseURL = c.endpoint("the base URL", url) }
}

// WithServerURL replaces the server of the operations that declare one of their own on host.
func WithServerURL(host, url string) Option {
	return func(c *config) {
		c.serverURLs = withKey(c.serverURLs, strings.ToLower(host), c.endpoint("the URL for "+host, url))
	}
}

func (c *config) endpoint(what, url string) *endpoint {
	e, err := parseEndpoint(url)
	if err != nil {
		c.reject("%s %v", what, err)
	}
	return e
}

// WithPolicy replaces the policy, which is otherwise the one given at generation, or read-only.
// Its pins, rules and hidden fields are added to those that are in force.
func WithPolicy(p Policy) Option {
	p.Allow, p.Confirmed, p.Deny = slices.Clone(p.Allow), slices.Clone(p.Confirmed), slices.Clone(p.Deny)
	addScope := p.scopeOption()
	return func(c *config) {
		c.policy = &p
		addScope(c)
	}
}

// WithTimeout bounds a call, with its retries, from sending to the end of the response. For a file
// or a stream it bounds each wait for more instead. Zero leaves the bound to the context.
func WithTimeout(d time.Duration) Option {
	return func(c *config) {
		if d < 0 {
			c.reject("the timeout %v is negative", d)
		}
		c.limits.Timeout = d
	}
}

// WithLimits changes the limits that are not zero in l.
func WithLimits(l Limits) Option {
	return func(c *config) {
		if l.negative() {
			c.reject("a limit is negative: %+v", l)
		}
		c.limits = l.or(c.limits)
	}
}

// WithHeader sets a request header. It replaces an input of the same name, or a credential that was given less directly.
func WithHeader(name, value string) Option {
	return func(c *config) {
		key := http.CanonicalHeaderKey(name)
		switch {
		case !isToken(name):
			c.reject("a header name may hold only letters, digits and %s", tokenMarks)
		case isFramingHeader(key):
			c.reject("the header %s belongs to the connection and cannot be set", key)
		case hasControl(value):
			c.reject("the value of the header %s holds a line break or another control character", key)
		}
		c.header = withKey(c.header, key, value)
		c.secrets.headerLevels = withKey(c.secrets.headerLevels, key, c.secrets.level)
	}
}

// WithAccept asks for another media type than the one that the operation declares.
func WithAccept(mediaType string) Option { return WithHeader("Accept", mediaType) }

// WithTransport replaces HTTP. Validation, the policy, limits on the response and audit still apply.
func WithTransport(t Transport) Option {
	return func(c *config) {
		if t == nil {
			c.reject("the transport is nil")
		}
		c.transport = t
	}
}

// WithHTTPClient sends requests through client, under this package's rules for
// redirects and credentials. WithProxy and WithTLSConfig then have no effect.
func WithHTTPClient(client *http.Client) Option {
	return func(c *config) {
		c.httpClient = nil
		if client != nil {
			own := *client
			own.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
			c.httpClient = &own
		}
	}
}

// WithProxy says whether HTTPS_PROXY, HTTP_PROXY and NO_PROXY are honoured, as they are by default.
func WithProxy(on bool) Option {
	return func(c *config) { c.network.direct = !on }
}

// WithTLSConfig sets private certificate authorities or a client certificate.
// Connections are pooled for each config, so reuse it.
func WithTLSConfig(tlsConfig *tls.Config) Option {
	return func(c *config) { c.network.tls = tlsConfig }
}

// WithoutPrivateRedirects refuses a redirect to another origin whose address is
// not public. Set it wherever an agent chooses the calls.
func WithoutPrivateRedirects() Option {
	return func(c *config) { c.publicOnly = true }
}

// WithErrorBodies says whether the message of an [APIError] quotes a 4xx body, and the URL of a 404.
// By default it does, except for a manifest package.
func WithErrorBodies(on bool) Option {
	return func(c *config) { c.errorBodies = &on }
}

// WithServerErrorBodies has the message of an [APIError] quote a 5xx body wherever it would a 4xx one.
// Such a body may hold a stack trace, so this is for a message that a person reads.
func WithServerErrorBodies() Option {
	return func(c *config) { c.serverErrorBodies = true }
}

// WithAudit adds a function that receives one event for each call, refused or not. See [AuditLog].
func WithAudit(record func(AuditEvent)) Option {
	return func(c *config) {
		if record != nil {
			c.auditors = append(slices.Clip(c.auditors), record)
		}
	}
}

// WithPrincipal names the caller in audit events. Both default to "local-user".
func WithPrincipal(id, kind string) Option {
	return func(c *config) { c.principal = [2]string{id, kind} }
}

// OnResponse adds a function that sees the status and headers of each call's last response, success or not.
func OnResponse(observe func(status int, header http.Header)) Option {
	return func(c *config) {
		if observe != nil {
			c.observers = append(slices.Clip(c.observers), observe)
		}
	}
}

// WithRetries says how often a call that is safe to repeat is sent again after a transient failure,
// and any call after a rate limit. The default is 2.
func WithRetries(n int) Option {
	return func(c *config) {
		if n < 0 {
			c.reject("the number of retries, %d, is negative", n)
		}
		c.retries = n
	}
}

// WithBackoff sets the first wait between attempts, and the most that it doubles to. The defaults are 0.5 s and 8 s.
func WithBackoff(first, most time.Duration) Option {
	return func(c *config) {
		if first <= 0 || most < first {
			c.reject("a backoff must be positive and its first wait no longer than its longest, unlike %v and %v", first, most)
		}
		c.firstWait, c.longestWait = first, most
	}
}

// WithIdempotencyKey sets the header that the operation declares for the key, or else
// Idempotency-Key. Only a declared header makes a call safe to retry.
func WithIdempotencyKey(key string) Option { return WithHeader(idempotencyKey, key) }

// WithMiddleware adds a middleware, inside those added before it.
func WithMiddleware(inner Middleware) Option {
	return func(c *config) {
		outer := c.middleware
		switch {
		case inner == nil:
		case outer == nil:
			c.middleware = inner
		default:
			c.middleware = func(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
				return outer(req, func(req *http.Request) (*http.Response, error) { return inner(req, next) })
			}
		}
	}
}

// WithTrace adds a function that receives the trace of each call, and of each page, when it ends.
func WithTrace(receive func(context.Context, Trace)) Option {
	return func(c *config) {
		if receive != nil {
			c.tracers = append(slices.Clip(c.tracers), receive)
		}
	}
}

const tokenMarks = "!#$%&'*+-.^_`|~"

// isToken reports whether s can be the name of a header.
func isToken(s string) bool {
	for i := range len(s) {
		if !isAlphanumeric(s[i]) && strings.IndexByte(tokenMarks, s[i]) < 0 {
			return false
		}
	}
	return s != ""
}

func isFramingHeader(name string) bool {
	switch name {
	case "Host", "Connection", "Content-Length", "Keep-Alive", "Proxy-Authorization", "Proxy-Connection",
		"Te", "Trailer", "Transfer-Encoding", "Upgrade":
		return true
	}
	return false
}

// AllowAll returns the policy that allows and confirms everything.
func AllowAll() Policy { return Permit("*") }

// Permit returns the policy that allows and confirms the given actions, besides reads.
func Permit(actions ...Action) Policy {
	return Policy{Allow: slices.Clone(actions), Confirmed: slices.Clone(actions)}
}

func defaultLimits() Limits {
	return Limits{
		URLBytes: 16 << 10, HeaderBytes: 64 << 10, RequestBytes: 32 << 20, ResponseBytes: 64 << 20,
		EventBytes: 16 << 20, Depth: 256, Timeout: 60 * time.Second,
	}
}
