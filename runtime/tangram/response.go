package tangram

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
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

// A Result is the successful response to an untyped call.
type Result struct {
	BindingID string
	Status    int
	Header    http.Header
	Kind      Kind
	Body      []byte // JSON and text are in UTF-8, without a byte-order mark
	// More says that a list may have items after these: [Client.Collect] stopped before the end, or the
	// one page of [Client.Call] has a cursor, a link, a flag or a total that says so, or is full.
	More    bool
	Total   int64 // beside More, how many items the server says that there are in all, or 0
	Written int64 // how many bytes [Client.Download] wrote
}

// MarshalJSON returns JSON as it came, text as a string, bytes in base64, and null for an empty body.
func (r Result) MarshalJSON() ([]byte, error) {
	switch r.Kind {
	case KindJSON:
		return r.Body, nil
	case KindText:
		return appendJSON(nil, string(r.Body)), nil
	case KindBinary:
		return append(base64.StdEncoding.AppendEncode([]byte{'"'}, r.Body), '"'), nil
	}
	return []byte("null"), nil
}

func (e *entry) newResult(resp *Response, kind Kind, body []byte) *Result {
	return &Result{BindingID: e.ID, Status: resp.Status, Header: resp.Header, Kind: kind, Body: body}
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

func decodeError(c *call, resp *Response, body []byte, fault string) *DecodeError {
	message := fmt.Sprintf("the call succeeded with status %d, but the response %s", resp.Status, c.redact(fault))
	e := &DecodeError{base: c.entry.errorBase(CodeUpstreamFailed, message), Status: resp.Status}
	e.Header, e.Body = redactResponse(c, resp.Header, body)
	return e
}

func apiError(c *call, resp *Response) error {
	body, readErr := readBody(c, resp) // the status matters more than a body cut short
	message := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", resp.Status, http.StatusText(resp.Status)))
	switch {
	case resp.note != "":
		message += ": " + resp.note
	case resp.Status == http.StatusNotFound && showsDetails(c.operation):
		message += askedFor(c) + quoteBody(c, resp, body) + baseURLHint(c)
	case resp.Status/100 == 4, resp.Status/100 == 5 && c.serverErrorBodies:
		message += quoteBody(c, resp, body)
	}
	e := newAPIError(c, resp, body, message)
	e.Err = contextError(readErr)
	return e
}

// failedSuccess is the error for a 2xx response that says in its body that the call failed.
func failedSuccess(c *call, resp *Response, body []byte, fault string) error {
	return newAPIError(c, resp, body, fmt.Sprintf("HTTP %d, but %s%s", resp.Status, fault, quoteBody(c, resp, body)))
}

func newAPIError(c *call, resp *Response, body []byte, message string) *APIError {
	e := &APIError{base: c.entry.errorBase(CodeUpstreamFailed, message), Status: resp.Status}
	e.Header, e.Body = redactResponse(c, resp.Header, body)
	e.RequestID = requestID(e.Header)
	return e
}

// showsDetails reports whether the message of an APIError may say more than its status.
func showsDetails(op operation) bool {
	if op.errorBodies != nil {
		return *op.errorBodies
	}
	return !op.table.api.isManifest()
}

// quoteBody returns what a message may show of an error's body, after a colon.
func quoteBody(c *call, resp *Response, body []byte) string {
	if !showsDetails(c.operation) {
		return ""
	}
	text, _ := decodeText(body, resp.Header.Get("Content-Type"), KindText)
	return strings.TrimSuffix(": "+excerpt(c.redact(string(text))), ": ")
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

// askedFor names the request that a 404 answers. It leaves out the query, and any path that may hold a credential.
func askedFor(c *call) string {
	base, err := chooseEndpoint(c.operation, false)
	if c.url == nil || err != nil { // another transport has answered
		return ""
	}
	address := c.url.Scheme + "://" + c.url.Host
	switch {
	case !sameOrigin(c.url, base.url): // a redirect's path may be signed
	case c.entry.hasSecretPath():
		address += base.path + c.entry.Path
	default:
		address += c.url.EscapedPath()
	}
	return " for " + c.entry.Method + " " + excerpt(c.redact(address))
}

func (e *entry) hasSecretPath() bool {
	return len(e.Adaptation.Variables) > 0 ||
		slices.ContainsFunc(slices.Concat(e.Security...), func(c credential) bool { return c.In == inPath })
}

// baseURLHint says that the base URL lacks the path of the document's server, if it does.
func baseURLHint(c *call) string {
	base, _ := chooseEndpoint(c.operation, false) // without one there is no hint
	declared, err := url.Parse(c.table.api.Server.URL)
	if c.url == nil || base == nil || base != c.baseURL || err != nil {
		return ""
	}
	path := strings.TrimRight(declared.EscapedPath(), "/")
	if !strings.HasPrefix(path, "/") || strings.Contains(declared.Path, "{") || strings.Contains(base.path+"/", path+"/") {
		return ""
	}
	return fmt.Sprintf("; the base URL lacks %s, the path of the document's server", path)
}

// An answer is the body of a success, before it is known whether its label is true.
type answer struct {
	resp  *Response
	label Kind
	raw   []byte
	text  []byte // raw in UTF-8, as far as it can be converted
}

// readAnswer reads the body, and takes it for fallback unless its label says otherwise.
func readAnswer(c *call, resp *Response, fallback Kind) (answer, error) {
	raw, err := readBody(c, resp)
	if err != nil {
		return answer{}, err
	}
	contentType := resp.Header.Get("Content-Type")
	a := answer{resp: resp, label: cmp.Or(kindOf(contentType), fallback), raw: raw}
	text, ok := decodeText(raw, contentType, a.label)
	a.text = text
	switch {
	case len(raw) == 0, a.label == KindText && len(text) == 0, a.label == KindJSON && len(bytes.TrimSpace(text)) == 0:
		a.label, a.text = KindEmpty, nil
	case a.label == KindText && !ok:
		a.label = KindBinary
	case a.label == KindJSON && c.entry.Adaptation.MailText:
		a.text, _, err = decodeWith(c, "codec/mail", text)
	}
	return a, err
}

// fallbackKind is the kind of a body whose label is missing or unknown.
func (e *entry) fallbackKind(resp *Response) Kind {
	if resp.Header.Get("Content-Type") != "" && e.Result != KindText {
		return KindBinary
	}
	return cmp.Or(e.Result, KindText)
}

// classifyAnswer returns what an answer is, going by its label, its declaration and its content.
func classifyAnswer(c *call, a answer) (body []byte, kind Kind, err error) {
	body, kind = a.text, a.label
	switch {
	case kind == KindEmpty:
	case kind == KindJSON:
		body, kind, err = classifyLabelledJSON(c, a)
	case !c.entry.Mixed && slices.Contains(c.entry.ResultTypes, jsonTypeOf(body)) && isJSON(body):
		kind = KindJSON
	case kind == KindText && c.entry.ResultForm != nil:
		var ok bool
		body, ok, err = decodeWith(c, "codec/form", body)
		if ok {
			kind = KindJSON
		}
	case kind == KindBinary:
		body = a.raw
	}
	if kind == KindJSON && textTooDeep(body, c.limits.Depth) {
		err = decodeError(c, a.resp, body, fmt.Sprintf("nests deeper than the limit of %d", c.limits.Depth))
	}
	return body, kind, err
}

// classifyLabelledJSON tells JSON from the text and bytes that servers give its label, and both from broken JSON.
func classifyLabelledJSON(c *call, a answer) ([]byte, Kind, error) {
	declared, types, found := c.entry.Result, c.entry.ResultTypes, jsonTypeOf(a.text)
	repaired, isText := a.text, utf8.Valid(a.text)
	if !isText && declared != KindBinary {
		repaired = bytes.ToValidUTF8(a.text, []byte("\uFFFD"))
	}
	mayBeAnything := declared == KindText || slices.Contains(types, "string")
	switch {
	case (found == "number" || found == "boolean") && slices.Equal(types, []string{"string"}):
	case (isText || declared != KindBinary) && json.Valid(repaired):
		return repaired, KindJSON, nil
	case declared == KindBinary:
		return a.raw, KindBinary, nil
	case mayBeAnything:
	case textTooDeep(repaired, c.limits.Depth):
		return repaired, KindJSON, nil // which classifyAnswer refuses
	case (found == "object" || found == "array" || found == "string") && !isJSONLines(a.text), !isText && types != nil:
		return nil, "", decodeError(c, a.resp, a.text, "is not JSON")
	}
	if isText {
		return a.text, KindText, nil
	}
	return a.raw, KindBinary, nil
}

func isJSONLines(text []byte) bool {
	for line := range bytes.Lines(text) {
		if len(bytes.TrimSpace(line)) > 0 && !isJSON(line) {
			return false
		}
	}
	return true
}

// readResult reads a body, and takes it for fallback unless its label says otherwise.
func readResult(c *call, resp *Response, fallback Kind) (*Result, error) {
	a, err := readAnswer(c, resp, fallback)
	if err != nil {
		return nil, err
	}
	body, kind, err := classifyAnswer(c, a)
	if err == nil && kind == KindJSON {
		err = testSuccess(c, resp, body)
	}
	if err != nil {
		return nil, err
	}
	return c.entry.newResult(resp, kind, body), nil
}

// decodeWith returns what the named codec makes of text, or else text and false.
func decodeWith(c *call, name string, text []byte) ([]byte, bool, error) {
	codec, err := partOf[decoder](c.operation, name)
	if err != nil {
		return text, false, err
	}
	if decoded, ok := codec.decode(c, text); ok {
		return decoded, true, nil
	}
	return text, false, nil
}

// A successTest tells a failure from a success where both have a 2xx status.
type successTest struct {
	Path   []string
	Equals json.RawMessage
}

// fails reports whether a body has the test's value, and it is not that of a success.
func (t *successTest) fails(body []byte) bool {
	if t == nil {
		return false
	}
	value := textAt(body, t.Path)
	return value != nil && !sameValue(parseAt(value, nil), parseAt(t.Equals, nil))
}

// failureMarkers are the members by which a page without items shows that the call failed.
type failureMarkers struct {
	Flags  []string
	Errors []string
}

func (f *failureMarkers) foundIn(body []byte, paging *pagingSpec) bool {
	if f == nil || paging == nil || jsonTypeOf(body) != "object" || hasItemsAt(body, paging.Items) {
		return false
	}
	members, _ := splitObject(body) // what is not JSON has none
	return slices.ContainsFunc(f.Flags, func(name string) bool { return string(members[name]) == "false" }) ||
		slices.ContainsFunc(f.Errors, func(name string) bool { return isNonEmptyJSON(members[name]) })
}

// hasItemsAt reports whether an array that is not empty starts at path. It reads no further than that.
func hasItemsAt(body []byte, path []string) bool {
	s := newScanner(body, maxScanDepth)
	for _, name := range path {
		more := s.peek() == '{' && s.enter('}')
		for ; more && string(s.key()) != name; more = s.next('}') {
			s.skip()
		}
		if !more {
			return false
		}
	}
	return s.peek() == '[' && s.enter(']')
}

// isNonEmptyJSON reports whether JSON text is more than what servers put where there is no error.
func isNonEmptyJSON(text []byte) bool {
	return !slices.Contains([]string{"null", "false", "0", `""`, "[]", "{}"}, string(appendJSON(nil, parseAt(text, nil))))
}

func testSuccess(c *call, resp *Response, body []byte) error {
	if c.table.api.Success.fails(body) || c.entry.Failure.foundIn(body, c.entry.Paging) {
		return failedSuccess(c, resp, body, "the response says that the call failed")
	}
	return nil
}
