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
	"time"
)

// This file is for the programs that make calls for others. No client's copy of the runtime has it.

// A HostCall is a call whose stages a host runs one at a time, with its own decision in the place of the policy.
type HostCall struct {
	c          *call
	linkScopes []*scope
}

// NewHostCall begins a call of the binding with the given key.
func NewHostCall(client *Client, key string, input json.RawMessage, opts ...Option) (*HostCall, error) {
	e, err := client.table.entry(key)
	if err != nil {
		return nil, err
	}
	c, err := client.begin(e, opts)
	if err == nil {
		c.input, err = parseInput(c.operation, input)
	}
	return &HostCall{c: c}, err
}

// Validate checks the input, after asking open for each object that stands in the place of a file.
func (h *HostCall) Validate(open func(reference json.RawMessage) (File, error)) error {
	if h.c.entry.Body != nil && !h.c.entry.isRaw() {
		own := *h.c.config
		own.openFiles, own.openFile = openFiles, func(_ *call, reference any) (any, error) { return open(appendJSON(nil, reference)) }
		h.c.config = &own
	}
	return prepare(h.c)
}

// CheckScopes returns nil if the pins and rules allow the validated call. Otherwise it returns a [PolicyError]
// that denies it or asks for confirmation, and whose cause is a [ScopeError]. Send refuses only the first kind.
func (h *HostCall) CheckScopes() error {
	if h.c.breach == nil {
		return nil
	}
	return h.c.breach
}

// PinLinks holds the call's redirects and links to its caller's own pins too. The text is as for [WithScopes].
// It refuses rules, with which a caller could read a link that it may not see, letter by letter.
func (h *HostCall) PinLinks(text json.RawMessage) error {
	scopes, err := parseScopes(text)
	if err != nil {
		return badArgument("the caller's pins cannot be read: %v", err)
	}
	if slices.ContainsFunc(scopes, func(s *scope) bool { return len(s.rules)+len(s.hide) > 0 }) {
		return badArgument("the caller's pins may have only the keys pin and unpinned")
	}
	h.linkScopes = scopes
	return nil
}

// ScopeKey replaces the key that the validated call has for the header that its operation declares.
func (h *HostCall) ScopeKey(scope func(key string) string) {
	if h.c.key != "" {
		h.c.key = scope(h.c.key)
	}
}

// Input returns the validated input as [Call.Input] does.
func (h *HostCall) Input() json.RawMessage { return exportCall(h.c).Input() }

// Overlapping returns the keys of the other bindings whose paths the validated call's arguments spell.
func (h *HostCall) Overlapping() ([]string, error) {
	entries, err := h.c.table.overlapping(h.c.entry, h.c.args)
	return keysOf(entries), err
}

// Preview renders the validated call as [Client.DryRun] does.
func (h *HostCall) Preview() (*Preview, error) {
	defer func() { h.c.masked = false }()
	return renderPreview(h.c)
}

// Send makes the validated call, or fetches link if that is not empty. It lets edit change
// a successful response, and then takes the call's credentials out of it.
func (h *HostCall) Send(ctx context.Context, link string, edit func(*Response) error) (sent *Response, err error) {
	if h.c.withBreach(Allowed) == Denied {
		return nil, h.c.breach
	}
	if err := h.aim(link); err != nil {
		return nil, err
	}
	if h.linkScopes != nil { // only now, so that they fill in no input
		own := *h.c.config
		addScopes(h.linkScopes, nil)(&own)
		h.c.config = &own
	}
	err = send(ctx, h.c, func(resp *Response) error {
		if err := edit(resp); err != nil {
			return err
		}
		redactAnswer(h.c, resp)
		sent = &Response{Status: resp.Status, Header: resp.Header, Body: newDownload(h.c, resp)}
		return nil
	})
	return sent, err
}

// TranslateXML makes JSON of a successful response that is XML with a layout. A client reads either.
func (h *HostCall) TranslateXML(resp *Response) error {
	if h.c.entry.XML == nil || h.c.entry.Stream != nil || h.c.entry.Result != KindJSON {
		return nil
	}
	body, err := readBody(h.c, resp)
	if err != nil {
		return err
	}
	text, err := translateXML(h.c, resp, body)
	if text != nil {
		body = text
		resp.Header.Set("Content-Type", "application/json")
		resp.Header.Del("Content-Length")
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return err
}

// ReplaceNextLink removes the headers that link to the next page, and puts what replace makes of the link
// where the body is declared to have it. It returns that, and any cursor that came in a header.
func (h *HostCall) ReplaceNextLink(resp *Response, replace func(link string) string) (link, cursor string, err error) {
	w := newWalk(h.c)
	var body []byte
	mayBeInBody := w.Kind == "unknown" || w.Kind == "cursor" && !w.declaresNext()
	mayBeInBody = mayBeInBody || (w.Kind == "cursor" || w.Kind == "lastId") && h.HidesFields()
	if w.Kind == "nextUrl" || mayBeInBody && kindOf(resp.Header.Get("Content-Type")) == KindJSON {
		body, err = readBody(h.c, resp)
		if err != nil {
			return "", "", err
		}
		resp.Body = io.NopCloser(bytes.NewReader(body))
	}
	text := bytes.TrimSpace(bytes.TrimPrefix(body, []byte(utf8Mark)))
	pg, _ := w.readPage(resp, text) // the caller reports what is no page
	link = cmp.Or(pg.link, nextLink(resp.Header.Values("Link")))
	maps.DeleteFunc(resp.Header, func(name string, values []string) bool {
		return name == "Link" || w.names.Next.has(headerKey(name)) && slices.ContainsFunc(values, isLink)
	})
	if w.Header != "" {
		cursor = plainText(pg.cursor)
	}
	if position := hiddenPosition(h.c, w, pg); position != nil {
		return replace(positionPrefix + string(appendJSON(nil, position))), "", nil
	}
	if link == "" {
		return "", cursor, nil
	}
	if to, err := h.c.url.Parse(link); err == nil && !w.UnderBase { // else the call that follows it resolves it
		link = to.String()
	}
	link = replace(link)
	if w.Kind == "nextUrl" && isCursor(pg.at(w.Next)) {
		page, _ := parseJSON(text, h.c.limits.Depth)
		resp.Body = io.NopCloser(bytes.NewReader(appendJSON(nil, withValueAt(page, w.Next, link))))
	}
	return link, cursor, nil
}

// Read decodes and closes a successful response as [Client.Call] does.
func (h *HostCall) Read(status int, header http.Header, body io.ReadCloser) (*Result, error) {
	return readUntyped(h.c, &Response{Status: status, Header: header, Body: body})
}

// Audit returns the event of a call that was decided so and ended in err.
func (h *HostCall) Audit(decision Decision, err error) AuditEvent {
	h.c.decision = decision
	return auditEvent(h.c, err)
}

// Reached returns the keys of the bindings that a server may route a request to, as [Client.Do]
// judges them. The path is escaped, and lies below the base URL.
func (c *Client) Reached(method, path string) ([]string, error) {
	entries, err := c.table.reachedBy(method, path, c.config.baseURL)
	return keysOf(entries), err
}

func keysOf(entries []*entry) []string {
	keys := make([]string, len(entries))
	for i, e := range entries {
		keys[i] = e.Key
	}
	return keys
}

// A RefreshStore keeps, between runs, the refresh token that has taken the place of first at a
// token URL. It calls renew with that token, or with "" if it has none, and keeps the one that
// renew returns. No two processes may renew at once, since a token may work only once.
type RefreshStore func(ctx context.Context, tokenURL, first string, renew func(kept string) (next string)) error

// WithRefreshStore is for a command whose refresh token is in the environment, where it cannot be replaced.
func WithRefreshStore(store RefreshStore) Option {
	return func(c *config) { c.secrets.refreshStore = store }
}

// IsMethodOverride reports whether a server may read a query parameter, a field or a header of this name as the request's method.
func IsMethodOverride(name string) bool { return isOverrideName(name) }

// Redact returns text with "[redacted]" for each secret that is not empty, however it is escaped or encoded.
func Redact(text string, secrets ...string) string { return newRedactor(secrets, 1).Replace(text) }

// A TokenStore holds the OAuth tokens of a host. It must be safe for concurrent use.
type TokenStore interface {
	// Token returns an access token. Renew gets a new one with a refresh token, or with none.
	Token(ctx context.Context, renew func(refresh string) (Token, error)) (string, error)
	// Reject says that the server has refused an access token.
	Reject(access string)
	// Refresh returns the latest refresh token, which must stay out of errors.
	Refresh() string
}

// WithTokenStore is like [WithOAuth], and leaves the tokens to store.
func WithTokenStore(o OAuth, store TokenStore) Option {
	return func(c *config) { c.secrets.setSource(o.Scheme, &storedSource{o, store}) }
}

type storedSource struct {
	oauth OAuth
	store TokenStore
}

func (s *storedSource) get(ctx context.Context, c *call, place credential) (string, error) {
	return s.store.Token(ctx, func(refresh string) (renewed Token, err error) {
		once := s.oauth
		once.Token = Token{Refresh: refresh}
		once.OnToken = func(_ context.Context, t Token) error { renewed = t; return nil }
		_, err = newTokenSource(once).get(context.WithoutCancel(ctx), c, place) // the answer may hold the only refresh token
		return renewed, err
	})
}

func (s *storedSource) forget(secret string) bool {
	s.store.Reject(secret)
	return true
}

func (s *storedSource) secrets() []string {
	return append(newTokenSource(s.oauth).secrets(), s.store.Refresh())
}

// RateLimited reports whether the server refused the call for coming too soon, and so did not act on it.
// The wait is what the server asks for, or 0. It is for a host that makes its own retries.
func (e *APIError) RateLimited() (wait time.Duration, limited bool) {
	a := attempt{status: e.Status, header: e.Header}
	wait, _ = a.askedWait()
	return wait, a.rateLimited()
}
