package gateway

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A reply is the answer to one request, with what the log says of it.
type reply struct {
	http.ResponseWriter
	start                       time.Time
	subject, connection, action string
	code                        string // of a failure that was not answered with an envelope
	inBrowser                   bool   // a failure is shown as a page
}

func (w *reply) write(status int, pieces ...[]byte) {
	w.Header()["Content-Type"], w.Header()["Cache-Control"] = []string{"application/json"}, []string{"no-store"}
	w.WriteHeader(status)
	for _, piece := range append(pieces, []byte("\n")) {
		_, _ = w.Write(piece) // a caller that has left cannot be told so
	}
}

// succeed always returns nil, for a route to return.
func (w *reply) succeed(data any) error {
	w.write(http.StatusOK, ir.Marshal(agent.NewEnvelope(data, nil)))
	return nil
}

// fail answers with an error, and returns its cause for the log.
func (w *reply) fail(err error) (cause error) {
	e := failureOf(err)
	status := cmp.Or(httpStatuses[e.Code], http.StatusInternalServerError)
	if errors.As(err, new(notFound)) {
		status = http.StatusNotFound
	}
	if e.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(e.RetryAfter))
	}
	if c, ok := errtype.As[challenged](err); ok {
		w.Header().Set("WWW-Authenticate", c.header)
	} else if e.Code == tangram.CodeUnauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.code = e.Code
	if w.inBrowser {
		w.page(status, "Not connected", "Sorry, "+e.Message+".")
	} else {
		w.write(status, ir.Marshal(agent.NewEnvelope(nil, e)))
	}
	return e.Cause
}

// result is like succeed, but does not encode the answer's body again.
func (w *reply) result(answer *tangram.Result) error {
	r := agent.NewResult(answer)
	r.BindingID, r.Cursor = answer.BindingID, answer.Header.Get(cursorHeader)
	if !locatesResult(answer.Status) {
		r.Location = ""
	}
	value := r.Value
	r.Value = nil
	text := ir.Marshal(agent.NewEnvelope(r, nil))
	at := bytes.LastIndex(text, []byte("null"))
	w.write(http.StatusOK, text[:at], value, text[at+len("null"):])
	return nil
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// relay passes the upstream's response on as it arrives, less the secrets that guard hides.
func (w *reply) relay(resp *tangram.Response, guard agent.Guard) {
	defer func() { _ = resp.Body.Close() }()
	header := w.Header()
	header["Content-Type"] = nil // or net/http would guess one
	for name, values := range resp.Header {
		if isSafeHeader(name) || name == "Location" && locatesResult(resp.Status) {
			header[name] = values
		}
	}
	header["Tangram-Upstream"], header["Cache-Control"] = []string{"true"}, []string{"no-store"}
	w.WriteHeader(resp.Status)
	buffer, out := buffers.Get().(*[32 << 10]byte), http.NewResponseController(w.ResponseWriter)
	defer buffers.Put(buffer)
	body := guard.Filter(w, resp.Header, true)
	for streaming := resp.Header["Content-Length"] == nil && resp.Status != http.StatusNoContent; ; {
		if streaming {
			_ = out.Flush() // the next write reports a caller that has left
		}
		n, err := resp.Body.Read(buffer[:])
		_, writeErr := body.Write(buffer[:n])
		switch {
		case errors.Is(writeErr, agent.ErrTooLarge), writeErr == nil && err != nil && err != io.EOF:
			w.code = tangram.CodeUpstreamFailed
			_ = out.Flush()
			panic(http.ErrAbortHandler) // so that a part is not taken for the whole
		case writeErr != nil: // the caller has left
			return
		case err == io.EOF:
			_ = body.Close()
			return
		}
	}
}

// locatesResult reports whether the Location of a response is that of what the call made.
func locatesResult(status int) bool {
	return status == http.StatusCreated || status == http.StatusAccepted || status == http.StatusSeeOther
}

// isSafeHeader lists what may pass, since any other header may hold a session or a signed URL.
func isSafeHeader(name string) bool {
	switch name {
	case "Content-Type", "Content-Language", "Content-Disposition", "Content-Range", "Date", "Etag", "Last-Modified",
		"Retry-After", "Deprecation", "Sunset", "Link", cursorHeader, "X-Correlation-Id", "X-Per-Page":
		return true
	}
	plain := strings.ReplaceAll(strings.ToLower(name), "-", "")
	return strings.Contains(plain, "ratelimit") || strings.HasSuffix(plain, "requestid") || ir.IsPageHeader(name)
}

// failureOf withholds the text of an error that was not written for a caller.
func failureOf(err error) *agent.Error {
	switch e := agent.ErrorOf(err); {
	case errors.As(err, new(notFound)):
		return invalidArguments("%v", err)
	case e.Code == tangram.CodeInternalError:
		return &agent.Error{Code: e.Code, Message: "the gateway failed unexpectedly; its log says more", Cause: err}
	case errors.Is(err, tangram.ErrNoBaseURL):
		e.Message += "; the gateway's operator must give the connection a --backend"
		return e
	default:
		return e
	}
}

// A notFound is an invalid_arguments that has the status 404.
type notFound string

func (e notFound) Error() string { return string(e) }

func invalidArguments(format string, args ...any) *agent.Error {
	return agent.Errorf(tangram.CodeInvalidArguments, format, args...)
}

func unavailable(cause error) *agent.Error {
	return &agent.Error{Code: tangram.CodeGatewayUnavailable, Message: "the gateway cannot read or write its records, so it refuses calls; try again later", Cause: cause}
}

func tooMany(wait time.Duration, reason string) *agent.Error {
	seconds := max(1, int((wait+time.Second-1)/time.Second))
	f := agent.Errorf(tangram.CodeRateLimited, "not sent: %s; try again in %d s", reason, seconds)
	f.RetryAfter = seconds
	return f
}

var httpStatuses = map[string]int{
	tangram.CodeInvalidArguments:       http.StatusBadRequest,
	tangram.CodeInvalidInput:           http.StatusBadRequest,
	tangram.CodeAmbiguousAction:        http.StatusBadRequest,
	tangram.CodeUnauthenticated:        http.StatusUnauthorized,
	tangram.CodeInvalidSignature:       http.StatusUnauthorized,
	tangram.CodePolicyDenied:           http.StatusForbidden,
	tangram.CodeConfirmationRequired:   http.StatusForbidden,
	agent.CodeConnectionRequired:       http.StatusForbidden,
	tangram.CodeUnknownBinding:         http.StatusNotFound,
	tangram.CodeIdempotencyConflict:    http.StatusConflict,
	tangram.CodeGraphStale:             http.StatusConflict,
	tangram.CodeUnsupportedRequirement: http.StatusUnprocessableEntity,
	tangram.CodeRateLimited:            http.StatusTooManyRequests,
	tangram.CodeUpstreamFailed:         http.StatusBadGateway,
	tangram.CodeCredentialFailed:       http.StatusBadGateway,
	tangram.CodeOutcomeUnknown:         http.StatusBadGateway,
	tangram.CodeGatewayUnavailable:     http.StatusServiceUnavailable,
}
