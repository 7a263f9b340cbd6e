package tangram

import (
	"bufio"
	"cmp"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// deliver sends a request over the client's connections, and follows the redirects that the rules allow.
func deliver(c *call, r *request, req *http.Request) (*Response, error) {
	if c.entry.Effect != Stateless {
		preventResending(req)
	}
	resp, err := c.roundTrip(c.labelled(req, PurposeCall), false) //nolint:bodyclose // the Response takes it
	if err != nil {
		c.last.noteFailure(err)
		return nil, err
	}
	r.tellListeners(req.URL, resp)
	if !isRedirect(resp.StatusCode) {
		return newResponse(resp), nil
	}
	last, err := followRedirects(c, r, req, resp)
	if err == nil && !c.entry.repeatable() { // it has run, whatever the place that it led to says of the token or the rate
		last.Final = true
	}
	return last, err
}

// userAgent replaces net/http's own, which some servers refuse.
const userAgent = "tangram-go"

// roundTrip sends one request. CrossOrigin is for one that a redirect has led to another origin.
func (c *config) roundTrip(req *http.Request, crossOrigin bool) (*http.Response, error) {
	if _, chosen := req.Header["User-Agent"]; !chosen {
		req.Header["User-Agent"] = []string{userAgent}
	}
	if c.middleware == nil {
		return c.transmit(req, crossOrigin)
	}
	resp, err := c.middleware(req.Clone(req.Context()), func(req *http.Request) (*http.Response, error) { return c.transmit(req, crossOrigin) })
	if err == nil && (resp == nil || resp.Body == nil) {
		return nil, badArgument("a middleware returned neither an error nor a response with a body")
	}
	return resp, err
}

func (c *config) transmit(req *http.Request, crossOrigin bool) (*http.Response, error) {
	if c.httpClient == nil {
		n := c.network
		n.publicOnly = crossOrigin && c.publicOnly && !n.proxies(req) // a proxy is often private itself
		return c.pool(n).RoundTrip(req)
	}
	own := *req
	own.Header = req.Header.Clone() // a cookie jar adds to it
	resp, err := c.httpClient.Do(&own)
	var withURL *url.Error // its text holds the query, and so perhaps a key
	if errors.As(err, &withURL) {
		err = withURL.Err
	}
	return resp, err
}

// sharedPools serve every client without a TLS config, so that a short-lived client leaves nothing behind.
var sharedPools sync.Map

func (c *config) pool(n network) *http.Transport {
	pools := &sharedPools
	if n.tls != nil {
		pools = c.pools
	}
	pool, ok := pools.Load(n)
	if !ok {
		pool, _ = pools.LoadOrStore(n, n.newPool())
	}
	return pool.(*http.Transport)
}

func (n network) proxies(req *http.Request) bool {
	if n.direct {
		return false
	}
	proxy, _ := http.ProxyFromEnvironment(req) // sending reports a bad setting
	return proxy != nil
}

func (n network) newPool() *http.Transport {
	dialer := &net.Dialer{Timeout: 30 * time.Second}
	if n.publicOnly {
		dialer.Control = refusePrivate
	}
	pool := &http.Transport{
		DialContext:         dialer.DialContext,
		TLSClientConfig:     n.tls.Clone(),
		TLSHandshakeTimeout: 30 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConns:        256,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     90 * time.Second,
		// Calls share one HTTP/2 connection, and their timeouts do not close it: only a ping finds it dead.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 10 * time.Second, PingTimeout: 5 * time.Second},
	}
	if !n.direct {
		pool.Proxy = http.ProxyFromEnvironment
	}
	return pool
}

var errPrivateAddress = errors.New("a redirect may not lead to a private address")

// refusePrivate checks the address that is dialled, since a name may resolve differently the second time.
func refusePrivate(_, address string, _ syscall.RawConn) error {
	if to, err := netip.ParseAddrPort(address); err != nil || !isPublic(to.Addr()) {
		return errPrivateAddress
	}
	return nil
}

func newResponse(resp *http.Response) *Response {
	decompress(resp)
	return &Response{Status: resp.StatusCode, Header: resp.Header, Body: resp.Body}
}

// preventResending keeps net/http from sending a mutation again by itself when a kept connection
// drops. It does that for reads and for requests with a key, unless their body cannot be rewound.
func preventResending(req *http.Request) {
	for _, name := range [...]string{idempotencyKey, "X-Idempotency-Key"} {
		if values, ok := req.Header[name]; ok && req.Body != nil {
			req.GetBody = nil
		} else if ok { // an empty body would be sent in chunks, so hide the key: it looks for this spelling only
			delete(req.Header, name)
			req.Header[strings.ToLower(name)] = values
		}
	}
	if isRead(req.Method) || req.Method == http.MethodOptions || req.Method == http.MethodTrace {
		req.GetBody = nil
		if req.Body == nil {
			req.Body = io.NopCloser(strings.NewReader(""))
		}
	}
}

const maxRedirects = 5

func isRedirect(status int) bool {
	return status >= 301 && status <= 303 || status == 307 || status == 308
}

// followRedirects returns the last response, which is a redirect if the rules forbid following it.
func followRedirects(c *call, r *request, req *http.Request, resp *http.Response) (*Response, error) {
	crossOrigin := false // once the origin is left, nothing of the caller's is sent again
	for hops := 0; isRedirect(resp.StatusCode); hops++ {
		to, refusal := redirectTarget(c, r, req, resp, hops)
		if refusal != "" {
			last := newResponse(resp)
			last.note = "the redirect was not followed, because " + refusal
			return last, nil
		}
		discard(resp.Body)
		req = req.Clone(req.Context())
		crossOrigin = crossOrigin || !sameOrigin(to, req.URL)
		if crossOrigin {
			req.Header = crossOriginHeaders(req.Header)
		}
		to.RawQuery = redirectQuery(to.RawQuery, r.secretQuery, crossOrigin)
		req.URL, req.Host, c.url = to, to.Host, to
		var err error
		if !crossOrigin {
			if err := signRedirect(c, r, req); err != nil {
				return nil, err
			}
		}
		resp, err = c.roundTrip(c.labelled(req, PurposeRedirect), crossOrigin) //nolint:bodyclose // the next turn or the Response takes it
		if err != nil {
			c.last.broken = isTransient(err)
			return nil, err
		}
		if !crossOrigin {
			r.tellListeners(req.URL, resp)
		}
	}
	return newResponse(resp), nil
}

func redirectTarget(c *call, r *request, req *http.Request, resp *http.Response, hops int) (to *url.URL, refusal string) {
	location := resp.Header.Get("Location")
	to, err := req.URL.Parse(location)
	switch {
	case c.table.api.isManifest():
		return nil, "calls to a manifest package follow none"
	case !isRead(req.Method) || r.hasBody:
		return nil, "only a GET or a HEAD without a body follows one"
	case hops == maxRedirects:
		return nil, "five came before it"
	case location == "" || err != nil || to.User != nil || to.Hostname() == "" || len(to.String()) > c.limits.URLBytes:
		return nil, "its Location is not a usable URL"
	case leavesBase(c.operation, to):
		return nil, "it leads out of the base URL"
	case sameOrigin(to, req.URL):
		return to, redirectRefusal(c, req.Method, to)
	case !slices.Contains(c.entry.Redirects, resp.StatusCode):
		return nil, "it leads to another origin and the operation does not declare it"
	case to.Scheme != "https":
		return nil, "it leads to another origin without https"
	case c.publicOnly && !c.isPublicHost(req.Context(), to.Hostname()):
		return nil, "it does not lead to a public address"
	}
	return to, ""
}

// redirectRefusal says why the policy forbids a redirect within the origin, or returns "".
func redirectRefusal(c *call, method string, to *url.URL) string {
	action, err := deniedActionAt(c, method, to)
	if err != nil {
		return err.Error()
	} else if action != "" {
		return "it leads to " + string(action) + ", which the policy does not allow"
	}
	if fault, err := c.enforcer().judgeLink(c, method, to); err != nil {
		return err.Error()
	} else if fault != nil {
		return "it leaves the scope: " + fault.Reason
	}
	return ""
}

func crossOriginHeaders(header http.Header) http.Header {
	kept := make(http.Header)
	for _, name := range []string{"Accept", "Accept-Encoding", "Range", "User-Agent"} {
		if values, ok := header[name]; ok {
			kept[name] = values
		}
	}
	return kept
}

// redirectQuery gives the query its credentials within the origin, and elsewhere takes out any that a Location echoes.
func redirectQuery(query string, credentials []pair, crossOrigin bool) string {
	if len(credentials) == 0 {
		return query
	}
	fields := slices.DeleteFunc(strings.Split(query, "&"), func(field string) bool {
		plain, _ := url.QueryUnescape(field) // what cannot be read is not ours
		return field == "" || slices.ContainsFunc(credentials, func(c pair) bool { return plain == c.key+"="+c.value || plain == c.key+"="+redacted })
	})
	var own pairList
	if !crossOrigin {
		for _, c := range credentials {
			own.set(c.key, c.value)
		}
	}
	return own.join(strings.Join(fields, "&"), "&")
}

// leavesBase reports whether a raw request is being led out of the base URL.
func leavesBase(op operation, to *url.URL) bool {
	if !op.entry.isRaw() {
		return false
	}
	base, err := chooseEndpoint(op, false)
	return err != nil || !sameOrigin(to, base.url) || !strings.HasPrefix(to.EscapedPath()+"/", base.path+"/") || countDotSegments(to.Path) > 0
}

// isPublicHost reports whether every address of host is public.
func (c *config) isPublicHost(ctx context.Context, host string) bool {
	if addr, err := netip.ParseAddr(host); err == nil || isLoopback(host) {
		return isPublic(addr)
	}
	addrs, err := c.lookup(ctx, "ip", host)
	return err == nil && len(addrs) > 0 && !slices.ContainsFunc(addrs, func(a netip.Addr) bool { return !isPublic(a) })
}

func isPublic(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	within := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) }
	switch raw := addr.As16(); {
	case within("64:ff9b::/96"): // NAT64 and 6to4 lead to the IPv4 address in them
		return isPublic(netip.AddrFrom4([4]byte(raw[12:])))
	case within("2002::/16"):
		return isPublic(netip.AddrFrom4([4]byte(raw[2:6])))
	case addr.Is6():
		return within("2000::/3") && !within("2001::/32")
	}
	reserved := []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4"}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !slices.ContainsFunc(reserved, within)
}

// decompress unpacks what net/http has not: deflate, and gzip where the caller set Accept-Encoding or Range.
func decompress(resp *http.Response) {
	var open func(*bufio.Reader) (io.Reader, error)
	switch strings.ToLower(resp.Header.Get("Content-Encoding")) {
	case "gzip", "x-gzip":
		open = func(r *bufio.Reader) (io.Reader, error) { return gzip.NewReader(r) }
	case "deflate":
		open = openDeflate
	}
	if open != nil && resp.StatusCode != http.StatusPartialContent {
		resp.Header.Del("Content-Encoding")
		resp.Header.Del("Content-Length")
		resp.Body = &compressedBody{ReadCloser: resp.Body, open: open}
	}
}

// openDeflate reads the zlib format, which the standard means, or the raw stream that some servers send instead.
func openDeflate(r *bufio.Reader) (io.Reader, error) {
	head, err := r.Peek(2)
	switch {
	case len(head) == 0:
		return nil, err
	case len(head) == 2 && head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0:
		return zlib.NewReader(r)
	}
	return flate.NewReader(r), nil
}

// A compressedBody is opened by its first Read, so that waiting for it counts as reading.
type compressedBody struct {
	io.ReadCloser
	open     func(*bufio.Reader) (io.Reader, error)
	unpacked io.Reader
	err      error
}

func (b *compressedBody) Read(p []byte) (int, error) {
	if b.unpacked == nil && b.err == nil {
		b.unpacked, b.err = b.open(bufio.NewReader(b.ReadCloser))
	}
	if b.err != nil {
		return 0, b.err
	}
	return b.unpacked.Read(p)
}

func sameOrigin(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		if u.Scheme == "https" {
			return cmp.Or(u.Port(), "443")
		}
		return cmp.Or(u.Port(), "80")
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}
