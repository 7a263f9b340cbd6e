package tangram

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// This file applies a policy's Hide to what a call brings back. Paging, polling and
// the tests of success read what the server sent, and nothing else does.

// hiderOf returns what the scopes of an operation hide, or nil.
func hiderOf(op operation) (h hider) {
	if !op.scoped() {
		return nil
	}
	for _, s := range op.allScopes() {
		if h == nil {
			h = slices.Clip(s.hider)
		} else {
			h = append(h, s.hider...)
		}
	}
	return h
}

// A bodySyntax says how the fields of a body can be found.
type bodySyntax int

const (
	noSyntax bodySyntax = iota // text or bytes
	jsonSyntax
	xmlSyntax
	formSyntax
)

var (
	// otherFormats hold the same fields as JSON, where no search finds them.
	otherFormats = &pattern{expression: `(?i)ya?ml|toml|csv|tab-separated|proto|msgpack|cbor|bson|smile`}
	// searchableTypes matches an Accept that leaves the server a format with a syntax.
	searchableTypes = &pattern{expression: `(?i)json|[/+]xml|event-stream|urlencoded|\*`}
	jsonScalar      = &pattern{expression: `^("|(-?\d[\d.eE+-]*|null|true|false)\s*$)`}
)

// syntaxOf goes by a body's label and its start.
func syntaxOf(e *entry, header http.Header, start []byte) bodySyntax {
	label := baseMediaType(header.Get("Content-Type"))
	start = bytes.TrimLeft(bytes.TrimPrefix(start, []byte(utf8Mark)), " \t\r\n\x1e")
	switch {
	case len(start) == 0, label == "text/event-stream":
		return jsonSyntax
	case strings.HasPrefix(header.Get("Content-Range"), "bytes"), label != "application/json" && otherFormats.regexp().MatchString(label):
		return noSyntax
	case start[0] == '{', start[0] == '[', strings.Contains(label, "json") && jsonScalar.regexp().Match(start):
		return jsonSyntax
	case start[0] == '<' && (strings.Contains(label, "xml") || e.XML != nil || label != "text/html" && e.Result != KindBinary):
		return xmlSyntax
	case strings.HasSuffix(label, "urlencoded"), e.ResultForm != nil:
		return formSyntax
	case e.Stream != nil && slices.ContainsFunc([]string{"data:", "event:", "id:", "retry:", ":"}, func(field string) bool { return bytes.HasPrefix(start, []byte(field)) }):
		return jsonSyntax
	}
	return noSyntax
}

// inBody hides the fields in a whole body, and in any JSON that text quotes.
func (h hider) inBody(c *call, syntax bodySyntax, text []byte) []byte {
	switch syntax {
	case xmlSyntax:
		text = h.withXMLNames(c).inXML(text)
	case formSyntax:
		text = h.inForm(text)
	}
	return h.inJSON(text)
}

// unsearchableAccept objects to a validated call that asks for a hidden field in a format that cannot be searched.
func unsearchableAccept(c *call) *ScopeError {
	h, accept := hiderOf(c.operation), cmp.Or(c.header["Accept"], c.entry.Accept)
	if h == nil || accept == "" || accept == "application/json" || searchableTypes.regexp().MatchString(accept) {
		return nil
	}
	field := h.declaredIn(c)
	if field == "" {
		return nil
	}
	return &ScopeError{ScopeHidden, "", fmt.Sprintf("the policy hides %s, which cannot be found in %s; ask for JSON", field, excerpt(accept))}
}

// checkMarkers refuses a write that would put the marker in the place of a hidden value.
func checkMarkers(c *call) error {
	if c.entry.Effect == Stateless || hiderOf(c.operation) == nil {
		return nil
	}
	path, found := findMarker(c.withExtras(c.input))
	if !found {
		return nil
	}
	return c.entry.invalid(Failure{formatPath(path...), "hidden", "holds the marker of a hidden field, and would overwrite its value; leave that field out"})
}

// findMarker returns the path of a text that is the marker, or is JSON or XML that has it as a value.
func findMarker(value any) (path []any, found bool) {
	for _, m := range membersOf(value) {
		if inner, found := findMarker(m.value); found {
			return append([]any{m.key}, inner...), true
		}
	}
	items, _ := value.([]any)
	for i, item := range items {
		if inner, found := findMarker(item); found {
			return append([]any{i}, inner...), true
		}
	}
	text := stringOf(value)
	return nil, text == hiddenMarker || strings.Contains(text, `"`+hiddenMarker+`"`) || strings.Contains(text, ">"+hiddenMarker+"<")
}

// withheld is the error for a success whose result the policy keeps back.
func withheld(c *call, resp *Response, reason string) error {
	c.last.final = true
	message := fmt.Sprintf("the call was made and succeeded with status %d, but its result is withheld: %s", resp.Status, reason)
	err := &PolicyError{base: c.entry.errorBase(CodePolicyDenied, message), Reason: reason}
	err.MayHaveHappened, err.Err = c.entry.Effect != Stateless, &ScopeError{ScopeHidden, "", reason}
	return err
}

// screen returns the syntax of a success, or refuses one that has none and is declared to hold a hidden field.
func (h hider) screen(c *call, resp *Response, start []byte) (bodySyntax, error) {
	if location := resp.Header.Get("Location"); location != "" {
		resp.Header.Set("Location", string(h.inForm([]byte(location))))
	}
	syntax := syntaxOf(c.entry, resp.Header, start)
	if syntax != noSyntax {
		return syntax, nil
	}
	if field := h.declaredIn(c); field != "" {
		return syntax, withheld(c, resp, "the policy hides "+field+", and the result cannot be searched for it")
	}
	return syntax, nil
}

// hideAnswer hides the fields in an answer, and keeps the text that came for [Response.unhidden].
// It passes on the error of reading it.
func hideAnswer(c *call, a answer, err error) (answer, error) {
	h := hiderOf(c.operation)
	if h == nil || err != nil {
		return a, err
	}
	syntax, err := h.screen(c, a.resp, a.text)
	if err != nil || syntax == noSyntax && a.label == KindBinary {
		return a, err
	}
	if hidden := h.inBody(c, syntax, a.text); !bytes.Equal(hidden, a.text) {
		if syntax == jsonSyntax {
			a.resp.sent = a.text
		}
		a.text, a.raw = hidden, hidden
	}
	return a, nil
}

// unhidden returns a JSON body as it was before its fields were hidden.
func (r *Response) unhidden(body []byte) []byte {
	if r.sent != nil {
		return r.sent
	}
	return body
}

// hideInError returns what an error may hold or quote of a body.
func hideInError(c *call, header http.Header, body []byte) []byte {
	h := hiderOf(c.operation)
	if h == nil || len(body) == 0 {
		return body
	}
	contentType := header.Get("Content-Type")
	text, _ := decodeText(body, contentType, KindJSON)
	if otherFormats.regexp().MatchString(contentType) && h.declaredIn(c) != "" {
		return []byte(hiddenMarker)
	}
	syntax := syntaxOf(c.entry, header, text)
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("<")) {
		syntax = xmlSyntax
	}
	if hidden := h.inBody(c, syntax, text); !bytes.Equal(hidden, text) {
		return hidden
	}
	return body
}

// noteHiddenMore is like noteMore. It goes by what the server sent, but gives no total that is hidden.
func noteHiddenMore(c *call, resp *Response, result *Result) {
	if resp.sent == nil {
		noteMore(c, result)
		return
	}
	sent := *result
	sent.Body = resp.sent
	noteMore(c, &sent)
	if sent.Total != 0 {
		noteMore(c, result)
	}
	result.More = sent.More
}

// shownItems returns a page's items as its hidden body has them.
func (w *walk) shownItems(c *call, pg *page, body []byte) ([][]byte, error) {
	if pg.resp.sent == nil {
		return pg.items, nil
	}
	list, _, _ := w.findItems(body)
	items, _ := splitArray(list) // a list that is hidden has none
	if len(items) != len(pg.items) {
		return nil, withheld(c, pg.resp, "the policy hides the list of its items")
	}
	return items, nil
}
