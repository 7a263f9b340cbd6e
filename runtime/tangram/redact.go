package tangram

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
)

// WithRedactedAnswers removes the caller's own credentials from successful answers too, as they
// always are from errors: from headers, results, items, events and downloads. Set it wherever an agent reads them.
func WithRedactedAnswers() Option {
	return func(c *config) { c.redactAnswers = true }
}

const (
	redacted = "[redacted]"
	mask     = "TANGRAM0REDACTED" // stands for a credential in a dry run; no encoding changes it
)

// A shorter secret is not looked for, since it is likelier to be in the text by chance than as an echo.
const (
	minSecretInError  = 4
	minSecretInAnswer = 8
)

// ownSecrets returns all that the call knows of its credentials. A modifier names a user, whom answers may name too.
func (x *exchange) ownSecrets(withModifiers bool) []string {
	a := &x.table.api
	values := x.derivedSecrets()
	add := func(s *scheme, value string) {
		if s.isBasic() {
			values = append(values, basicSecrets(value)...)
		} else if withModifiers || !s.Modifier {
			values = append(values, strings.TrimSpace(value))
		}
	}
	for _, s := range append(slices.Clip(a.Schemes), tokenScheme, basicScheme) {
		found := x.secrets.of(a, &s)
		add(&s, found.value)
		if found.from != nil {
			values = append(values, found.from.secrets()...)
		}
	}
	for _, f := range x.fetched {
		add(f.scheme, f.value)
	}
	for name, value := range x.header {
		if isSecretHeader(name) || slices.ContainsFunc(a.Schemes, func(s scheme) bool { return !s.Modifier && strings.EqualFold(s.Wire, name) }) {
			values = append(values, value)
		}
	}
	if x.extras.query != nil && withModifiers {
		values = append(values, secretValues(x.extras.query)...)
	}
	for _, value := range values {
		if _, bare, ok := strings.Cut(value, " "); ok { // without a prefix such as "Bearer"
			values = append(values, bare)
		}
	}
	return values
}

func basicSecrets(secret string) []string {
	if secret == "" {
		return nil
	}
	user, password, _ := strings.Cut(secret, ":")
	if (len(password) < minSecretInError || len(user) >= 20) && !strings.Contains(user, "@") { // the user name is an API key
		return []string{encodeBasic(secret), password, user}
	}
	return []string{encodeBasic(secret), password}
}

// redactor returns what removes this call's credentials from an error.
func (x *exchange) redactor() redactor { return newRedactor(x.ownSecrets(true), minSecretInError) }

func (x *exchange) redact(text string) string { return x.redactor().Replace(text) }

// redactResponse returns the copy of a response that an error may hold.
func (x *exchange) redactResponse(header http.Header, body []byte) (http.Header, []byte) {
	r := x.redactor()
	return r.header(header), []byte(r.Replace(string(body)))
}

// redactAnswer takes the credentials out of a response, before anything reads it.
func (x *exchange) redactAnswer(resp *Response) {
	r := newRedactor(x.ownSecrets(false), minSecretInAnswer)
	if len(r) == 0 {
		return
	}
	resp.Header = r.header(resp.Header)
	if resp.Body != nil {
		resp.Body = newRedactedBody(resp.Body, r)
	}
}

func (r redactor) header(header http.Header) http.Header {
	header = header.Clone()
	for _, values := range header {
		for i, value := range values {
			values[i] = r.Replace(value)
		}
	}
	return header
}

// A redactedBody removes secrets as they pass. It holds back only an unfinished word, so events and lines are not delayed.
type redactedBody struct {
	io.ReadCloser
	redactor    redactor
	inWord      [256]bool // the bytes that can be part of a spelling
	longest     int       // no spelling is longer
	ready, held []byte
	err         error
}

func newRedactedBody(body io.ReadCloser, r redactor) *redactedBody {
	b := &redactedBody{ReadCloser: body, redactor: r}
	for c := range b.inWord {
		b.inWord[c] = isAlphanumeric(byte(c)) || strings.IndexByte(`\%&#;`, byte(c)) >= 0
	}
	for _, needle := range r {
		b.longest = max(b.longest, len(needle)*maxEscapeBytes)
		for _, c := range needle {
			b.inWord[c] = true
		}
	}
	return b
}

func (b *redactedBody) Read(p []byte) (int, error) {
	for len(b.ready) == 0 && b.err == nil && len(p) > 0 {
		var n int
		n, b.err = b.ReadCloser.Read(p)
		b.held = append(b.held, p[:n]...)
		b.release()
	}
	n := copy(p, b.ready)
	if b.ready = b.ready[n:]; len(b.ready) > 0 {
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
	for start > 0 && (b.inWord[b.held[start-1]] || wrapsBase64(b.held[:start])) {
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
