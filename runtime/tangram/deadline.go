package tangram

import (
	"context"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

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
	if d.span, d.start = span, time.Now(); span > 0 {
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

// left returns the time until this deadline or the context's, whichever is first.
func (d *deadline) left() time.Duration {
	left := time.Duration(math.MaxInt64)
	if d.timer != nil {
		left = d.span - (time.Since(d.start) - time.Duration(d.moved.Load()))
	}
	if end, ok := d.ctx.Deadline(); ok {
		left = min(left, time.Until(end))
	}
	return left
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

// detach takes the body back from net/http, which may read on after a response has come.
func (u *upload) detach() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.body = nil
}

// A download is a response body whose call lasts until it is closed. Only the time spent in Read counts.
type download struct {
	body io.ReadCloser
	x    *exchange
}

func (x *exchange) download(resp *Response) io.ReadCloser {
	x.deadline.held = true
	x.deadline.pause()
	return &download{resp.Body, x}
}

func (d *download) Read(p []byte) (int, error) {
	d.x.deadline.restart()
	n, err := d.body.Read(p)
	if d.x.deadline.pause(); err != nil && !isEnd(err) {
		err = d.x.transportError(err)
	}
	return n, err
}

func (d *download) Close() error {
	defer d.x.deadline.stop()
	return d.body.Close()
}

// isEnd reports whether a body has ended as it should. An error that only wraps io.EOF is a body cut short.
func isEnd(err error) bool { return err == io.EOF } //nolint:errorlint // see above
