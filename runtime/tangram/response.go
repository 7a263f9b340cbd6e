package tangram

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// A Kind says what a response's body holds.
type Kind string

// The kinds.
const (
	KindEmpty  Kind = "empty"
	KindJSON   Kind = "json"
	KindText   Kind = "text"
	KindBinary Kind = "binary"
)

// A translator is a codec that returns a body as JSON, or nil if the body is not in its encoding.
type translator interface {
	translate(c *call, resp *Response, body []byte) ([]byte, error)
}

// receive turns a response that is not a success into an error, and closes it.
func receive(c *call, resp *Response) error {
	if resp == nil {
		return transportError(c, errors.New("the transport returned no response"))
	}
	c.last.status, c.last.header, c.last.final = resp.Status, resp.Header, resp.Final
	if resp.Body == nil {
		resp.Body = http.NoBody
	}
	if headerBytes(resp.Header) > c.limits.HeaderBytes {
		_ = resp.Body.Close()
		return transportError(c, fmt.Errorf("the response's headers are over the limit of %d bytes", c.limits.HeaderBytes))
	}
	for _, observe := range c.observers {
		observe(resp.Status, resp.Header)
	}
	if resp.Status == http.StatusSeeOther && !isRead(c.entry.Method) && slices.Contains(c.entry.Redirects, resp.Status) {
		discard(resp.Body) // the write is done, and its body only points to the Location
		resp.Body = http.NoBody
	} else if resp.Status < 200 || resp.Status > 299 {
		return apiError(c, resp)
	}
	return nil
}

// readBody reads and closes the body. With an error it returns what it has read.
func readBody(c *call, resp *Response) ([]byte, error) {
	defer func() { _ = resp.Body.Close() }()
	limit := c.limits.ResponseBytes
	announced, _ := strconv.Atoi(cmp.Or(resp.Header.Get("Content-Length"), "2048")) // only a hint
	body := make([]byte, 0, min(max(announced, 0), limit, 1<<20)+1)
	for {
		if len(body) == cap(body) {
			body = append(make([]byte, 0, min(max(2*len(body), 512), limit)+1), body...)
		}
		n, err := resp.Body.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		switch {
		case len(body) > limit:
			return body[:limit], transportError(c, fmt.Errorf("the response is over the limit of %d bytes", limit))
		case err == io.EOF:
			return body, nil
		case err != nil:
			c.last.broken = true
			return body, transportError(c, err)
		}
	}
}

func apiError(c *call, resp *Response) error {
	body, readErr := readBody(c, resp) // the status matters more than a body cut short
	message := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", resp.Status, http.StatusText(resp.Status)))
	if c.explainStatus != nil {
		message += c.explainStatus(c, resp, body)
	}
	e := newAPIError(c, resp, body, message)
	e.Err = contextError(readErr)
	if codec, ok := c.table.parts["codec/xml"].(translator); ok && c.entry.XML != nil {
		e.asJSON, _ = codec.translate(c, resp, e.Body) // the status matters more than a body that cannot be read
	}
	return e
}

func newAPIError(c *call, resp *Response, body []byte, message string) *APIError {
	e := &APIError{base: c.entry.errorBase(CodeUpstreamFailed, message), Status: resp.Status, key: c.entry.Key}
	e.Header, e.Body = redactResponse(c, resp.Header, body)
	e.RequestID = requestID(e.Header)
	return e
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
