package tangram

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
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
		underBase := x.entry.Paging != nil && x.entry.Paging.UnderBase // the call that follows it resolves it
		if to, err := x.url.Parse(link); err == nil && !underBase {
			link = to.String()
		}
		return seal(link)
	}
	var relayed *Response
	err := x.send(ctx, func(resp *Response) (err error) {
		if err := x.sealLinks(resp, absolute); err != nil {
			return err
		}
		x.redactAnswer(resp)
		relayed = &Response{Status: resp.Status, Header: resp.Header, Body: x.download(resp)}
		return nil
	})
	return relayed, err
}

// sealLinks puts the sealed link to the next page in Link and in Tangram-Cursor, and where the
// body is declared to have it. A cursor in a header of the API's own gets a name that a gateway passes on.
func (x *exchange) sealLinks(resp *Response, seal func(string) string) error {
	p := x.newPager()
	var body []byte
	mayBeInBody := p.Kind == "unknown" || p.Kind == "cursor" && !p.saysWhere()
	buffers := p.Kind == "nextUrl" || mayBeInBody && kindOf(resp.Header.Get("Content-Type")) == KindJSON
	if buffers {
		var err error
		if body, err = x.readBody(resp); err != nil {
			return err
		}
	}
	text := bytes.TrimSpace(bytes.TrimPrefix(body, []byte(utf8Mark)))
	pg, _ := p.readPage(resp, text) // the caller reports what is no page
	link := cmp.Or(pg.link, nextLink(resp.Header.Values("Link")))
	maps.DeleteFunc(resp.Header, func(name string, values []string) bool {
		return name == "Link" || name == "Tangram-Cursor" || p.names.Next.has(headerKey(name)) && slices.ContainsFunc(values, isLink)
	})
	if p.Header != "" && pg.cursor != nil {
		resp.Header.Set("X-Next-Cursor", plainText(pg.cursor))
	}
	if link != "" {
		sealed := seal(link)
		resp.Header.Set("Tangram-Cursor", sealed)
		resp.Header.Set("Link", "<"+sealed+`>; rel="next"`)
		if p.Kind == "nextUrl" && leadsOn(pg.at(p.Next)) {
			page, _ := parseJSON(text, x.limits.Depth)
			body = appendJSON(nil, withValueAt(page, p.Next, sealed))
		}
	}
	if buffers {
		resp.Body = io.NopCloser(bytes.NewReader(body))
	}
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
