package tangram

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// send makes a permitted call within its deadline, and hands a successful response to read.
func send(ctx context.Context, c *call, read func(*Response) error) error {
	ctx = c.deadline.begin(ctx, c.limits.Timeout)
	defer func() {
		if !c.deadline.held {
			c.deadline.stop()
		}
	}()
	if c.retry == nil {
		return sendOnce(ctx, c, read)
	}
	return c.retry(ctx, c, read)
}

// sendOnce makes one attempt.
func sendOnce(ctx context.Context, c *call, read func(*Response) error) error {
	if err := ctx.Err(); err != nil {
		c.last.unsent = true
		return transportError(c, err)
	}
	transport, start := c.transport, c.now()
	if c.wrapTransport != nil {
		transport = c.wrapTransport(transport)
	}
	resp, err := transport.Send(ctx, exportCall(c))
	if err != nil {
		c.last.cause = err
		err = transportError(c, err)
		c.last.unsent = c.last.unsent || !errors.As(err, new(*TransportError)) // a transport's own error says what happened
		return c.stage("send", start, err)
	}
	if err := c.stage("send", start, receive(c, resp)); err != nil {
		return err
	}
	start = c.now()
	return c.stage("read", start, read(resp))
}

// An attempt is what is known of one sending.
type attempt struct {
	number  int
	status  int // 0 without a response
	header  http.Header
	final   bool  // the transport wants no retry
	unsent  bool  // the server cannot have seen it
	broken  bool  // the connection failed in a way that may be transient
	renewed bool  // this or an earlier attempt followed a rejected token
	lapsed  bool  // the server has refused a session that a new login may replace
	cause   error // the transport's
	upload  *upload
}

// A deadline ends a call that has taken too long. Unlike a context's it can
// move, so that a file or a stream is bounded by its silences and not its length.
type deadline struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer // nil without a timeout
	span   time.Duration
	start  time.Time
	moved  atomic.Int64 // by how much start has been put off
	held   bool         // a download will stop it
}

func (d *deadline) begin(ctx context.Context, span time.Duration) context.Context {
	d.ctx, d.cancel = context.WithCancelCause(ctx)
	d.span, d.start = span, time.Now()
	if span > 0 {
		d.timer = time.AfterFunc(span, func() { d.cancel(context.DeadlineExceeded) })
	}
	return d.ctx
}

func (d *deadline) restart() {
	if d.timer != nil && d.ctx.Err() == nil {
		d.moved.Store(int64(time.Since(d.start)))
		d.timer.Reset(d.span)
	}
}

func (d *deadline) pause() {
	if d.timer != nil {
		d.timer.Stop()
	}
}

func (d *deadline) stop() {
	d.pause()
	d.cancel(nil)
}

func (d *deadline) expired() bool {
	return d.ctx != nil && context.Cause(d.ctx) == context.DeadlineExceeded //nolint:errorlint // the very value that the timer gives
}

// An upload is a streamed request body, whose progress puts off the deadline.
type upload struct {
	mu       sync.Mutex
	body     io.Reader
	deadline *deadline
}

func (u *upload) Read(p []byte) (int, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.body == nil {
		return 0, io.ErrClosedPipe
	}
	u.deadline.restart()
	return u.body.Read(p)
}

// Close leaves a file open, since its owner closes it.
func (u *upload) Close() error { return nil }

// HTTPTransport returns the default transport, for another to wrap. It renders
// a call, adds credentials and sends it under the options of the call's client.
func HTTPTransport() Transport { return httpTransport{} }

type httpTransport struct{}

func (httpTransport) Send(ctx context.Context, call Call) (*Response, error) {
	c := call.state
	if c == nil {
		return nil, badArgument("a Call must come from a client")
	}
	c.last.unsent = true
	if c.fetchCredentials != nil {
		if err := c.fetchCredentials(ctx, c); err != nil {
			return nil, err
		}
	}
	r, err := render(c)
	if err != nil {
		return nil, err
	}
	c.url, c.last.unsent = r.url, false
	req := newHTTPRequest(ctx, c, r)
	if c.deliver != nil {
		return c.deliver(c, r, req)
	}
	resp, err := http.DefaultTransport.RoundTrip(req) //nolint:bodyclose // the Response takes it
	if err != nil {
		return nil, err
	}
	return &Response{Status: resp.StatusCode, Header: resp.Header, Body: resp.Body}, nil
}

func newHTTPRequest(ctx context.Context, c *call, r *request) *http.Request {
	req := http.Request{
		Method: r.method, URL: r.url, Host: r.url.Host, Header: r.header,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
	}
	if len(r.data) > 0 {
		req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(r.data)), r.length
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(r.data)), nil }
	} else if r.length != 0 {
		c.last.upload = &upload{body: r.reader, deadline: &c.deadline}
		req.Body, req.ContentLength = c.last.upload, r.length
	}
	return req.WithContext(ctx)
}

func isRead(method string) bool { return method == http.MethodGet || method == http.MethodHead }

// discard reads what little a body should hold, so that its connection is kept.
func discard(body io.ReadCloser) {
	_, _ = io.CopyN(io.Discard, body, 64<<10)
	_ = body.Close()
}
