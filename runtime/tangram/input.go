package tangram

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// arguments are a call's valid inputs, ready to render.
type arguments struct {
	params  []argument // in the table's order
	body    any
	hasBody bool
}

type argument struct {
	*input
	value any
}

// wholeBody is the input that gives a flattened body whole, or adds to it.
const wholeBody = "body"

func (x *exchange) parseInput(text json.RawMessage) error {
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte(utf8Mark)))
	if len(text) == 0 {
		return x.setInput(nil)
	}
	if textTooDeep(text, x.limits.Depth) {
		return x.tooDeep()
	}
	v, err := parseJSON(text, x.limits.Depth)
	if err != nil {
		return x.fail(CodeInvalidArguments, "the input is not JSON: "+err.Error(), "")
	}
	return x.setInput(v)
}

func (x *exchange) convertInput(params any) error {
	if params == nil {
		return x.setInput(nil)
	}
	v, err := toValue(params)
	if err != nil {
		var fault *encodeError
		if errors.As(err, &fault) {
			return x.invalid(Failure{formatPath(fault.path...), "encoding", fault.reason})
		}
		return x.invalid(Failure{"$", "encoding", err.Error()})
	}
	if valueTooDeep(v, x.limits.Depth) {
		return x.tooDeep()
	}
	return x.setInput(v)
}

func (x *exchange) tooDeep() error {
	return x.invalid(Failure{"$", "limit", fmt.Sprintf("nests deeper than the limit of %d", x.limits.Depth)})
}

func (x *exchange) setInput(v any) error {
	switch v := v.(type) {
	case nil:
		x.input = new(object)
	case *object:
		x.input = v
	default:
		return x.fail(CodeInvalidArguments, fmt.Sprintf("the input must be a JSON object, not %v", typeOf(v)), "")
	}
	return nil
}

// validate turns the input into arguments, or reports all that is wrong with it.
func (x *exchange) validate() error {
	v := &validator{table: x.table}
	x.dropReturned()
	x.checkNames(v)
	x.args.params = make([]argument, 0, len(x.input.members))
	v.trusting = x.extras.unvalidated
	for _, in := range x.entry.Inputs {
		switch in.In {
		case inField:
		case inBody:
			x.takeWholeBody(v, in)
		default:
			x.takeParameter(v, in)
		}
	}
	if body := x.entry.Body; body != nil && body.Flat {
		x.takeFlatBody(v, body)
	}
	if v.err != nil {
		return v.err
	}
	if len(v.failures) > 0 {
		return x.invalid(v.report()...)
	}
	return nil
}

func (v *validator) reject(code, message string, path ...any) {
	if v.trusting && code == "required" {
		return
	}
	v.failures = append(v.failures, Failure{formatPath(path...), code, message})
}

func (x *exchange) checkNames(v *validator) {
	e := x.entry
	for _, m := range x.input.members {
		if e.byName[m.key] != nil || slices.Contains(e.ReadOnly, m.key) || m.key == wholeBody && e.Body != nil && e.Body.Flat {
			continue
		}
		names := make([]string, len(e.Inputs))
		for i, in := range e.Inputs {
			names[i] = in.Name
		}
		hint := v.hint(m.key, names)
		if hint == "" && len(names) > 0 && len(v.failures) == 0 {
			hint = " (the inputs are " + list(names) + ")"
		}
		v.reject("additionalProperties", "is not an input"+hint, m.key)
	}
}

func (x *exchange) takeParameter(v *validator, in *input) {
	if in.In == inHeader && x.header[in.Wire] != "" {
		return // the program's header replaces it
	}
	value, given := x.input.get(in.Name)
	switch {
	case value == nil && in.In == inHeader && in.Wire == x.entry.KeyHeader: // the call makes its own
	case !given && in.Required:
		v.reject("required", "is required", in.Name)
	case in.Required || value != nil && (len(itemsOf(value)) > 0 || in.Style == "json"):
		x.args.params = append(x.args.params, argument{in, x.take(v, in.Schema, value, in.Name)})
	}
}

// take checks a value, and returns what is to be sent of it.
func (x *exchange) take(v *validator, s *schema, value any, path ...any) any {
	sent := x.writable(v, s, value)
	if v.check(s, sent) {
		return sent
	}
	// Tolerance comes second, because it can make a valid value match two alternatives.
	v.tolerateNulls(true)
	defer v.tolerateNulls(false)
	sent = x.writable(v, s, value)
	if body := x.entry.Body; body != nil && body.MergePatch && s == body.Schema {
		v.validate(s, withoutNullMembers(sent), path...)
	} else {
		v.validate(s, sent, path...)
	}
	return sent
}

func (x *exchange) writable(v *validator, s *schema, value any) any {
	if x.entry.DropsReadOnly {
		return v.prune(s, value).value
	}
	return value
}

func (x *exchange) takeWholeBody(v *validator, in *input) {
	body := x.entry.Body
	if body == nil {
		return
	}
	value, given := x.input.get(in.Name)
	if value == nil && body.OrEmpty {
		value, given = new(object), true
	}
	switch required := in.Required || body.Required; {
	case !given && required:
		v.reject("required", "is required", in.Name)
	case !given, value == nil && !required && (body.Encoding != "json" || !v.passes(body.Schema, nil)):
	default:
		x.args.body, x.args.hasBody = x.take(v, body.Schema, value, in.Name), true
	}
}

func (x *exchange) takeFlatBody(v *validator, spec *bodySpec) {
	body := &object{members: make([]member, 0, len(x.input.members))}
	for _, in := range x.entry.Inputs {
		if in.In == inField {
			if value, given := x.input.get(in.Name); given {
				body.add(in.Wire, value)
			}
		}
	}
	var extra any
	if x.entry.byName[wholeBody] == nil {
		extra, _ = x.input.get(wholeBody)
		x.addExtraFields(v, body, extra)
	}
	if !spec.Required && len(body.members) == 0 && typeOf(extra) != typeObject {
		return
	}
	v.locate = func(path []any) []any { return x.locateField(path, extra) }
	x.args.body, x.args.hasBody = x.take(v, spec.Schema, body), true
}

func (x *exchange) addExtraFields(v *validator, body *object, extra any) {
	if typeOf(extra)&(typeNull|typeObject) == 0 {
		v.reject("type", fmt.Sprintf("must be object, not %v", typeOf(extra)), wholeBody)
	}
	flat := object{members: body.members}
	for _, m := range membersOf(extra) {
		if _, twice := flat.get(m.key); twice {
			v.reject("encoding", "is also given as an input of its own", wholeBody, m.key)
		} else if !slices.Contains(x.entry.ReadOnly, m.key) {
			body.add(m.key, m.value)
		}
	}
}

// locateField turns a path in a flattened body into the path that the caller wrote, or would write.
func (x *exchange) locateField(path []any, extra any) []any {
	if len(path) == 0 {
		return path
	}
	for _, in := range x.entry.Inputs {
		if in.In != inField || in.Wire != path[0] {
			continue
		}
		_, given := x.input.get(in.Name)
		if given || !slices.ContainsFunc(membersOf(extra), func(m member) bool { return m.key == in.Wire }) {
			return append([]any{in.Name}, path[1:]...)
		}
	}
	return append([]any{wholeBody}, path...)
}

// bodyPath returns the path of the body, or of one of its fields, in the input.
func (x *exchange) bodyPath(field ...any) string {
	for _, in := range x.entry.Inputs {
		if in.In == inBody {
			return formatPath(append([]any{in.Name}, field...)...)
		}
	}
	return formatPath(x.locateField(field, memberOf(x.input, wholeBody))...)
}
