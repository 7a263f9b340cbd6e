package tangram

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
)

// WithResponseCheck checks each successful JSON response against its schema. A
// mismatch is a [DecodeError], and the result is still delivered.
func WithResponseCheck() Option {
	return func(c *config) { c.checkResponses = true }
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

type resultCheck struct {
	action Action
	test   func(*Result) error
}

// A successTest tells a failure from a success where both have a 2xx status.
type successTest struct {
	Path   []string        `json:"path"`
	Equals json.RawMessage `json:"equals"`
}

// fails reports whether a body has the test's value, and it is not that of a success.
func (t *successTest) fails(body []byte) bool {
	if t == nil {
		return false
	}
	value := textAt(body, t.Path)
	return value != nil && !sameValue(parseAt(value, nil), parseAt(t.Equals, nil))
}

// failureSigns are the members by which a page without items shows that the call failed.
type failureSigns struct {
	Flags  []string `json:"flags"`
	Errors []string `json:"errors"`
}

func (f *failureSigns) shownBy(body []byte, paging *pagingSpec) bool {
	if f == nil || paging == nil || jsonTypeOf(body) != "object" || hasItemsAt(body, paging.Items) {
		return false
	}
	members, _ := splitObject(body) // what is not JSON has none
	return slices.ContainsFunc(f.Flags, func(name string) bool { return string(members[name]) == "false" }) ||
		slices.ContainsFunc(f.Errors, func(name string) bool { return saysSomething(members[name]) })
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

// saysSomething reports whether JSON text is more than what servers put where there is no error.
func saysSomething(text []byte) bool {
	return !slices.Contains([]string{"null", "false", "0", `""`, "[]", "{}"}, string(appendJSON(nil, parseAt(text, nil))))
}

func (x *exchange) testSuccess(resp *Response, body []byte) error {
	if x.table.api.Success.fails(body) || x.entry.Failure.shownBy(body, x.entry.Paging) {
		return x.failedSuccess(resp, body, "the response says that the call failed")
	}
	return nil
}

func (x *exchange) inspectsResults() bool { return len(x.checks) > 0 || x.table.api.Success != nil }

// checkResult runs the checks that the caller asked for.
func (x *exchange) checkResult(resp *Response, kind Kind, body []byte) error {
	if x.checkResponses && kind == KindJSON {
		if err := x.checkSchema(resp, body); err != nil {
			return err
		}
	}
	for _, check := range x.checks {
		if !check.action.Matches(x.entry.Binding) {
			continue
		}
		if err := check.test(x.newResult(resp, kind, body)); err != nil {
			e := x.decodeError(resp, body, "fails a check: "+err.Error())
			e.Code, e.Err = CodeCheckFailed, err
			return e
		}
	}
	return nil
}

func (x *exchange) checkSchema(resp *Response, body []byte) error {
	value, err := parseJSON(body, x.limits.Depth)
	if err != nil {
		return x.decodeError(resp, body, "is not JSON: "+err.Error())
	}
	schemas := x.entry.Responses
	v := validator{table: x.table, response: true}
	v.validate(cmp.Or(schemas[strconv.Itoa(resp.Status)], schemas["2XX"], schemas["default"]), value)
	if v.err != nil || len(v.failures) == 0 {
		return v.err
	}
	failures, redactor := v.report(), x.redactor()
	for i, f := range failures {
		failures[i] = Failure{redactor.Replace(f.Path), f.Code, redactor.Replace(f.Message)}
	}
	e := x.decodeError(resp, body, "does not match its schema: "+summarize(failures))
	e.Failures = failures
	return e
}
