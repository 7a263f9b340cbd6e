package tangram

import (
	"context"
	"crypto/tls"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// An Option configures a client or, given to a method, one call.
type Option func(*config)

// A config is copied for each call that has options, so an option replaces a
// map or a slice and never changes it.
type config struct {
	err error // the first bad option

	baseURL    *endpoint
	serverURLs map[string]*endpoint
	secrets    secrets
	settings   map[string]string
	policy     *Policy // nil: the one in the table
	limits     Limits
	header     map[string]string

	extras      extras
	rawResponse **Response

	retries                int
	firstWait, longestWait time.Duration // zero: as the table says

	middleware Middleware
	transport  Transport
	gateway    gatewayOptions
	httpClient *http.Client
	network    network
	pools      *sync.Map // network to *http.Transport
	publicOnly bool
	lookup     lookupFunc

	auditors          []func(AuditEvent)
	principal         [2]string // id, kind
	observers         []func(status int, header http.Header)
	checkResponses    bool
	agentView         bool
	redactAnswers     bool
	errorBodies       *bool // nil: by the table's origin
	serverErrorBodies bool
	files             fs.FS
	checks            []resultCheck
	tracers           []func(context.Context, Trace)
	rehearse          func(context.Context, *exchange) error // replaces the call, in a dry run
}

func defaultConfig() config {
	return config{
		limits:    defaultLimits(),
		retries:   2,
		transport: httpTransport{},
		pools:     new(sync.Map),
		lookup:    lookupHost,
		principal: [2]string{"local-user", "local-user"},
	}
}

func (c *config) with(opts []Option) config {
	merged := *c
	merged.secrets.level++
	for _, opt := range opts {
		if opt != nil {
			opt(&merged)
		}
	}
	merged.checkGatewaySecrets()
	return merged
}

func (c *config) reject(format string, args ...any) {
	if c.err == nil {
		c.err = badArgument(format, args...)
	}
}

// check holds the options against the table, skipping the costly ones that are as in checked.
func (c *config) check(t *Table, checked *config) error {
	if c.err != nil {
		return c.err
	}
	if err := t.load(); err != nil {
		return err
	}
	if c.policy != checked.policy {
		if err := c.policy.check(t); err != nil {
			return err
		}
	}
	if len(c.serverURLs) != len(checked.serverURLs) {
		if err := checkServerURLs(t, c.serverURLs); err != nil {
			return err
		}
	}
	for _, check := range c.checks[len(checked.checks):] {
		if err := check.action.check(t, "the check's"); err != nil {
			return err
		}
	}
	if err := t.api.checkSettings(c.settings); err != nil {
		return err
	}
	return c.secrets.check(&t.api)
}

func withKey[V any](m map[string]V, key string, value V) map[string]V {
	changed := make(map[string]V, len(m)+1)
	maps.Copy(changed, m)
	changed[key] = value
	return changed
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
func WithPolicy(p Policy) Option {
	p.Allow, p.Confirmed, p.Deny = slices.Clone(p.Allow), slices.Clone(p.Confirmed), slices.Clone(p.Deny)
	return func(c *config) { c.policy = &p }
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

func badArgument(format string, args ...any) error {
	return &Error{Code: CodeInvalidArguments, Message: fmt.Sprintf(format, args...)}
}
