package tangram

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
)

// WithRedactedAnswers removes the caller's own credentials from successful answers too, as they
// always are from errors: from headers, results, items, events and downloads. Set it wherever an agent reads them.
func WithRedactedAnswers() Option {
	return func(c *config) { c.wrapTransport = func(inner Transport) Transport { return redacting{inner} } }
}

type redacting struct{ inner Transport }

func (t redacting) Send(ctx context.Context, call Call) (*Response, error) {
	resp, err := t.inner.Send(ctx, call)
	if err == nil && resp != nil {
		redactAnswer(call.state, resp)
	}
	return resp, err
}

// redactAnswer takes the credentials out of a response, before anything reads it.
func redactAnswer(c *call, resp *Response) {
	r := newRedactor(ownSecrets(c, false), minSecretInAnswer)
	if len(r) == 0 {
		return
	}
	resp.Header = redactHeader(resp.Header, r.Replace)
	if resp.Body != nil {
		resp.Body = newRedactedBody(resp.Body, r)
	}
}

// A redactedBody removes secrets as they pass. It holds back only an unfinished word, so events and lines are not delayed.
type redactedBody struct {
	io.ReadCloser
	redactor redactor
	inWord   [256]bool // the bytes that can be part of a spelling, besides letters and digits
	longest  int       // no spelling is longer
	heldBack
}

// heldBack is the state of a body that is changed as it passes.
type heldBack struct {
	ready, held []byte
	err         error
}

func newRedactedBody(body io.ReadCloser, r redactor) *redactedBody {
	b := &redactedBody{ReadCloser: body, redactor: r}
	for _, c := range []byte(`\%&#;`) {
		b.inWord[c] = true
	}
	for _, needle := range r {
		b.longest = max(b.longest, len(needle)*maxEscapeBytes)
		for _, c := range needle {
			b.inWord[c] = true
		}
	}
	return b
}

func (b *redactedBody) Read(p []byte) (int, error) { return b.read(p, b.ReadCloser, b.release) }

// read fills p with what is ready. Until something is, it holds more of source, and lets release make some of it ready.
func (b *heldBack) read(p []byte, source io.Reader, release func()) (int, error) {
	for len(b.ready) == 0 && b.err == nil && len(p) > 0 {
		var n int
		n, b.err = source.Read(p)
		b.held = append(b.held, p[:n]...)
		release()
	}
	n := copy(p, b.ready)
	b.ready = b.ready[n:]
	if len(b.ready) > 0 {
		return n, nil
	}
	return n, b.err
}

// release makes ready what no later byte can turn into a secret.
func (b *redactedBody) release() {
	end := len(b.held)
	if !isEnd(b.err) {
		end = b.lastWord()
	}
	if end == 0 {
		return
	}
	spans := b.redactor.find(b.held)
	for len(spans) > 0 && spans[len(spans)-1].end > end {
		end, spans = min(end, spans[len(spans)-1].start), spans[:len(spans)-1]
	}
	b.ready, b.held = replaceSpans(b.held[:end], spans), bytes.Clone(b.held[end:])
}

// lastWord returns where the unfinished word starts or, in a very long one, where a secret could still start.
func (b *redactedBody) lastWord() int {
	start := len(b.held)
	for start > 0 && (isAlphanumeric(b.held[start-1]) || b.inWord[b.held[start-1]] || wrapsBase64(b.held[:start])) {
		start--
		if len(b.held)-start >= 2*b.longest {
			return len(b.held) - b.longest
		}
	}
	return start
}

// wrapsBase64 reports whether text ends with a full line of base64 and its line end.
func wrapsBase64(text []byte) bool {
	const shortestLine = 60
	line := bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r"))
	return len(line) < len(text) && len(line) >= shortestLine && !slices.ContainsFunc(line[len(line)-shortestLine:], func(c byte) bool {
		return !isAlphanumeric(c) && strings.IndexByte("+/-_", c) < 0
	})
}
