package tangram

import (
	"cmp"
	"slices"
)

// A Mixed is the result of an operation that answers with JSON or with a document, such as CSV or a PDF.
type Mixed[T any] struct {
	Kind        Kind
	JSON        T      // if Kind is KindJSON
	Body        []byte // if Kind is KindText, in UTF-8, or KindBinary
	ContentType string
}

// MarshalJSON returns what the result holds, as [Result.MarshalJSON] does.
func (m Mixed[T]) MarshalJSON() ([]byte, error) {
	if m.Kind == KindJSON {
		return Marshal(m.JSON)
	}
	return Result{Kind: m.Kind, Body: m.Body}.MarshalJSON()
}

// hold takes an answer, and returns where to decode it if it is JSON.
func (m *Mixed[T]) hold(kind Kind, body []byte, contentType string) any {
	m.Kind, m.ContentType = kind, contentType
	if kind == KindJSON {
		return &m.JSON
	}
	m.Body = body
	return nil
}

type mixedResult interface {
	hold(kind Kind, body []byte, contentType string) any
}

// readInto reads a typed result.
func (x *exchange) readInto(resp *Response, result any) error {
	if result == nil && !x.inspectsResults() {
		discard(resp.Body)
		return nil
	}
	a, err := x.readAnswer(resp, x.fallbackKind(resp))
	if err != nil {
		return err
	}
	if err := x.testSuccess(resp, a.text); err != nil {
		return err
	}
	body, kind, err := x.decodeAnswer(a, result)
	if err != nil {
		return err
	}
	return x.checkResult(resp, kind, body)
}

// decodeAnswer fills a typed result, and returns what it took the answer for.
func (x *exchange) decodeAnswer(a answer, result any) ([]byte, Kind, error) {
	if mixed, ok := result.(mixedResult); ok {
		return x.decodeMixed(a, mixed)
	}
	text, isText := result.(*string)
	quoted := a.label == KindJSON && jsonTypeOf(a.text) == "string"
	switch {
	case result == nil, a.label == KindEmpty:
		return a.text, a.label, nil
	case isText && x.entry.Result != KindJSON && (!quoted || !isJSON(a.text)):
		if *text = string(a.text); a.label == KindBinary {
			*text = string(a.raw)
		}
		return []byte(*text), KindText, nil
	case isText && a.label != KindJSON:
		return x.decodeSurprise(a, result, nil)
	}
	if err := unmarshal(a.text, result, x.limits.Depth); err != nil {
		return x.decodeSurprise(a, result, err)
	}
	return a.text, KindJSON, nil
}

// decodeSurprise fills a result with an answer that is not the declared JSON, if its type can hold that.
func (x *exchange) decodeSurprise(a answer, result any, cause error) ([]byte, Kind, error) {
	body, kind, err := x.classify(a)
	if err != nil {
		return nil, "", x.unfit(a, cmp.Or(cause, err))
	}
	if kind == KindJSON && unmarshal(body, result, x.limits.Depth) == nil {
		return body, kind, nil
	}
	if types := x.entry.ResultTypes; types != nil && !slices.Contains(types, "string") {
		return nil, "", x.unfit(a, cause)
	}
	asString := appendJSONString(nil, string(body))
	if kind == KindBinary {
		asString, _ = Result{Kind: kind, Body: body}.MarshalJSON() // it cannot fail
	}
	if err := unmarshal(asString, result, x.limits.Depth); err != nil {
		return nil, "", x.unfit(a, cmp.Or(cause, err))
	}
	return body, kind, nil
}

func (x *exchange) decodeMixed(a answer, result mixedResult) ([]byte, Kind, error) {
	body, kind, err := x.classify(a)
	if err != nil {
		return nil, "", err
	}
	if target := result.hold(kind, body, a.resp.Header.Get("Content-Type")); target != nil {
		return x.decodeAnswer(answer{a.resp, kind, a.raw, body}, target)
	}
	return body, kind, nil
}

// unfit is the error for an answer that the type of the result cannot hold.
func (x *exchange) unfit(a answer, cause error) error {
	fault := "cannot be read as the declared JSON"
	if label := essence(a.resp.Header.Get("Content-Type")); label != "" && a.label != KindJSON {
		fault = "is " + excerpt(label) + " and " + fault
	}
	if cause != nil {
		fault += ": " + cause.Error()
	}
	e := x.decodeError(a.resp, a.raw, fault)
	e.Remedy = "the answer is in this error's Body, and Client.Call or tangram.WithRawResponse returns one of any kind"
	return e
}
