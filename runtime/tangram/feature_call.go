package tangram

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
)

// Call calls the action that ref names, with an input that is a JSON object or
// empty. If only a check of [WithResponseCheck] or [WithCheck] fails, it returns the
// result beside the error.
func (c *Client) Call(ctx context.Context, ref string, input json.RawMessage, opts ...Option) (*Result, error) {
	call, err := c.beginUntyped(ref, input, opts)
	if err != nil {
		return nil, err
	}
	return callUntyped(ctx, call)
}

// Download is like [Client.Call], but streams a successful response's body to w, whatever its size.
func (c *Client) Download(ctx context.Context, ref string, input json.RawMessage, w io.Writer, opts ...Option) (*Result, error) {
	call, err := c.beginUntyped(ref, input, opts)
	if err != nil {
		return nil, err
	}
	var result *Result
	err = run(ctx, call, func(resp *Response) (err error) {
		body, err := openDownload(call, resp)
		if err != nil {
			return err
		}
		defer func() { _ = body.Close() }()
		result = call.entry.newResult(resp, KindEmpty, nil)
		result.Written, err = io.Copy(w, body)
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// Invoke is what a generated method calls. Params is nil or points to the
// binding's parameters. Result is nil to discard the response, a *string for
// text, an *io.ReadCloser for a download, or else points to a value for JSON or to a [Mixed].
func (c *Client) Invoke(ctx context.Context, key string, params, result any, opts []Option) error {
	c.table.linkPatterns()
	return c.InvokeLean(ctx, key, params, result, opts)
}

// InvokeLean is [Client.Invoke] for a binding whose input has no pattern. It links no
// regular expressions into a program, and fails if it meets a pattern without them.
func (c *Client) InvokeLean(ctx context.Context, key string, params, result any, opts []Option) error {
	call, err := c.beginLean(key, params, opts)
	if err != nil {
		return err
	}
	return runSingle(ctx, call, func(resp *Response) (err error) {
		if stream, ok := result.(*io.ReadCloser); ok {
			*stream, err = openDownload(call, resp)
			return err
		}
		return readInto(call, resp, result)
	})
}

func (c *Client) beginUntyped(ref string, input json.RawMessage, opts []Option) (*call, error) {
	e, err := c.table.resolve(ref)
	if err != nil {
		return nil, err
	}
	call, err := c.begin(e, opts)
	if err == nil {
		call.input, err = parseInput(call.operation, input)
	}
	return call, err
}

func (c *Client) beginTyped(key string, params any, opts []Option) (*call, error) {
	c.table.linkPatterns()
	return c.beginLean(key, params, opts)
}

func (c *Client) beginLean(key string, params any, opts []Option) (*call, error) {
	e, err := c.table.entry(key)
	if err != nil {
		return nil, err
	}
	call, err := c.begin(e, opts)
	if err == nil {
		call.input, err = convertInput(call.operation, params)
	}
	if err == nil {
		call.enforcer().dropUnsetPins(call)
	}
	return call, err
}

func parseInput(op operation, text json.RawMessage) (*object, error) {
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte(utf8Mark)))
	if len(text) == 0 {
		return new(object), nil
	}
	if textTooDeep(text, op.limits.Depth) {
		return nil, tooDeep(op)
	}
	v, err := parseJSON(text, op.limits.Depth)
	if err != nil {
		return nil, op.entry.fail(CodeInvalidArguments, "the input is not JSON: "+err.Error(), "")
	}
	return op.entry.asInput(v)
}

func convertInput(op operation, params any) (*object, error) {
	v, err := toValue(params)
	if err != nil {
		return nil, op.entry.unencodable(formatPath(err.path...), err.reason)
	}
	if valueTooDeep(v, op.limits.Depth) {
		return nil, tooDeep(op)
	}
	return op.entry.asInput(v)
}

func (e *entry) asInput(v any) (*object, error) {
	switch v := v.(type) {
	case nil:
		return new(object), nil
	case *object:
		return v, nil
	}
	return nil, e.fail(CodeInvalidArguments, fmt.Sprintf("the input must be a JSON object, not %v", typeOf(v)), "")
}

func tooDeep(op operation) error {
	return op.entry.invalid(Failure{"$", "limit", fmt.Sprintf("nests deeper than the limit of %d", op.limits.Depth)})
}

// WithRawResponse makes a call store its successful response in *resp, unread, and return an empty
// result. The caller closes Body, for which the timeout bounds each wait. Any other status is an
// [APIError] as usual. It is for one call with one response, so a walk through pages or events refuses it.
func WithRawResponse(resp **Response) Option {
	return func(c *config) {
		if resp == nil {
			c.reject("the place for the raw response is nil")
		}
		c.rawResponse = resp
	}
}

// runSingle runs a call that has one response. That goes to read, unless the program wants it raw.
func runSingle(ctx context.Context, c *call, read func(*Response) error) error {
	c.single = true
	if c.rawResponse == nil {
		return run(ctx, c, read)
	}
	return run(ctx, c, func(resp *Response) error { return keepRaw(c, resp, c.rawResponse) })
}

// keepRaw hands a response to the program, unread.
func keepRaw(c *call, resp *Response, to **Response) error {
	body, err := openDownload(c, resp)
	if err == nil {
		*to = &Response{Status: resp.Status, Header: resp.Header, Body: body}
	}
	return err
}

func callUntyped(ctx context.Context, c *call) (result *Result, err error) {
	err = runSingle(ctx, c, func(resp *Response) (err error) {
		result, err = readUntyped(c, resp)
		return err
	})
	if err == nil && c.rawResponse != nil {
		result = c.entry.newResult(*c.rawResponse, KindEmpty, nil)
	}
	return result, err
}

// readUntyped returns a result that only fails a check beside the error.
func readUntyped(c *call, resp *Response) (*Result, error) {
	result, err := readResult(c, resp, c.entry.fallbackKind(resp))
	if err != nil {
		return nil, err
	}
	err = checkResult(c, resp, result.Kind, result.Body)
	if result.Kind == KindJSON {
		noteHiddenMore(c, resp, result)
		result.Body = viewed(c, result.Body)
	}
	return result, err
}

// WithSetting sets a connector's setting, such as its "tenant", or a signer's, such as AWS's
// "region" or the "session" under which cookies are kept. Secrets are credentials: see [WithCredential] and [WithToken].
func WithSetting(name, value string) Option {
	return func(c *config) { c.settings = withKey(c.settings, name, value) }
}

// WithAgentView trims the results of untyped calls as their operation's
// x-tangram-agent-view says, after any check. Set it where an agent reads them.
func WithAgentView() Option {
	return func(c *config) { c.agentView = true }
}

// viewed returns JSON as [WithAgentView] asks for it.
func viewed(c *call, body []byte) []byte {
	if c.agentView && c.entry.Adaptation.View != nil {
		body, _, _ = decodeWith(c, connectorPart, body) // what cannot be trimmed stays whole
	}
	return body
}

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
func readInto(c *call, resp *Response, result any) error {
	if result == nil && len(c.checks) == 0 && c.table.api.Success == nil {
		discard(resp.Body)
		return nil
	}
	a, err := readAnswer(c, resp, c.entry.fallbackKind(resp))
	if err != nil {
		return err
	}
	if err := testSuccess(c, resp, a.text); err != nil {
		return err
	}
	if err := checkFit(c, resp, a.raw); err != nil && result != nil {
		return err
	}
	body, kind, err := decodeAnswer(c, a, result)
	if err != nil {
		return err
	}
	return checkResult(c, resp, kind, body)
}

// decodeAnswer fills a typed result, and returns what it took the answer for.
func decodeAnswer(c *call, a answer, result any) ([]byte, Kind, error) {
	if mixed, ok := result.(mixedResult); ok {
		return decodeMixed(c, a, mixed)
	}
	text, isText := result.(*string)
	quoted := a.label == KindJSON && jsonTypeOf(a.text) == "string"
	switch {
	case result == nil, a.label == KindEmpty:
		return a.text, a.label, nil
	case isText && c.entry.Result != KindJSON && (!quoted || !isJSON(a.text)):
		*text = string(a.text)
		if a.label == KindBinary {
			*text = string(a.raw)
		}
		return []byte(*text), KindText, nil
	case isText && a.label != KindJSON:
		return decodeUndeclared(c, a, result, nil)
	}
	if err := unmarshal(a.text, result, c.limits.Depth); err != nil {
		return decodeUndeclared(c, a, result, err)
	}
	return a.text, KindJSON, nil
}

// decodeUndeclared fills a result with an answer that is not the declared JSON, if its type can hold that.
func decodeUndeclared(c *call, a answer, result any, cause error) ([]byte, Kind, error) {
	body, kind, err := classifyAnswer(c, a)
	if err != nil {
		return nil, "", mismatchError(c, a, cmp.Or(cause, err))
	}
	if kind == KindJSON && unmarshal(body, result, c.limits.Depth) == nil {
		return body, kind, nil
	}
	if types := c.entry.ResultTypes; types != nil && !slices.Contains(types, "string") {
		return nil, "", mismatchError(c, a, cause)
	}
	asString := appendJSONString(nil, string(body))
	if kind == KindBinary {
		asString, _ = Result{Kind: kind, Body: body}.MarshalJSON() // it cannot fail
	}
	if err := unmarshal(asString, result, c.limits.Depth); err != nil {
		return nil, "", mismatchError(c, a, cmp.Or(cause, err))
	}
	return body, kind, nil
}

func decodeMixed(c *call, a answer, result mixedResult) ([]byte, Kind, error) {
	body, kind, err := classifyAnswer(c, a)
	if err != nil {
		return nil, "", err
	}
	if target := result.hold(kind, body, a.resp.Header.Get("Content-Type")); target != nil {
		return decodeAnswer(c, answer{a.resp, kind, a.raw, body}, target)
	}
	return body, kind, nil
}

// mismatchError is the error for an answer that the type of the result cannot hold.
func mismatchError(c *call, a answer, cause error) error {
	fault := "cannot be read as the declared JSON"
	if label := baseMediaType(a.resp.Header.Get("Content-Type")); label != "" && a.label != KindJSON {
		fault = "is " + excerpt(label) + " and " + fault
	}
	if cause != nil {
		fault += ": " + cause.Error()
	}
	e := decodeError(c, a.resp, a.raw, fault)
	e.Remedy = "the answer is in this error's Body, and Client.Call or tangram.WithRawResponse returns one of any kind"
	return e
}

// WithResponseCheck checks each successful JSON response against its schema. A
// mismatch is a [DecodeError], and the result is still delivered.
func WithResponseCheck() Option {
	return func(c *config) { c.checkResponse = checkSchema }
}

// WithCheck adds a test that the results of the matching actions, or each of their pages, must pass.
// A failure is a [DecodeError] with CodeCheckFailed, and the result is still delivered.
func WithCheck(action Action, test func(*Result) error) Option {
	return func(c *config) {
		if test == nil {
			c.reject("the check of %s is nil", action)
		}
		c.checks = append(slices.Clip(c.checks), resultCheck{action, test})
	}
}

// checkResult runs the checks that the caller asked for.
func checkResult(c *call, resp *Response, kind Kind, body []byte) error {
	if c.checkResponse != nil && kind == KindJSON {
		if err := c.checkResponse(c, resp, resp.unhidden(body)); err != nil {
			return err
		}
	}
	for _, check := range c.checks {
		if !check.action.Matches(c.entry.Binding) {
			continue
		}
		if err := check.test(c.entry.newResult(resp, kind, body)); err != nil {
			e := decodeError(c, resp, body, "fails a check: "+err.Error())
			e.Code, e.Err = CodeCheckFailed, err
			return e
		}
	}
	return nil
}

func checkSchema(c *call, resp *Response, body []byte) error {
	value, err := parseJSON(body, c.limits.Depth)
	if err != nil {
		return decodeError(c, resp, body, "is not JSON: "+err.Error())
	}
	c.table.linkPatterns()
	schemas := c.entry.Responses
	v := validator{table: c.table, stack: c.stack, response: true}
	v.validate(cmp.Or(schemas[strconv.Itoa(resp.Status)], schemas["2XX"], schemas["default"]), value)
	if v.err != nil || len(v.failures) == 0 {
		return v.err
	}
	failures, redactor := v.report(), redactorOf(c)
	for i, f := range failures {
		failures[i] = Failure{redactor.Replace(f.Path), f.Code, redactor.Replace(f.Message)}
	}
	e := decodeError(c, resp, body, "does not match its schema: "+summarize(failures))
	e.Failures = failures
	return e
}

// CheckResponse holds a successful JSON body against its schema. A mismatch is a [DecodeError].
func (c Call) CheckResponse(status int, body []byte) error {
	return checkSchema(c.state, &Response{Status: status}, body)
}

// A download is a response body whose call lasts until it is closed. Only the time spent in Read counts.
type download struct {
	body io.ReadCloser
	call *call
}

func newDownload(c *call, resp *Response) io.ReadCloser {
	c.deadline.held = true
	c.deadline.pause()
	return &download{resp.Body, c}
}

func (d *download) Read(p []byte) (int, error) {
	d.call.deadline.restart()
	n, err := d.body.Read(p)
	d.call.deadline.pause()
	if err != nil && !isEnd(err) {
		err = transportError(d.call, err)
	}
	return n, err
}

func (d *download) Close() error {
	defer d.call.deadline.stop()
	return d.body.Close()
}

// isEnd reports whether a body has ended as it should. An error that only wraps io.EOF is a body cut short.
func isEnd(err error) bool { return err == io.EOF } //nolint:errorlint // see above

// valueTooDeep reports whether v nests more than limit arrays and objects.
func valueTooDeep(v any, limit int) bool {
	switch v.(type) {
	case []any, *object:
		return limit == 0 || anyChild(v, func(child any) bool { return valueTooDeep(child, limit-1) })
	}
	return false
}
