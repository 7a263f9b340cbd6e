package tangram

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"
)

// A resultSpec is what a binding declares of its successes, beyond their kind.
type resultSpec struct {
	ResultTypes []string          `json:"resultTypes"` // none: any
	ResultForm  map[string]string `json:"resultForm"`
	Mixed       bool              `json:"mixed"`
	Failure     *failureSigns     `json:"failure"`
}

// An answer is the body of a success, before it is known whether its label is true.
type answer struct {
	resp  *Response
	label Kind
	raw   []byte
	text  []byte // raw in UTF-8, as far as it can be converted
}

// readAnswer reads the body, and takes it for fallback unless its label says otherwise.
func (x *exchange) readAnswer(resp *Response, fallback Kind) (answer, error) {
	raw, err := x.readBody(resp)
	if err != nil {
		return answer{}, err
	}
	contentType := resp.Header.Get("Content-Type")
	a := answer{resp: resp, label: cmp.Or(kindOf(contentType), fallback), raw: raw}
	text, ok := decodeText(raw, contentType, a.label)
	switch a.text = text; {
	case len(raw) == 0, a.label == KindText && len(text) == 0, a.label == KindJSON && len(bytes.TrimSpace(text)) == 0:
		a.label, a.text = KindEmpty, nil
	case a.label == KindText && !ok:
		a.label = KindBinary
	case a.label == KindJSON && x.entry.Adaptation.MailText:
		a.text = x.rewrite(text, addMailText)
	}
	return a, nil
}

// fallbackKind is the kind of a body whose label is missing or unknown.
func (x *exchange) fallbackKind(resp *Response) Kind {
	if resp.Header.Get("Content-Type") != "" && x.entry.Result != KindText {
		return KindBinary
	}
	return cmp.Or(x.entry.Result, KindText)
}

// classify returns what an answer is, going by its label, its declaration and its content.
func (x *exchange) classify(a answer) (body []byte, kind Kind, err error) {
	body, kind = a.text, a.label
	switch {
	case kind == KindEmpty:
	case kind == KindJSON:
		body, kind, err = x.classifyLabelledJSON(a)
	case !x.entry.Mixed && slices.Contains(x.entry.ResultTypes, jsonTypeOf(body)) && isJSON(body):
		kind = KindJSON
	case kind == KindText && x.entry.ResultForm != nil:
		if form, ok := parseForm(string(body), x.entry.ResultForm); ok {
			body, kind = appendJSON(nil, form), KindJSON
		}
	case kind == KindBinary:
		body = a.raw
	}
	if kind == KindJSON && textTooDeep(body, x.limits.Depth) {
		err = x.decodeError(a.resp, body, fmt.Sprintf("nests deeper than the limit of %d", x.limits.Depth))
	}
	return body, kind, err
}

// classifyLabelledJSON tells JSON from the text and bytes that servers give its label, and both from broken JSON.
func (x *exchange) classifyLabelledJSON(a answer) ([]byte, Kind, error) {
	declared, types, found := x.entry.Result, x.entry.ResultTypes, jsonTypeOf(a.text)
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
	case textTooDeep(repaired, x.limits.Depth):
		return repaired, KindJSON, nil // which classify refuses
	case (found == "object" || found == "array" || found == "string") && !isJSONLines(a.text), !isText && types != nil:
		return nil, "", x.decodeError(a.resp, a.text, "is not JSON")
	}
	if isText {
		return a.text, KindText, nil
	}
	return a.raw, KindBinary, nil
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

func isJSONLines(text []byte) bool {
	for line := range bytes.Lines(text) {
		if len(bytes.TrimSpace(line)) > 0 && !isJSON(line) {
			return false
		}
	}
	return true
}

func (x *exchange) readResult(resp *Response) (*Result, error) {
	result, err := x.readResultAs(resp, x.fallbackKind(resp))
	if result != nil {
		x.noteMore(result)
	}
	return result, err
}

// readResultAs takes the body for fallback unless its label says otherwise.
func (x *exchange) readResultAs(resp *Response, fallback Kind) (*Result, error) {
	a, err := x.readAnswer(resp, fallback)
	if err != nil {
		return nil, err
	}
	body, kind, err := x.classify(a)
	if err == nil && kind == KindJSON {
		err = x.testSuccess(resp, body)
	}
	if err != nil {
		return nil, err
	}
	return x.newResult(resp, kind, body), x.checkResult(resp, kind, body)
}

func (x *exchange) newResult(resp *Response, kind Kind, body []byte) *Result {
	return &Result{BindingID: x.entry.ID, Status: resp.Status, Header: resp.Header, Kind: kind, Body: body}
}
