package tangram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// receive turns a response that is not a success into an error, and closes it.
func (x *exchange) receive(resp *Response) error {
	if resp == nil {
		return x.transportError(errors.New("the transport returned no response"))
	}
	x.last.status, x.last.header, x.last.final = resp.Status, resp.Header, resp.Final
	if resp.Body == nil {
		resp.Body = http.NoBody
	}
	if headerBytes(resp.Header) > x.limits.HeaderBytes {
		_ = resp.Body.Close()
		return x.transportError(fmt.Errorf("the response's headers are over the limit of %d bytes", x.limits.HeaderBytes))
	}
	for _, observe := range x.observers {
		observe(resp.Status, resp.Header)
	}
	if resp.Status == http.StatusSeeOther && !isRead(x.entry.Method) && slices.Contains(x.entry.Redirects, resp.Status) {
		discard(resp.Body) // the write is done, and its body only points to the Location
		resp.Body = http.NoBody
	} else if resp.Status < 200 || resp.Status > 299 {
		return x.apiError(resp)
	}
	return nil
}

// readBody reads and closes the body. With an error it returns what it has read.
func (x *exchange) readBody(resp *Response) ([]byte, error) {
	defer func() { _ = resp.Body.Close() }()
	limit := x.limits.ResponseBytes
	announced, _ := strconv.Atoi(cmp.Or(resp.Header.Get("Content-Length"), "2048")) // only a hint
	body := make([]byte, 0, min(max(announced, 0), limit, 1<<20)+1)
	for {
		if len(body) == cap(body) {
			body = append(make([]byte, 0, min(max(2*len(body), 512), limit)+1), body...)
		}
		n, err := resp.Body.Read(body[len(body):cap(body)])
		switch body = body[:len(body)+n]; {
		case len(body) > limit:
			return body[:limit], x.transportError(fmt.Errorf("the response is over the limit of %d bytes", limit))
		case err == io.EOF:
			return body, nil
		case err != nil:
			x.last.broken = true
			return body, x.transportError(err)
		}
	}
}

func (x *exchange) transportError(cause error) error {
	var coded coder
	if errors.As(cause, &coded) {
		return cause
	}
	if x.deadline.expired() && !errors.Is(cause, context.DeadlineExceeded) { // a transport saw only a cancelled context
		cause = context.DeadlineExceeded
	}
	message, cause := x.redactError(cause)
	if errors.Is(cause, context.DeadlineExceeded) {
		message = "timed out: " + message
	}
	e := &TransportError{x.describe(CodeUpstreamFailed, message)}
	e.Err = cause
	return e
}

// redactError returns the text of err, and err or, if it held a secret, only what errors.Is is asked about.
func (x *exchange) redactError(err error) (string, error) {
	if text := x.redact(err.Error()); text != err.Error() {
		return text, contextError(err)
	}
	return err.Error(), err
}

func contextError(err error) error {
	for _, known := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, known) {
			return known
		}
	}
	return nil
}

func (x *exchange) decodeError(resp *Response, body []byte, fault string) *DecodeError {
	message := fmt.Sprintf("the call succeeded with status %d, but the response %s", resp.Status, x.redact(fault))
	e := &DecodeError{base: x.describe(CodeUpstreamFailed, message), Status: resp.Status}
	e.Header, e.Body = x.redactResponse(resp.Header, body)
	return e
}

// maxExcerpt is how many bytes of an error's body its message quotes.
const maxExcerpt = 2048

func (x *exchange) apiError(resp *Response) error {
	body, readErr := x.readBody(resp) // the status matters more than a body cut short
	message := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", resp.Status, http.StatusText(resp.Status)))
	switch {
	case resp.note != "":
		message += ": " + resp.note
	case resp.Status == http.StatusNotFound && x.showsDetails():
		message += x.askedFor() + x.quote(resp, body) + x.baseURLHint()
	case resp.Status/100 == 4, resp.Status/100 == 5 && x.serverErrorBodies:
		message += x.quote(resp, body)
	}
	e := x.newAPIError(resp, body, message)
	e.Err = contextError(readErr)
	return e
}

// failedSuccess is the error for a 2xx response that says in its body that the call failed.
func (x *exchange) failedSuccess(resp *Response, body []byte, fault string) error {
	return x.newAPIError(resp, body, fmt.Sprintf("HTTP %d, but %s%s", resp.Status, fault, x.quote(resp, body)))
}

func (x *exchange) newAPIError(resp *Response, body []byte, message string) *APIError {
	e := &APIError{base: x.describe(CodeUpstreamFailed, message), Status: resp.Status}
	e.Header, e.Body = x.redactResponse(resp.Header, body)
	e.RequestID = requestID(e.Header)
	return e
}

// showsDetails reports whether the message of an APIError may say more than its status.
func (x *exchange) showsDetails() bool {
	if x.errorBodies != nil {
		return *x.errorBodies
	}
	return !x.table.api.isManifest()
}

// quote returns what a message may show of an error's body, after a colon.
func (x *exchange) quote(resp *Response, body []byte) string {
	if !x.showsDetails() {
		return ""
	}
	text, _ := decodeText(body, resp.Header.Get("Content-Type"), KindText)
	return strings.TrimSuffix(": "+excerpt(x.redact(string(text))), ": ")
}

// excerpt cuts a text short and puts it on one line, with nothing that a terminal would obey.
func excerpt(text string) string {
	if text = strings.TrimSpace(text); len(text) > maxExcerpt {
		text = strings.ToValidUTF8(text[:maxExcerpt], "") + "…"
	}
	return strings.Map(func(c rune) rune {
		if isControl(c) || c >= 0x80 && c < 0xa0 {
			return ' '
		}
		return c
	}, text)
}

// requestID finds X-Request-Id, Request-Id, X-Amzn-Requestid and their like. The shortest name wins.
func requestID(header http.Header) string {
	best := ""
	for name := range header {
		isID := strings.HasSuffix(strings.ToLower(strings.ReplaceAll(name, "-", "")), "requestid")
		if isID && (best == "" || cmp.Or(len(name)-len(best), cmp.Compare(name, best)) < 0) {
			best = name
		}
	}
	return header.Get(cmp.Or(best, "X-Correlation-Id"))
}
