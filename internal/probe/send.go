package probe

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const (
	maxAnswerBytes = 8 << 20
	maxTotalBytes  = 256 << 20
	maxAttempts    = 4 // of a read that meets a rate limit
	maxFailures    = 5 // requests in a row without an answer
	maxWait        = 2 * time.Minute
)

// An answer is what the server said to one call.
type answer struct {
	sample
	key       string // of the action
	status    int
	header    http.Header
	mediaType string // in lower case, without parameters
	hasBody   bool
	isMarkup  bool
	json      []byte // the body, if it is JSON or was read into JSON
	shown     []byte // the same without secrets and hidden fields, for ids
	unread    string // why the body could not be checked
	throttled bool
	failed    bool // a success whose body reports a failure
	paging    *paging
}

func (a *answer) succeeded() bool { return a.status/100 == 2 }

// value returns the body, or nil if it is not JSON.
func (a *answer) value() *tree.Node {
	if a.json == nil {
		return nil
	}
	// In a list, so that any value is read as JSON.
	if file, _ := tree.Parse("", slices.Concat([]byte("["), a.json, []byte("]"))); file != nil {
		return &file.Root.Items[0]
	}
	return nil
}

// A sender makes one call at a time, through the same guard and runtime as an agent's.
type sender struct {
	opts    Options
	backend agent.Direct
	access  agent.Access
	limiter *rate.Limiter

	requests, bytes, failures int
	stopped                   string // why no more is sent
	last                      *answer
	lastErr                   error // of the network
}

func newSender(ctx context.Context, opts Options) (s *sender, err error) {
	s = &sender{opts: opts, limiter: rate.NewLimiter(rate.Limit(opts.Rate), 1)}
	s.backend, s.access, err = s.connect(ctx)
	return s, err
}

func (s *sender) connect(ctx context.Context, more ...tangram.Option) (agent.Direct, agent.Access, error) {
	connection := s.opts.Connection
	connection.Options = slices.Concat(connection.Options, more, []tangram.Option{tangram.WithMiddleware(s.observe)})
	backend := agent.Local(connection)
	catalog, err := backend.Catalog(ctx)
	if err != nil {
		return nil, agent.Access{}, err
	}
	return backend, catalog[0], nil
}

// send returns an answer, or else the reason why there is none.
func (s *sender) send(ctx context.Context, backend agent.Backend, t agent.Target, input sample) (*answer, string) {
	for attempt := 1; ; attempt++ {
		if s.stopped == "" && s.limiter.Wait(ctx) != nil {
			s.stopped = outOfTime
		}
		if s.stopped != "" {
			return nil, s.stopped
		}
		a, reason := s.sendOnce(ctx, backend, t, input)
		if a == nil || !a.throttled {
			return a, reason
		}
		s.backOff(ctx, a.header, attempt)
	}
}

const outOfTime = "the time ran out; raise --max-time or --rate"

func (s *sender) backOff(ctx context.Context, header http.Header, attempt int) {
	wait := time.Second << (attempt - 1)
	asked := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(asked, 10, 31); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if when, err := http.ParseTime(asked); err == nil {
		wait = time.Until(when)
	}
	if attempt == maxAttempts || wait > maxWait || header.Get("X-Ratelimit-Remaining") == "0" && asked == "" {
		s.stopped = "the server limited the rate; try again later, with a lower --rate"
		return
	}
	s.limiter.SetLimit(max(s.limiter.Limit()/2, rate.Limit(min(s.opts.Rate, 0.5))))
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
}

// quoted matches where net/http's errors repeat an address, which may hold an id, or what a server sent in place of HTTP.
var quoted = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`".*"`) })

func (s *sender) sendOnce(ctx context.Context, backend agent.Backend, t agent.Target, input sample) (*answer, string) {
	s.last, s.lastErr = nil, nil
	result, err := backend.Send(ctx, agent.Call{Target: t, Input: ir.Marshal(input.input), Once: true})
	a := s.last
	switch {
	case ctx.Err() != nil:
		s.stopped = outOfTime
		return nil, s.stopped
	case s.lastErr != nil:
		reason := "there was no answer: " + quoted().ReplaceAllString(s.lastErr.Error(), `"..."`)
		if s.failures++; s.failures == maxFailures {
			s.stopped = reason
		}
		return nil, reason
	case a == nil && input.found: // the message may quote an id
		return nil, fmt.Sprintf("the ids that were found cannot be sent (%s)", tangram.CodeOf(err))
	case a == nil:
		return nil, strings.TrimPrefix(fmt.Sprint(err), t.Action.Ref()+": ")
	}
	a.sample, a.key, s.failures = input, t.Key(), 0
	_, isFailure := errtype.As[*tangram.APIError](err)
	a.failed = isFailure && a.succeeded()
	if result != nil && result.Kind == tangram.KindJSON {
		a.shown = result.Body
		if a.json == nil && a.isMarkup {
			a.json = result.Body
		}
	}
	if a.isMarkup && a.json == nil && isXML(a.mediaType) && t.Binding.ResultSchema().Ref != "" {
		a.unread = cmp.Or(a.unread, "its XML could not be read")
	}
	if s.bytes += len(a.json) + len(a.shown); s.bytes > maxTotalBytes {
		s.stopped = fmt.Sprintf("the answers passed %d MiB; probe a part of the API with --include", maxTotalBytes>>20)
	}
	return a, ""
}

var errRedirect = errors.New("a probe follows no redirect")

// observe keeps a call's answer as it came, before the runtime hides or refuses any of it.
func (s *sender) observe(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	switch info, _ := tangram.RequestInfoOf(req.Context()); info.Purpose {
	case tangram.PurposeToken:
		return next(req)
	case tangram.PurposeRedirect:
		return nil, errRedirect
	}
	s.requests++
	resp, err := next(req)
	if s.lastErr = err; err != nil {
		return nil, err
	}
	mediaType, _, _ := strings.Cut(strings.ToLower(resp.Header.Get("Content-Type")), ";")
	a := &answer{status: resp.StatusCode, header: resp.Header.Clone(), mediaType: strings.TrimSpace(mediaType)}
	a.throttled = a.status == http.StatusTooManyRequests ||
		a.status == http.StatusForbidden && (a.header.Get("Retry-After") != "" || a.header.Get("X-Ratelimit-Remaining") == "0")
	body := a.read(resp.Body)
	_ = resp.Body.Close()
	s.last, resp.Body = a, io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

// read returns as much of a body as is worth checking: none of a stream, and the start of a file.
func (a *answer) read(body io.Reader) []byte {
	if isStream(a.mediaType) {
		a.hasBody, a.unread = true, "it is a stream, of which only the status and the media type are checked"
		return nil
	}
	start, err := io.ReadAll(io.LimitReader(body, 512))
	a.hasBody = len(start) > 0
	first := ir.FirstByte(bytes.TrimPrefix(start, []byte("\ufeff")))
	a.isMarkup = first == '<'
	if !isJSON(a.mediaType) && !a.isMarkup && first != '{' && first != '[' && len(start) == 512 {
		return nil
	}
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(start), body), maxAnswerBytes+1))
	}
	text := bytes.TrimPrefix(data, []byte("\ufeff"))
	switch {
	case err != nil:
		a.unread = "its answer broke off, or outlasted --timeout"
		return nil
	case len(data) > maxAnswerBytes:
		a.unread = fmt.Sprintf("its answer is over %d MiB", maxAnswerBytes>>20)
		return nil
	case json.Valid(text):
		a.json = bytes.ToValidUTF8(text, []byte("\ufffd"))
		if a.value() == nil {
			a.json, a.unread = nil, "its answer nests too deeply"
		}
	}
	return data
}

func isJSON(mediaType string) bool {
	return strings.Contains(mediaType, "json") && !isStream(mediaType)
}

func isXML(mediaType string) bool { return strings.HasSuffix(mediaType, "xml") }

func isStream(mediaType string) bool {
	return slices.ContainsFunc([]string{"event-stream", "jsonl", "jsonlines", "ndjson", "json-seq"}, func(end string) bool { return strings.HasSuffix(mediaType, end) })
}
