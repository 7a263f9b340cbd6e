package tangram

import (
	"fmt"
	"slices"
	"sync"
)

// arguments are a call's valid inputs, ready to render.
type arguments struct {
	params  []argument // in the table's order
	body    any
	hasBody bool
}

type argument struct {
	*inputSpec
	value any
}

// wholeBody is the input that gives a flattened body whole, or adds to it.
const wholeBody = "body"

// An inputCheck sorts one input into arguments, and gathers its failures.
type inputCheck struct {
	validator
	entry  *entry
	header map[string]string // the program's
	input  *object
	args   arguments
}

// inputChecks spares each call an allocation: parts see the validator, so it cannot be on the stack.
var inputChecks = sync.Pool{New: func() any { return new(inputCheck) }}

// validate turns an input into arguments, or reports all that is wrong with it.
func validate(op operation, input *object) (arguments, error) {
	v := inputChecks.Get().(*inputCheck)
	defer func() {
		*v = inputCheck{}
		inputChecks.Put(v)
	}()
	v.table, v.stack, v.entry, v.header, v.input = op.table, op.stack, op.entry, op.header, input
	v.checkNames()
	v.args.params = make([]argument, 0, len(input.members))
	v.skipSchemas = op.unvalidated
	for _, in := range op.entry.Inputs {
		switch in.In {
		case inField:
		case inBody:
			v.takeWholeBody(in)
		default:
			v.takeParameter(in)
		}
	}
	if body := op.entry.Body; body != nil && body.Flat {
		v.takeFlatBody(body)
	}
	if v.err == nil && len(v.failures) > 0 {
		return v.args, op.entry.invalid(v.report()...)
	}
	return v.args, v.err
}

func (v *validator) reject(code, message string, path ...any) {
	if v.skipSchemas && code == "required" {
		return
	}
	v.failures = append(v.failures, Failure{formatPath(path...), code, message})
}

func (v *inputCheck) checkNames() {
	e := v.entry
	for _, m := range v.input.members {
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

func (v *inputCheck) takeParameter(in *inputSpec) {
	if in.In == inHeader && v.header[in.Wire] != "" {
		return // the program's header replaces it
	}
	value, given := v.input.get(in.Name)
	switch {
	case value == nil && in.In == inHeader && in.Wire == v.entry.KeyHeader: // the call makes its own
	case !given && in.Required:
		v.reject("required", "is required", in.Name)
	case in.Required || value != nil && (len(itemsOf(value)) > 0 || in.Style == "json"):
		v.args.params = append(v.args.params, argument{in, v.take(in.Schema, value, in.Name)})
	}
}

// take checks a value, and returns what is to be sent of it.
func (v *inputCheck) take(s *schema, value any, path ...any) any {
	sent := v.writable(s, value)
	if v.check(s, sent) {
		return sent
	}
	// Tolerance comes second, because it can make a valid value match two alternatives.
	v.tolerateNulls(true)
	defer v.tolerateNulls(false)
	sent = v.writable(s, value)
	if body := v.entry.Body; body != nil && body.MergePatch && s == body.Schema {
		v.validate(s, withoutNullMembers(sent), path...)
	} else {
		v.validate(s, sent, path...)
	}
	return sent
}

func (v *inputCheck) writable(s *schema, value any) any {
	if v.entry.DropsReadOnly && v.stack.prune != nil {
		return v.stack.prune(&v.validator, s, value)
	}
	return value
}

func (v *inputCheck) takeWholeBody(in *inputSpec) {
	body := v.entry.Body
	if body == nil {
		return
	}
	value, given := v.input.get(in.Name)
	if value == nil && body.OrEmpty {
		value, given = new(object), true
	}
	switch required := in.Required || body.Required; {
	case !given && required:
		v.reject("required", "is required", in.Name)
	case !given, value == nil && !required && (body.Encoding != "json" || !v.passes(body.Schema, nil)):
	default:
		v.args.body, v.args.hasBody = v.take(body.Schema, value, in.Name), true
	}
}

func (v *inputCheck) takeFlatBody(spec *bodySpec) {
	body := &object{members: make([]member, 0, len(v.input.members))}
	for _, in := range v.entry.Inputs {
		if in.In == inField {
			if value, given := v.input.get(in.Name); given {
				body.add(in.Wire, value)
			}
		}
	}
	var extra any
	if v.entry.byName[wholeBody] == nil {
		extra, _ = v.input.get(wholeBody)
		v.addExtraFields(body, extra)
	}
	if !spec.Required && len(body.members) == 0 && typeOf(extra) != typeObject {
		return
	}
	v.locate = func(path []any) []any { return v.entry.locateField(v.input, path, extra) }
	v.args.body, v.args.hasBody = v.take(spec.Schema, body), true
}

func (v *inputCheck) addExtraFields(body *object, extra any) {
	if typeOf(extra)&(typeNull|typeObject) == 0 {
		v.reject("type", fmt.Sprintf("must be object, not %v", typeOf(extra)), wholeBody)
	}
	flat := object{members: body.members}
	for _, m := range membersOf(extra) {
		if _, twice := flat.get(m.key); twice {
			v.reject("encoding", "is also given as an input of its own", wholeBody, m.key)
		} else if !slices.Contains(v.entry.ReadOnly, m.key) {
			body.add(m.key, m.value)
		}
	}
}

// locateField turns a path in a flattened body into the path that the caller wrote, or would write.
func (e *entry) locateField(input *object, path []any, extra any) []any {
	if len(path) == 0 {
		return path
	}
	for _, in := range e.Inputs {
		if in.In != inField || in.Wire != path[0] {
			continue
		}
		_, given := input.get(in.Name)
		if given || !slices.ContainsFunc(membersOf(extra), func(m member) bool { return m.key == in.Wire }) {
			return append([]any{in.Name}, path[1:]...)
		}
	}
	return append([]any{wholeBody}, path...)
}

// bodyPath returns the path of the body, or of one of its fields, in the input.
func (e *entry) bodyPath(input *object, field ...any) string {
	for _, in := range e.Inputs {
		if in.In == inBody {
			return formatPath(append([]any{in.Name}, field...)...)
		}
	}
	return formatPath(e.locateField(input, field, memberOf(input, wholeBody))...)
}

// withoutNullMembers returns what a merge patch sets, without what it removes.
// An array replaces its target whole, so the nulls in it are values.
func withoutNullMembers(patch any) any {
	o, ok := patch.(*object)
	if !ok {
		return patch
	}
	set := new(object)
	for _, m := range o.members {
		if m.value != nil {
			set.add(m.key, withoutNullMembers(m.value))
		}
	}
	return set
}
