package tangram

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
)

// openDownload is like newDownload, for a body that the program reads itself.
func openDownload(c *call, resp *Response) (io.ReadCloser, error) {
	return c.enforcer().hideDownload(c, resp, newDownload(c, resp))
}

// hideDownload hides the fields in a body as it is read. With an error it closes the body.
func hideDownload(c *call, resp *Response, body io.ReadCloser) (io.ReadCloser, error) {
	h := hiderOf(c.operation)
	if h == nil {
		return body, nil
	}
	contentType, source := resp.Header.Get("Content-Type"), bufio.NewReaderSize(body, 32<<10)
	start, readErr := peekStart(source, contentType)
	syntax, err := h.screen(c, resp, start)
	err = cmp.Or(readErr, err)
	isText := kindOf(contentType) != ""
	if err == nil && isText && bytes.IndexByte(start[:min(len(start), 4)], 0) >= 0 {
		err = withheld(c, resp, "the policy hides fields, and UTF-16 cannot be searched for them as it arrives")
	}
	if err != nil {
		_ = body.Close()
		return nil, err
	}
	if syntax == noSyntax && !isText {
		return struct {
			io.Reader
			io.Closer
		}{source, body}, nil
	}
	resp.Header.Del("Content-Length")
	return &hiddenBody{Closer: body, source: source, call: c, hider: h, syntax: syntax}, nil
}

// peekStart returns enough of a body to tell its syntax. It does not wait for a first event.
func peekStart(source *bufio.Reader, contentType string) ([]byte, error) {
	const enough = len("event:")
	for baseMediaType(contentType) != "text/event-stream" {
		_, err := source.Peek(source.Buffered() + 1)
		start, _ := source.Peek(source.Buffered())
		text := bytes.TrimLeft(start, utf8Mark+" \t\r\n")
		if isEnd(err) || errors.Is(err, bufio.ErrBufferFull) {
			return start, nil
		} else if err != nil || len(text) >= enough || bytes.HasSuffix(text, []byte("\n")) {
			return start, err
		}
	}
	return nil, nil
}

// A hiddenBody holds back only a hidden value that has not ended, or all of XML or a form.
type hiddenBody struct {
	io.Closer
	source   io.Reader
	call     *call
	hider    hider
	syntax   bodySyntax
	searched int // how much was held after the last search
	heldBack
}

func (b *hiddenBody) Read(p []byte) (int, error) { return b.read(p, b.source, b.release) }

func (b *hiddenBody) release() {
	const long = 1 << 20 // such a value is not searched again for each piece of it
	switch limit := b.call.limits.ResponseBytes; {
	case isEnd(b.err):
		b.ready, b.held = b.hider.inBody(b.call, b.syntax, b.held), nil
	case b.searched > limit || b.syntax > jsonSyntax && len(b.held) > limit:
		b.err = transportError(b.call, errors.New("the response is too large to be searched for hidden fields"))
	case b.syntax <= jsonSyntax && (b.searched < long || len(b.held) >= min(2*b.searched, limit) || bytes.HasSuffix(b.held, []byte("}\n"))):
		b.ready, b.held = b.hider.inJSONPiece(b.held, false)
		b.searched = len(b.held)
	}
}
