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

func (x *exchange) testSuccess(resp *Response, body []byte) error {
	test := x.table.api.Success
	if test == nil || textAt(body, test.Path) == nil || sameValue(parseAt(body, test.Path), parseAt(test.Equals, nil)) {
		return nil
	}
	return x.failedSuccess(resp, body, "the response says that the call failed")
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
