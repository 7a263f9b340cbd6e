package tangram

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// sendWithRetries makes attempts until one succeeds or none may follow.
func sendWithRetries(ctx context.Context, c *call, read func(*Response) error) error {
	rewind, retries, uncertain := markFiles(c.args.body, &c.last), 0, false
	for c.last.number = 1; ; c.last = (attempt{number: c.last.number + 1, renewed: c.last.renewed}) {
		err := sendOnce(ctx, c, read)
		if err == nil {
			return nil
		}
		uncertain = uncertain || c.last.uncertain()
		c.last.broken = c.last.broken || errors.As(c.last.cause, new(*net.OpError)) && isTransient(c.last.cause)
		if (renewCredentials(c) || acceptAnyType(c)) && rewind() {
			continue
		}
		wait, ok := backoff(c.operation, &c.last, retries)
		if !ok || wait >= c.deadline.left() || c.deadline.held || ctx.Err() != nil || !mayRetry(c.operation, &c.last, retries) || !rewind() {
			return c.entry.markUncertain(uncertain, c.last.noteRateLimit(err))
		}
		if err := sleep(ctx, c, wait); err != nil {
			return c.entry.markUncertain(uncertain, err)
		}
		retries++
	}
}

func mayRetry(op operation, a *attempt, retries int) bool {
	e := op.entry
	switch {
	case retries >= op.retries, e.Retry.Disabled, a.final:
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

// backoff returns how long to wait, and false if the server asks for too long.
func backoff(op operation, a *attempt, retries int) (time.Duration, bool) {
	if wait, ok := a.askedWait(); ok {
		return wait, wait <= maxRetryAfter
	}
	spec := &op.entry.Retry
	wait := cmp.Or(op.firstWait, time.Duration(spec.InitialMs)*time.Millisecond, 500*time.Millisecond)
	longest := cmp.Or(op.longestWait, time.Duration(spec.MaxMs)*time.Millisecond, 8*time.Second)
	for ; retries > 0 && wait < longest; retries-- {
		wait *= 2
	}
	return time.Duration(float64(min(wait, longest)) * (1 - mathrand.Float64()/4)), true
}

// maxRetryAfter is the longest that a server can make a call wait, whatever the timeout.
const maxRetryAfter = 2 * time.Minute

func (r *retrySpec) lists(status int) bool {
	if r.Statuses == nil {
		return slices.Contains([]int{408, 429, 500, 502, 503, 504}, status)
	}
	return status >= 400 && (slices.Contains(r.Statuses, strconv.Itoa(status)) || slices.Contains(r.Statuses, strconv.Itoa(status/100)+"XX"))
}

// repeatable reports whether a call may be sent again although the server has acted on it.
func (e *entry) repeatable() bool {
	return e.Effect == Stateless || e.Idempotent && e.Effect == Reversible
}

// acceptAnyType reports whether the server cannot produce the declared types, and then asks for any.
// Some servers find that out only after they have acted.
func acceptAnyType(c *call) bool {
	if c.last.status != http.StatusNotAcceptable || c.last.final || c.header["Accept"] != "" || !c.entry.repeatable() {
		return false
	}
	c.config = c.with([]Option{WithAccept("*/*")})
	return true
}

func sleep(ctx context.Context, c *call, wait time.Duration) (err error) {
	start := c.now()
	select {
	case <-time.After(wait):
	case <-ctx.Done():
		err = transportError(c, ctx.Err())
	}
	return c.stage("wait", start, err)
}

// markFiles returns a function that puts each file back where it is now, if all can seek.
func markFiles(body any, last *attempt) (rewind func() bool) {
	if !holdsFile(body) {
		return func() bool { return true }
	}
	var seekers []io.Seeker
	var offsets []int64
	for _, file := range filesIn(body) {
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
		if last.upload != nil {
			last.upload.detach()
		}
		for i, seeker := range seekers {
			if _, err := seeker.Seek(offsets[i], io.SeekStart); err != nil {
				return false
			}
		}
		return true
	}
}

// filesIn returns the files in v, in order.
func filesIn(v any) (files []File) {
	if file, ok := v.(File); ok {
		return []File{file}
	}
	anyChild(v, func(child any) bool {
		files = append(files, filesIn(child)...)
		return false
	})
	return files
}

// detach takes the body back from net/http, which may read on after a response has come.
func (u *upload) detach() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.body = nil
}

// markUncertain makes the error of a mutation say that the server may have acted.
func (e *entry) markUncertain(uncertain bool, err error) error {
	if !uncertain || e.Effect == Stateless {
		return err
	}
	var failed *Error
	var api *APIError
	answered := errors.As(err, &api) && api.Status/100 == 2 || errors.As(err, new(*DecodeError))
	if !answered && errors.As(err, &failed) && failed.Action == e.Action && !failed.MayHaveHappened {
		failed.MayHaveHappened = true
		failed.Message += "; it may have happened, so check before calling again"
	}
	return err
}

// uncertain reports whether a failed attempt may have been acted on.
func (a *attempt) uncertain() bool {
	return !a.unsent && (a.status == 0 || a.status >= 500 || a.status/100 == 2)
}

// noteFailure classifies the failure of a call's first request.
func (a *attempt) noteFailure(err error) {
	var op *net.OpError
	var certificate *tls.CertificateVerificationError
	a.broken = isTransient(err)
	a.unsent = errors.As(err, &certificate) || errors.As(err, &op) && (op.Op == "dial" || op.Op == "proxyconnect")
}

// isTransient reports whether the failure of a request is one that waiting could fix.
func isTransient(err error) bool {
	var op *net.OpError
	var dns *net.DNSError
	var certificate *tls.CertificateVerificationError
	permanent := errors.As(err, &certificate) || errors.As(err, &dns) && dns.IsNotFound ||
		errors.As(err, &op) && op.Op == "remote error" || errors.Is(err, errPrivateAddress)
	return !permanent
}

// rateLimited reports whether the server has refused an attempt for coming too soon, and so has not acted on it.
func (a *attempt) rateLimited() bool {
	if a.status != http.StatusForbidden {
		return a.status == http.StatusTooManyRequests
	}
	remaining, known := rateLimitValue(a.header, "remaining", "r")
	return a.header.Get("Retry-After") != "" || known && remaining == 0
}

// askedWait returns how long the server wants to be left alone, if it says.
func (a *attempt) askedWait() (time.Duration, bool) {
	if wait, ok := retryAfter(a.header); ok || !a.rateLimited() {
		return wait, ok
	}
	if remaining, _ := rateLimitValue(a.header, "remaining", "r"); remaining > 0 { // the reset is another limit's
		return 0, false
	}
	seconds, _ := rateLimitValue(a.header, "reset", "t")
	if seconds > 1e12 { // a Unix time in milliseconds
		seconds /= 1000
	}
	if seconds > 1e9 { // a Unix time
		seconds -= float64(serverTime(a.header).UnixMilli()) / 1000
	}
	return secondsToWait(seconds), seconds > 0
}

// rateLimitValue reads the header RateLimit-NAME in its usual spellings, or else NAME= or its short form in RateLimit.
func rateLimitValue(header http.Header, name, short string) (float64, bool) {
	for _, prefix := range []string{"RateLimit-", "X-RateLimit-", "X-Rate-Limit-"} {
		if n, ok := parseAmount(header.Get(prefix + name)); ok {
			return n, true
		}
	}
	for field := range strings.FieldsFuncSeq(header.Get("RateLimit"), func(c rune) bool { return c == ',' || c == ';' }) {
		if key, value, _ := strings.Cut(strings.TrimSpace(field), "="); key == name || key == short {
			return parseAmount(value)
		}
	}
	return 0, false
}

func parseAmount(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && n >= 0
}

func retryAfter(header http.Header) (time.Duration, bool) {
	text := header.Get("Retry-After")
	if seconds, ok := parseAmount(text); ok {
		return secondsToWait(seconds), true
	}
	then, err := http.ParseTime(text)
	return max(then.Sub(serverTime(header)), 0), err == nil
}

// serverTime prefers the server's clock, which may differ from ours.
func serverTime(header http.Header) time.Time {
	if now, err := http.ParseTime(header.Get("Date")); err == nil {
		return now
	}
	return time.Now()
}

func secondsToWait(seconds float64) time.Duration {
	return time.Duration(min(max(seconds, 0), 1e6) * float64(time.Second))
}

// noteRateLimit makes the error of a call that ends at a rate limit say when that is lifted.
func (a *attempt) noteRateLimit(err error) error {
	var api *APIError
	if wait, _ := a.askedWait(); wait > 0 && a.rateLimited() && errors.As(err, &api) {
		api.Message += fmt.Sprintf("; the rate limit is lifted in %.0f s", math.Ceil(wait.Seconds()))
	}
	return err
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

// chooseKey returns the idempotency key that every attempt of a call sends, or "" if its operation takes none.
func chooseKey(op operation, args arguments) string {
	name := op.entry.KeyHeader
	if name == "" {
		return ""
	}
	key := cmp.Or(op.header[name], op.header[idempotencyKey])
	for _, arg := range args.params {
		if arg.In == inHeader && arg.Wire == name {
			key = cmp.Or(key, plainText(arg.value))
		}
	}
	if key == "" {
		return newKey()
	}
	return key
}

// newKey returns a random UUID, the form that some servers insist on.
func newKey() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
