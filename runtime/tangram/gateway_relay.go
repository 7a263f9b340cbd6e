package tangram

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
)

// A Relay is the call path taken a step at a time, for a gateway, which makes
// calls for others and puts its own decision in the place of the policy.
type Relay struct {
	x *exchange
}

// NewRelay begins a call of the binding with the given key.
func NewRelay(c *Client, key string, input json.RawMessage, opts ...Option) (*Relay, error) {
	e, err := c.table.entry(key)
	if err != nil {
		return nil, err
	}
	x, err := c.begin(e, opts)
	if err != nil {
		return nil, err
	}
	return &Relay{x}, x.parseInput(input)
}

// Validate checks the input, after asking open for each object that stands in the place of a file.
func (r *Relay) Validate(open func(reference json.RawMessage) (File, error)) error {
	r.x.opener = open
	return r.x.prepare()
}

// ScopeKey replaces the key that the validated call has for the header that its operation declares.
func (r *Relay) ScopeKey(scope func(key string) string) {
	if r.x.key != "" {
		r.x.key = scope(r.x.key)
	}
}

// Input returns the validated input as [Call.Input] does.
func (r *Relay) Input() json.RawMessage { return r.x.call().Input() }

// Preview renders the validated call as [Client.DryRun] does.
func (r *Relay) Preview() (*Preview, error) {
	defer func() { r.x.masked = false }()
	return r.x.renderPreview()
}

// Send makes the validated call, or fetches link if that is not empty. The response
// holds no credential, and has what seal makes of it for each link to the next page.
func (r *Relay) Send(ctx context.Context, link string, seal func(link string) string) (*Response, error) {
	x := r.x
	x.link = link
	absolute := func(link string) string {
		if to, err := x.url.Parse(link); err == nil {
			link = to.String()
		}
		return seal(link)
	}
	var relayed *Response
	err := x.send(ctx, func(resp *Response) (err error) {
		if err := x.sealLinks(resp, absolute); err != nil {
			return err
		}
		secrets := slices.DeleteFunc(x.secretTexts(), func(text string) bool { return len(text) < minRelayedSecret })
		for _, values := range resp.Header {
			for i := range values {
				for _, secret := range secrets {
					values[i] = strings.ReplaceAll(values[i], secret, redacted)
				}
			}
		}
		relayed = &Response{Status: resp.Status, Header: resp.Header, Body: &redactedBody{ReadCloser: x.download(resp), secrets: secrets}}
		return nil
	})
	return relayed, err
}

// sealLinks also names the sealed link in the header Tangram-Cursor.
func (x *exchange) sealLinks(resp *Response, seal func(string) string) error {
	link := nextLink(resp.Header.Values("Link"))
	resp.Header.Del("Link")
	if resp.Header.Del("Tangram-Cursor"); link != "" {
		resp.Header.Set("Tangram-Cursor", seal(link))
		resp.Header.Set("Link", "<"+resp.Header.Get("Tangram-Cursor")+`>; rel="next"`)
	}
	paging := x.entry.Paging
	if paging == nil || paging.Kind != "nextUrl" {
		return nil
	}
	body, err := x.readBody(resp)
	if err != nil {
		return err
	}
	page, _ := parseJSON(bytes.TrimPrefix(body, []byte(utf8Mark)), x.limits.Depth) // the caller reports what is not JSON
	if link = stringOf(valueAt(page, paging.Next)); link != "" {
		resp.Header.Set("Tangram-Cursor", seal(link))
		body = appendJSON(nil, withValueAt(page, paging.Next, resp.Header.Get("Tangram-Cursor")))
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return nil
}

// Read decodes and closes a successful response as [Client.Call] does.
func (r *Relay) Read(status int, header http.Header, body io.ReadCloser) (*Result, error) {
	result, err := r.x.readResult(&Response{Status: status, Header: header, Body: body})
	if result != nil && result.Kind == KindJSON {
		result.Body = r.x.viewed(result.Body)
	}
	return result, err
}

// Audit returns the event of a call that was decided so and ended in err.
func (r *Relay) Audit(decision Decision, err error) AuditEvent {
	r.x.decision = decision
	return r.x.auditEvent(err)
}

// minRelayedSecret is the length below which a secret is likelier to be in a success by chance than as an echo.
const minRelayedSecret = 8

// A redactedBody removes secrets as they pass. It holds back only bytes that may begin one, so a stream is not delayed.
type redactedBody struct {
	io.ReadCloser
	secrets     []string // the longest first
	ready, held []byte
	err         error
}

func (b *redactedBody) Read(p []byte) (int, error) {
	for len(b.ready) == 0 && b.err == nil && len(p) > 0 {
		var n int
		n, b.err = b.ReadCloser.Read(p)
		text := p[:n]
		if len(b.held) > 0 {
			text = append(b.held, text...)
		}
		for _, secret := range b.secrets {
			if bytes.Contains(text, []byte(secret)) {
				text = bytes.ReplaceAll(text, []byte(secret), []byte(redacted))
			}
		}
		end := len(text)
		if !isEnd(b.err) {
			end = b.possibleStart(text)
		}
		b.ready, b.held = text[:end], bytes.Clone(text[end:])
	}
	// Where ready lies in p it fits, so none of it is left there.
	n := copy(p, b.ready)
	if b.ready = b.ready[n:]; len(b.ready) > 0 {
		return n, nil
	}
	return n, b.err
}

// possibleStart returns where the longest end of text that begins a secret starts, or its length.
func (b *redactedBody) possibleStart(text []byte) int {
	start := len(text)
	for _, secret := range b.secrets {
		for i := max(0, len(text)-len(secret)+1); i < start; i++ {
			if text[i] == secret[0] && string(text[i:]) == secret[:len(text)-i] {
				start = i
			}
		}
	}
	return start
}
