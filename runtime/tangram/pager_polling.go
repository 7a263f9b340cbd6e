package tangram

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// PagerPolling waits for the work that a call has started.
var PagerPolling = newPart("pager/polling", struct{}{})

const (
	defaultWaitTimeout = 30 * time.Minute
	firstPollWait      = 500 * time.Millisecond
	longestPollWait    = 15 * time.Second
	declarePolling     = "; declare how it is polled with x-tangram-polling, in the document or an overlay"
)

// ErrStillRunning is the cause of a [TransportError] for a wait that has met its timeout. It wraps [context.DeadlineExceeded].
var ErrStillRunning = fmt.Errorf("the operation may still be running: %w", context.DeadlineExceeded)

// WithWaitTimeout bounds the wait for a long-running operation, from its first answer. The default
// is the context's deadline, or else the document's, or else 30 minutes. The operation itself goes on.
func WithWaitTimeout(timeout time.Duration) Option {
	return func(c *config) {
		if timeout <= 0 {
			c.reject("the wait timeout must be positive, not %v", timeout)
		}
		c.waitTimeout = timeout
	}
}

// WithPollInterval sets the time between polls, which otherwise grows from 0.5 to 15 seconds. A longer Retry-After beats it.
func WithPollInterval(interval time.Duration) Option {
	return func(c *config) {
		if interval <= 0 {
			c.reject("the poll interval must be positive, not %v", interval)
		}
		c.pollInterval = interval
	}
}

// CallAndWait is like [Client.Call], but waits for a long-running operation and returns what that produces.
func (c *Client) CallAndWait(ctx context.Context, ref string, input json.RawMessage, opts ...Option) (result *Result, err error) {
	first, err := c.beginUntyped(ref, input, opts)
	if err != nil {
		return nil, err
	}
	raw := first.rawResponse
	err = startAndWait(ctx, first, func(last *call, resp *Response) (err error) {
		result, err = readUntyped(last, resp)
		return err
	})
	if err == nil && raw != nil {
		result = first.entry.newResult(*raw, KindEmpty, nil)
	}
	return result, err
}

// InvokeAndWait is what a generated method that waits calls, with the arguments of [Client.Invoke].
func (c *Client) InvokeAndWait(ctx context.Context, key string, params, result any, opts []Option) error {
	first, err := c.beginTyped(key, params, opts)
	if err != nil {
		return err
	}
	return startAndWait(ctx, first, func(last *call, resp *Response) (err error) {
		if stream, ok := result.(*io.ReadCloser); ok {
			*stream, err = openDownload(last, resp)
			return err
		}
		return readInto(last, resp, result)
	})
}

// pollingSpec is a binding's "polling" in the call table.
type pollingSpec struct {
	Always, AtOnce, ErrorFails bool
	Started, Error             []string
	Monitors                   []monitor
	Success, Failure, Running  []string
	IntervalMs, TimeoutMs      int64

	Result      Kind
	Accept      string
	ResultTypes []string
	Responses   map[string]*schema
}

type monitor struct {
	pollLink
	Eager, ByCode, Apart bool
	States               [][]string
	Results              []pollLink
	ResultPath           []string
}

type pollLink struct {
	URL      []string
	Own      bool
	Template string
	Values   [][]string
}

// A pollTarget is what a link has come to.
type pollTarget struct {
	link string   // as the server wrote it, or ownLink
	from *url.URL // what it is relative to
	own  bool
}

const ownLink = "."

// A progress is how far a wait has come.
type progress int

const (
	starting progress = iota
	running
	fetching // it has succeeded, and its result is at the target
	over
)

// A waiting is the state of a wait. Each request in it has its own timeout, retries and audit event.
type waiting struct {
	pollingSpec
	first *call
	read  func(*call, *Response) error // takes the result

	progress progress
	monitor  *monitor
	target   pollTarget
	known    any // what links are made of
	state    string
	asked    time.Duration // by the last Retry-After
	sentPath string        // of the last poll, before any redirect
}

// startAndWait starts the work once, and hands the response that holds its result to read.
func startAndWait(ctx context.Context, c *call, read func(*call, *Response) error) error {
	w, err := newWaiting(c, read)
	if err != nil {
		return err
	}
	if err := run(ctx, c, w.readFirst); err != nil || w.progress == over {
		return err
	}
	if err := w.poll(ctx); err != nil || w.progress == over {
		return w.explain(err)
	}
	last := w.nextCall(c.limits.Timeout)
	return w.explain(run(ctx, last, func(resp *Response) error { return w.read(last, resp) }))
}

// newWaiting also makes c read any result as that of the work.
func newWaiting(c *call, read func(*call, *Response) error) (*waiting, error) {
	w := &waiting{first: c, read: read}
	if c.entry.Polling == nil {
		return nil, c.entry.fail(CodeInvalidArguments, "nothing says that it is long-running"+declarePolling, "")
	}
	if err := json.Unmarshal(c.entry.Polling, &w.pollingSpec); err != nil {
		return nil, c.entry.fail(CodeGraphInvalid, "its polling cannot be read: "+err.Error(), "generate the client again")
	}
	if _, relayed := c.transport.(delegate); relayed {
		return nil, c.entry.fail(CodeUnsupportedRequirement, "not started: a gateway does not poll; make the plain call, and then call the action that gives its status", "")
	}
	if raw := c.rawResponse; raw != nil {
		c.config = c.with([]Option{func(c *config) { c.rawResponse = nil }})
		w.read = func(last *call, resp *Response) error { return keepRaw(last, resp, raw) }
	}
	e := *c.entry
	e.Result, e.ResultTypes, e.Responses = w.Result, w.ResultTypes, w.Responses
	e.Mixed, e.ResultForm, e.Failure, e.Paging = false, nil, nil, nil
	c.entry = &e
	return w, nil
}

// A status is an answer that may tell of the work. Its response can still be read.
type status struct {
	call  *call
	resp  *Response
	text  []byte
	value any // nil unless it is JSON
}

// readStatus leaves a file unread, since it is the result and may be of any size.
func readStatus(c *call, resp *Response) (status, error) {
	s, contentType := status{call: c, resp: resp}, resp.Header.Get("Content-Type")
	isXML := strings.HasSuffix(baseMediaType(contentType), "xml") && c.entry.Result != KindBinary
	if kindOf(contentType) != KindJSON && !isXML && !slices.Contains([]string{"", "text/plain", "text/html"}, baseMediaType(contentType)) {
		return s, nil
	}
	raw, err := readBody(c, resp)
	if err != nil {
		return s, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(raw))
	s.text, _ = decodeText(raw, contentType, KindJSON)
	s.value, err = parseJSON(s.text, c.limits.Depth)
	if err != nil {
		s.value = nil
	}
	return s, testSuccess(c, resp, s.text)
}

// stateAt returns the first state that one of the paths leads to, or "".
func (s status) stateAt(paths ...[]string) string {
	for _, path := range paths {
		if state := scalarText(valueAt(s.value, path)); len(path) > 0 && state != "" {
			return state
		}
	}
	return ""
}

var textState = &pattern{expression: `(?i)^\s*"?(\w[\w -]{0,19})"?\s*$|<(?:\w+:)?(?:status|state)>\s*(\w[\w -]{0,19})\s*<`}

// stateInText returns what may be the state of an answer without JSON's properties: its only word, or an element's.
func (s status) stateInText() string {
	if _, isText := s.value.(string); s.value != nil && !isText {
		return ""
	}
	if match := textState.regexp().FindSubmatch(s.text); match != nil {
		return string(match[1]) + string(match[2])
	}
	return ""
}

func scalarText(v any) string {
	if typeOf(v)&(typeArray|typeObject) != 0 || holdsFile(v) {
		return ""
	}
	return plainText(v)
}

func hasState(states []string, state string) bool {
	return slices.Contains(states, strings.ReplaceAll(string(foldName(state)), " ", ""))
}

// note keeps an answer's body and headers for links, under two of their roots.
func (w *waiting) note(s status, body, header string) {
	headers := new(object)
	for name := range s.resp.Header {
		headers.add(strings.ToLower(name), s.resp.Header.Get(name))
	}
	w.known = withValueAt(withValueAt(w.known, []string{body}, s.value), []string{header}, headers)
	w.asked, _ = retryAfter(s.resp.Header)
}

func (w *waiting) readFirst(resp *Response) error {
	c := w.first
	c.last.final = true // the work has started, whatever becomes of this answer
	s, err := readStatus(c, resp)
	if err != nil {
		return err
	}
	w.known, w.state = withValueAt(nil, []string{"input"}, c.input), s.stateAt(w.Started)
	w.note(s, "response", "header")
	if hasState(w.Failure, w.state) {
		return w.failed(s)
	}
	done := w.state == "" || w.AtOnce && hasState(w.Success, w.state)
	goesOn := w.Always || resp.Status == http.StatusAccepted || resp.Status == http.StatusSeeOther || !done
	for i, m := range w.Monitors {
		if (goesOn || m.Eager) && w.aim(m.pollLink, c) {
			w.progress, w.monitor = running, &w.Monitors[i]
			discard(resp.Body)
			return nil
		}
	}
	if goesOn {
		return s.puzzling("does not say where to follow the operation, which may still be running" + declarePolling)
	}
	w.progress = over
	return w.read(c, resp)
}

// aim makes a link the target, and reports whether all that it needs is known. Last is the latest call.
func (w *waiting) aim(l pollLink, last *call) bool {
	target := pollTarget{link: ownLink, from: w.first.url, own: l.Own}
	if len(l.URL) > 0 {
		target.link = scalarText(valueAt(w.known, l.URL))
		if strings.HasPrefix(l.URL[0], "status") {
			target.from = last.url
		}
	} else if !l.Own {
		target.link = w.fill(l)
	}
	if target.link != "" {
		w.target = target
	}
	return target.link != ""
}

// fill returns "" if a value is missing, or could lead out of the template's path.
func (w *waiting) fill(l pollLink) (link string) {
	link = l.Template
	for i, path := range l.Values {
		value := scalarText(valueAt(w.known, path))
		if value == "" || countDotSegments(value) > 0 {
			return ""
		}
		link = strings.ReplaceAll(link, "{"+strconv.Itoa(i)+"}", strictly.apply(value))
	}
	if base, err := chooseEndpoint(w.first.operation, false); err == nil { // another transport may need none
		link = base.path + link
	}
	return link
}

// poll asks until the work has ended, for the last time at the deadline.
func (w *waiting) poll(ctx context.Context) error {
	c, start, timeout := w.first, time.Now(), w.timeout(ctx)
	interval := cmp.Or(c.pollInterval, time.Duration(w.IntervalMs)*time.Millisecond)
	for pause := cmp.Or(interval, firstPollWait); w.progress == running; pause = cmp.Or(interval, min(pause*3/2, longestPollWait)) {
		left := timeout - time.Since(start)
		if left <= 0 || w.asked > left {
			return w.timedOut(timeout)
		}
		select {
		case <-time.After(min(max(pause, w.asked), left)):
		case <-ctx.Done():
			return transportError(c, ctx.Err())
		}
		left = max(timeout-time.Since(start), time.Second)
		next := w.nextCall(min(cmp.Or(c.limits.Timeout, left), left))
		if err := run(ctx, next, func(resp *Response) error { return w.readPoll(next, resp) }); err != nil {
			return err
		}
	}
	return nil
}

func (w *waiting) timeout(ctx context.Context) time.Duration {
	if _, bounded := ctx.Deadline(); bounded && w.first.waitTimeout == 0 {
		return math.MaxInt64
	}
	return cmp.Or(w.first.waitTimeout, time.Duration(w.TimeoutMs)*time.Millisecond, defaultWaitTimeout)
}

func (w *waiting) timedOut(timeout time.Duration) error {
	message := fmt.Sprintf("timed out: no end within %g s", timeout.Seconds())
	if w.state != "" {
		message += fmt.Sprintf(", and the last state was %q", excerpt(w.first.redact(w.state)))
	}
	err := &TransportError{w.first.entry.errorBase(CodeUpstreamFailed, message)}
	err.Err, err.Remedy = ErrStillRunning, "tangram.WithWaitTimeout sets how long to wait"
	return err
}

func (w *waiting) readPoll(c *call, resp *Response) error {
	s, err := readStatus(c, resp)
	if err != nil {
		return err
	}
	m, accepted := w.monitor, resp.Status == http.StatusAccepted
	moved := c.url != nil && strings.TrimSuffix(c.url.Path, "/") != strings.TrimSuffix(w.sentPath, "/")
	w.state = s.stateAt(m.States...)
	if word := s.stateInText(); m.ByCode && !moved && (hasState(w.Running, word) || hasState(w.Failure, word)) {
		w.state = word
	}
	w.note(s, "status", "statusHeader")
	switch state := w.state; {
	case hasState(w.Failure, state):
		return w.failed(s)
	case hasState(w.Success, state) && (!accepted || !m.ByCode):
		return w.succeeded(s, moved)
	case accepted, hasState(w.Running, state), state != "" && len(w.Running) == 0:
		if accepted && len(m.URL) == 2 && m.URL[0] == "header" { // the server may move the monitor
			w.aim(pollLink{URL: []string{"statusHeader", m.URL[1]}}, c)
		}
		discard(resp.Body)
		return nil
	case s.value == nil && baseMediaType(resp.Header.Get("Content-Type")) == "text/html" && w.Result != KindText && w.Result != KindBinary:
		return s.puzzling("is a web page")
	case moved, state == "" && m.ByCode: // it is the result itself
		w.state = ""
		return w.succeeded(s, moved)
	case state == "":
		return s.puzzling("has no state at " + strings.Join(slices.Concat(m.States[:min(1, len(m.States))]...), "."))
	}
	return s.puzzling(fmt.Sprintf("has the unknown state %q", excerpt(w.state)) + declarePolling)
}

// succeeded delivers the result, or aims at it. Moved means that a redirect has led away from the monitor.
func (w *waiting) succeeded(s status, moved bool) error {
	m := w.monitor
	if w.ErrorFails && w.state != "" && w.errorIn(s) != nil {
		return w.failed(s)
	}
	if slices.ContainsFunc(m.Results, func(l pollLink) bool { return w.aim(l, s.call) }) {
		w.progress = fetching
		discard(s.resp.Body)
		return nil
	}
	w.progress = over
	result := valueAt(s.value, m.ResultPath)
	switch {
	case moved && w.state == "":
	case m.Apart && w.state != "", len(m.ResultPath) > 0 && result == nil:
		return s.puzzling("says that the operation has succeeded, and lacks its result")
	case len(m.ResultPath) > 0:
		s.resp.Header = s.resp.Header.Clone()
		s.resp.Header.Set("Content-Type", "application/json")
		s.resp.Header.Del("Content-Length")
		s.resp.Body = io.NopCloser(bytes.NewReader(appendJSON(nil, result)))
	}
	return w.read(s.call, s.resp)
}

// errorIn returns the server's error as JSON, or nil.
func (w *waiting) errorIn(s status) []byte {
	text := appendJSON(nil, valueAt(s.value, w.Error))
	if len(w.Error) == 0 || slices.Contains([]string{"null", "false", "0", `""`, "[]", "{}"}, string(text)) {
		return nil
	}
	return text
}

func (w *waiting) failed(s status) error {
	w.progress = over
	quoted := w.errorIn(s)
	if quoted == nil || hiderOf(s.call.operation) != nil { // a hidden field's path may start above the error
		quoted = s.text
	}
	return newAPIError(s.call, s.resp, s.text, fmt.Sprintf("the operation failed, in the state %q", w.state)+quoteBody(s.call, s.resp, quoted))
}

func (s status) puzzling(fault string) error {
	discard(s.resp.Body)
	return decodeError(s.call, s.resp, s.text, fault)
}

// explain adds to an error what has become of the work, and where to look.
func (w *waiting) explain(err error) error {
	var failed *Error
	switch {
	case !errors.As(err, &failed):
	case w.progress == running:
		failed.Message += "; the operation was started, and may still be running: look at " + w.shownURL()
		failed.MayHaveHappened = w.first.entry.Effect != Stateless
	case w.progress == fetching:
		failed.Message += "; the operation has succeeded, and its result is at " + w.shownURL()
	}
	return err
}

// shownURL returns the target without a user, a credential of ours, or what looks like the server's own.
func (w *waiting) shownURL() string {
	link := w.target.link
	if w.target.own && w.target.from != nil {
		link = w.target.from.String()
	}
	to, err := url.Parse(link)
	if err != nil || !w.target.own && hiderOf(w.first.operation) != nil { // it may be made of hidden fields
		return "the URL that the server gave"
	}
	if w.target.from != nil {
		to = w.target.from.ResolveReference(to)
	}
	fields := strings.Split(to.RawQuery, "&")
	for i, field := range fields {
		if name, _, _ := strings.Cut(field, "="); isSecretHeader(name) || name == "sig" {
			fields[i] = name + "=" + redacted
		}
	}
	to.User, to.Fragment, to.RawQuery = nil, "", strings.Join(fields, "&")
	return excerpt(w.first.redact(to.String()))
}

// nextCall returns a GET of the target. It is a read under the name of the action, which the policy has allowed.
func (w *waiting) nextCall(timeout time.Duration) *call {
	first, e, settings := w.first, *w.first.entry, *w.first.config
	settings.limits.Timeout, settings.header = timeout, map[string]string{}
	for name, value := range first.header {
		if !startsOnly(&e, name) {
			settings.header[name] = value
		}
	}
	input := new(object)
	e.Inputs = slices.DeleteFunc(slices.Clone(e.Inputs), func(in *inputSpec) bool {
		return in.In == inField || in.In == inBody || in.In == inContentType || in.In == inHeader && startsOnly(&e, in.Wire)
	})
	for _, in := range e.Inputs {
		if value, given := first.input.get(in.Name); given {
			input.add(in.Name, value)
		}
	}
	e.Method, e.Effect, e.Accept = http.MethodGet, Stateless, "application/json"
	e.Body, e.Headers, e.KeyHeader, e.Retry = nil, nil, "", retrySpec{}
	if w.progress == fetching || w.monitor.ByCode {
		e.Accept = cmp.Or(w.Accept, e.Accept)
	}
	e.declared = nil
	e.template = template{} // or the policy would take a GET of the same path for this action
	return &call{operation: operation{&settings, first.table, &e}, input: input, decision: Allowed, link: w.target.link, renderLink: w.render}
}

// startsOnly reports whether a header is about the request that starts the work, and no other.
func startsOnly(e *entry, name string) bool {
	return strings.HasPrefix(name, "If-") || strings.HasPrefix(name, "Content-") || name == "Prefer" || name == idempotencyKey || name == e.KeyHeader
}

// render aims a request at the target, which may not leave the origin or lead to what the policy denies.
func (w *waiting) render(c *call, r *request) error {
	base, err := chooseEndpoint(c.operation, r.hasSecrets)
	if err != nil {
		return err
	}
	if w.target.own {
		err = renderURL(&call{operation: operation{c.config, c.table, w.first.entry}}, r)
	} else {
		r.url, err = w.resolve(c, r, base)
	}
	if err != nil {
		return err
	}
	c.url, w.sentPath = nil, r.url.Path
	denied, err := deniedActionAt(c, http.MethodGet, r.url)
	path, below := pathBelow(base.path, r.url.EscapedPath())
	if below && c.policy.deniesRoute(&entry{Binding: Binding{Method: http.MethodGet, Path: path, source: c.entry.source}}) {
		denied = cmp.Or(denied, "a path")
	}
	if denied == "" {
		return cmp.Or(err, checkScopedLink(c, "the operation's link", http.MethodGet, r.url))
	}
	return c.entry.refuse(CodePolicyDenied, "the operation's link leads to "+string(denied)+", which the policy does not allow", "", ErrOtherAction)
}

func (w *waiting) resolve(c *call, r *request, base *endpoint) (*url.URL, error) {
	to, err := cmp.Or(w.target.from, base.url).Parse(w.target.link)
	if err != nil || to.User != nil || len(to.String()) > c.limits.URLBytes {
		return nil, transportError(c, errors.New("the operation's link is not a usable URL"))
	}
	to = onBaseOrigin(c.operation, to, base)
	if to == nil {
		return nil, transportError(c, errors.New("the operation's link was not followed, because it leads to another origin"))
	}
	to.Fragment, to.RawQuery = "", redirectQuery(strings.ReplaceAll(to.RawQuery, " ", "%20"), r.secretQuery, false)
	return to, nil
}
