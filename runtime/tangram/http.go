package tangram

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"syscall"
	"time"
)

// HTTPTransport returns the default transport, for another to wrap. It renders
// a call, adds credentials and sends it under the options of the call's client.
func HTTPTransport() Transport { return httpTransport{} }

type httpTransport struct{}

func (httpTransport) Send(ctx context.Context, call Call) (*Response, error) {
	x := call.x
	if x == nil {
		return nil, badArgument("a Call must come from a client")
	}
	x.last.unsent = true
	if err := x.fetchCredentials(ctx); err != nil {
		return nil, err
	}
	r, err := x.render()
	if err != nil {
		return nil, err
	}
	x.url, x.last.unsent = r.url, false
	req := x.newRequest(ctx, r)
	resp, err := x.roundTrip(req, false) //nolint:bodyclose // the Response takes it
	if err != nil {
		x.last.noteFailure(err)
		return nil, err
	}
	if isRedirect(resp.StatusCode) {
		last, err := x.followRedirects(r, req, resp)
		if err == nil && !x.entry.repeatable() { // it has run, whatever the place that it led to says of the token or the rate
			last.Final = true
		}
		return last, err
	}
	return newResponse(resp), nil
}

func (x *exchange) newRequest(ctx context.Context, r *request) *http.Request {
	req := http.Request{
		Method: r.method, URL: r.url, Host: r.url.Host, Header: r.header,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
	}
	if len(r.data) > 0 {
		req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(r.data)), r.length
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(r.data)), nil }
	} else if r.length != 0 {
		x.last.upload = &upload{body: r.reader, deadline: &x.deadline}
		req.Body, req.ContentLength = x.last.upload, r.length
	}
	if x.entry.Effect != Stateless {
		preventResending(&req)
	}
	return req.WithContext(ctx)
}

func isRead(method string) bool { return method == http.MethodGet || method == http.MethodHead }

// userAgent replaces net/http's own, which some servers refuse.
const userAgent = "tangram-go"

// roundTrip sends one request. Abroad is for one that a redirect has led to another origin.
func (c *config) roundTrip(req *http.Request, abroad bool) (*http.Response, error) {
	if _, chosen := req.Header["User-Agent"]; !chosen {
		req.Header["User-Agent"] = []string{userAgent}
	}
	if c.middleware == nil {
		return c.transmit(req, abroad)
	}
	resp, err := c.middleware(req.Clone(req.Context()), func(req *http.Request) (*http.Response, error) { return c.transmit(req, abroad) })
	if err == nil && (resp == nil || resp.Body == nil) {
		return nil, badArgument("a middleware returned neither an error nor a response with a body")
	}
	return resp, err
}

func (c *config) transmit(req *http.Request, abroad bool) (*http.Response, error) {
	if c.httpClient == nil {
		n := c.network
		n.publicOnly = abroad && c.publicOnly && !n.proxies(req) // a proxy is often private itself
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

// A network is the settings that connections must share to be pooled.
type network struct {
	direct     bool
	publicOnly bool
	tls        *tls.Config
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

// CloseIdleConnections closes the connections that are kept for later calls,
// which clients without a TLS config of their own share.
func (c *Client) CloseIdleConnections() {
	if c.config.httpClient != nil {
		c.config.httpClient.CloseIdleConnections()
	}
	for _, pools := range []*sync.Map{&sharedPools, c.config.pools} {
		for _, pool := range pools.Range {
			pool.(*http.Transport).CloseIdleConnections()
		}
	}
}
