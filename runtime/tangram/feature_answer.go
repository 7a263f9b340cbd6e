package tangram

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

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
	if text, err := translateXML(c, resp, raw); text != nil || err != nil {
		return c.enforcer().hideAnswer(c, answer{resp, KindJSON, raw, text}, err)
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
	return c.enforcer().hideAnswer(c, a, err)
}

// translateXML returns a body as JSON, if it is XML that the call table has a layout for.
func translateXML(c *call, resp *Response, body []byte) ([]byte, error) {
	if c.entry.XML == nil {
		return nil, nil
	}
	codec, err := partOf[translator](c.operation, "codec/xml")
	if err != nil {
		return nil, err
	}
	return codec.translate(c, resp, body)
}

// A fitter is a codec that refuses JSON which came in place of its encoding, if the declared type would hold none of it.
type fitter interface {
	checkFit(c *call, resp *Response, text []byte) error
}

// checkFit keeps a typed result or a page from seeming empty where XML is declared and other JSON came.
func checkFit(c *call, resp *Response, raw []byte) error {
	if codec, ok := c.table.parts["codec/xml"].(fitter); ok && c.entry.XML != nil {
		return codec.checkFit(c, resp, bytes.TrimPrefix(raw, []byte("\ufeff")))
	}
	return nil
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
	return resultOfAnswer(c, resp, a)
}

// readPage is readResult for a page, which must be what is declared.
func readPage(c *call, resp *Response) (*Result, error) {
	a, err := readAnswer(c, resp, KindJSON)
	if err == nil {
		err = checkFit(c, resp, a.raw)
	}
	if err != nil {
		return nil, err
	}
	return resultOfAnswer(c, resp, a)
}

func resultOfAnswer(c *call, resp *Response, a answer) (*Result, error) {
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

// textTooDeep reports whether JSON text nests more than limit arrays and objects.
func textTooDeep(data []byte, limit int) bool {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= limit {
		return false
	}
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
			if depth > limit {
				return true
			}
		case '}', ']':
			depth--
		}
	}
	return false
}

// jsonTypeOf returns the type that text has if it is JSON, or "" for null and for what cannot be JSON.
func jsonTypeOf(text []byte) string {
	s := newScanner(text, 1)
	switch c := s.peek(); {
	case c == '{':
		return "object"
	case c == '[':
		return "array"
	case c == '"':
		return "string"
	case c == 't' || c == 'f':
		return "boolean"
	case c == '-' || isDecimalDigit(c):
		return "number"
	}
	return ""
}

func isJSON(text []byte) bool { return json.Valid(text) && utf8.Valid(text) }

func testSuccess(c *call, resp *Response, body []byte) error {
	body = resp.unhidden(body)
	if c.table.api.Success.fails(body) || c.entry.Failure.foundIn(body, c.entry.Paging) {
		return failedSuccess(c, resp, body, "the response says that the call failed")
	}
	return nil
}

// fails reports whether a body has the test's value, and it is not that of a success.
func (t *successTest) fails(body []byte) bool {
	if t == nil {
		return false
	}
	value := textAt(body, t.Path)
	return value != nil && !sameValue(parseAt(value, nil), parseAt(t.Equals, nil))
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

// failedSuccess is the error for a 2xx response that says in its body that the call failed.
func failedSuccess(c *call, resp *Response, body []byte, fault string) error {
	return newAPIError(c, resp, body, fmt.Sprintf("HTTP %d, but %s%s", resp.Status, fault, quoteBody(c, resp, body)))
}

// explainStatus returns what the message of an [APIError] says after the status.
func explainStatus(c *call, resp *Response, body []byte) string {
	switch {
	case resp.note != "":
		return ": " + resp.note
	case resp.Status == http.StatusNotFound && showsDetails(c.operation):
		return askedFor(c) + quoteBody(c, resp, body) + baseURLHint(c)
	case resp.Status/100 == 4, resp.Status/100 == 5 && c.serverErrorBodies:
		return quoteBody(c, resp, body)
	}
	return ""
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
	text, _ := decodeText(c.hideInError(c, resp.Header, body), resp.Header.Get("Content-Type"), KindText)
	return strings.TrimSuffix(": "+excerpt(c.redact(string(text))), ": ")
}

// maxExcerpt is how many bytes of an error's body its message quotes.
const maxExcerpt = 2048

// excerpt cuts a text short and puts it on one line, with nothing that a terminal would obey.
func excerpt(text string) string {
	text = strings.TrimSpace(text)
	if len(text) > maxExcerpt {
		text = strings.ToValidUTF8(text[:maxExcerpt], "") + "…"
	}
	return strings.Map(func(c rune) rune {
		if isControl(c) || c >= 0x80 && c < 0xa0 {
			return ' '
		}
		return c
	}, text)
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
	case c.link != "" && hiderOf(c.operation) != nil: // a link's may be made of hidden fields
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

// valueAt returns the value at a path of property names, or nil.
func valueAt(v any, path []string) any {
	for _, name := range path {
		v = memberOf(v, name)
	}
	return v
}

// textAt returns the JSON text at a path of property names, or nil.
func textAt(data []byte, path []string) []byte {
	for _, name := range path {
		members, _ := splitObject(data) // what is not an object has none
		data = members[name]
	}
	return data
}

// parseAt returns the value at a path in JSON text, or nil.
func parseAt(data []byte, path []string) any {
	v, _ := parseJSON(textAt(data, path), maxScanDepth)
	return v
}

func decodeError(c *call, resp *Response, body []byte, fault string) *DecodeError {
	message := fmt.Sprintf("the call succeeded with status %d, but the response %s", resp.Status, c.redact(fault))
	e := &DecodeError{base: c.entry.errorBase(CodeUpstreamFailed, message), Status: resp.Status}
	e.Header, e.Body = redactResponse(c, resp.Header, body)
	return e
}
