package tangram

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// WithRetries says how often a call that is safe to repeat is sent again after a passing fault,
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

type retrySpec struct {
	Disabled  bool     `json:"disabled"`
	Statuses  []string `json:"statuses"`
	InitialMs int      `json:"initialMs"`
	MaxMs     int      `json:"maxMs"`
}

// maxRetryAfter is the longest that a server can make a call wait, whatever the timeout.
const maxRetryAfter = 2 * time.Minute

// An attempt is what is known of one sending.
type attempt struct {
	number  int
	status  int // 0 without a response
	header  http.Header
	final   bool // the transport wants no retry
	unsent  bool // the server cannot have seen it
	broken  bool // the connection failed in a way that may pass
	renewed bool // this or an earlier attempt followed a rejected token
	upload  *upload
}

// uncertain reports whether a failed attempt may have been acted on.
func (a *attempt) uncertain() bool {
	return !a.unsent && (a.status == 0 || a.status >= 500 || a.status/100 == 2)
}

// noteFailure sorts the failure of a call's first request.
func (a *attempt) noteFailure(err error) {
	var op *net.OpError
	var certificate *tls.CertificateVerificationError
	a.broken = mayPass(err)
	a.unsent = errors.As(err, &certificate) || errors.As(err, &op) && (op.Op == "dial" || op.Op == "proxyconnect")
}

// mayPass reports whether the failure of a request is one that waiting could fix.
func mayPass(err error) bool {
	var op *net.OpError
	var dns *net.DNSError
	var certificate *tls.CertificateVerificationError
	lasting := errors.As(err, &certificate) || errors.As(err, &dns) && dns.IsNotFound ||
		errors.As(err, &op) && op.Op == "remote error" || errors.Is(err, errPrivateAddress)
	return !lasting
}

// persist makes attempts until one succeeds or none may follow.
func (x *exchange) persist(ctx context.Context, read func(*Response) error) error {
	rewind, retries, uncertain := x.markFiles(), 0, false
	for x.last.number = 1; ; x.last = (attempt{number: x.last.number + 1, renewed: x.last.renewed}) {
		err := x.try(ctx, read)
		if err == nil {
			return nil
		}
		uncertain = uncertain || x.last.uncertain()
		if (x.renewCredentials() || x.acceptAnyType()) && rewind() {
			continue
		}
		wait, ok := x.backoff(retries)
		if !ok || ctx.Err() != nil || !x.mayRetry(retries) || !rewind() {
			return x.warnIf(uncertain, x.last.noteRateLimit(err))
		}
		if err := x.sleep(ctx, wait); err != nil {
			return x.warnIf(uncertain, err)
		}
		retries++
	}
}

func (x *exchange) mayRetry(retries int) bool {
	e, a := x.entry, &x.last
	switch {
	case retries >= x.retries, e.Retry.Disabled, a.final, x.deadline.held:
		return false
	case a.rateLimited():
		return e.Retry.lists(http.StatusTooManyRequests) || e.Retry.lists(a.status)
	case !e.Retry.lists(a.status) && (!a.broken || a.status >= 300):
		return false
	case e.Effect == Stateless, e.KeyHeader != "":
		return true
	}
	// DELETE is idempotent, but a second one could remove what was made after the first.
	return e.Idempotent && (e.Effect != Irreversible || !a.uncertain())
}

// repeatable reports whether a call may be sent again although the server has acted on it.
func (e *entry) repeatable() bool {
	return e.Effect == Stateless || e.Idempotent && e.Effect == Reversible
}

// acceptAnyType reports whether the server cannot produce the declared types, and then asks for any.
// Some servers find that out only after they have acted.
func (x *exchange) acceptAnyType() bool {
	if x.last.status != http.StatusNotAcceptable || x.last.final || x.header["Accept"] != "" || !x.entry.repeatable() {
		return false
	}
	own := x.with([]Option{WithAccept("*/*")})
	x.config = &own
	return true
}

func (r *retrySpec) lists(status int) bool {
	if r.Statuses == nil {
		return slices.Contains([]int{408, 429, 500, 502, 503, 504}, status)
	}
	return status >= 400 && (slices.Contains(r.Statuses, strconv.Itoa(status)) || slices.Contains(r.Statuses, strconv.Itoa(status/100)+"XX"))
}

// backoff returns how long to wait, and whether there is time for that.
func (x *exchange) backoff(retries int) (time.Duration, bool) {
	if wait, ok := x.last.askedWait(); ok {
		return wait, wait <= maxRetryAfter && wait < x.deadline.left()
	}
	spec := &x.entry.Retry
	wait := cmp.Or(x.firstWait, time.Duration(spec.InitialMs)*time.Millisecond, 500*time.Millisecond)
	longest := cmp.Or(x.longestWait, time.Duration(spec.MaxMs)*time.Millisecond, 8*time.Second)
	for ; retries > 0 && wait < longest; retries-- {
		wait *= 2
	}
	wait = time.Duration(float64(min(wait, longest)) * (1 - rand.Float64()/4))
	return wait, wait < x.deadline.left()
}

func (x *exchange) sleep(ctx context.Context, wait time.Duration) (err error) {
	start := x.now()
	select {
	case <-time.After(wait):
	case <-ctx.Done():
		err = x.transportError(ctx.Err())
	}
	return x.stage("wait", start, err)
}

// markFiles returns a function that puts each file back where it is now, if all can seek.
func (x *exchange) markFiles() (rewind func() bool) {
	if !holdsFile(x.args.body) {
		return func() bool { return true }
	}
	var seekers []io.Seeker
	var offsets []int64
	for _, file := range filesIn(x.args.body) {
		seeker, ok := file.Body.(io.Seeker)
		if !ok {
			return func() bool { return false }
		}
		offset, err := seeker.Seek(0, io.SeekCurrent)
		if err != nil {
			return func() bool { return false }
		}
		seekers, offsets = append(seekers, seeker), append(offsets, offset)
	}
	return func() bool {
		if x.last.upload != nil {
			x.last.upload.detach()
		}
		for i, seeker := range seekers {
			if _, err := seeker.Seek(offsets[i], io.SeekStart); err != nil {
				return false
			}
		}
		return true
	}
}

// warnIf makes the error of a mutation say that the server may have acted.
func (x *exchange) warnIf(uncertain bool, err error) error {
	if !uncertain || x.entry.Effect == Stateless {
		return err
	}
	var e *Error
	var api *APIError
	answered := errors.As(err, &api) && api.Status/100 == 2 || errors.As(err, new(*DecodeError))
	if !answered && errors.As(err, &e) && e.Action == x.entry.Action && !e.MayHaveHappened {
		e.MayHaveHappened = true
		e.Message += "; it may have happened, so check before calling again"
	}
	return err
}
