package tangram

import (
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

// validate turns an input into arguments, or reports all that is wrong with it.
func validate(op operation, input *object) (arguments, error) {
	v := &inputCheck{validator: validator{table: op.table}, entry: op.entry, header: op.header, input: input}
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
	if v.entry.DropsReadOnly {
		return v.prune(s, value).value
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
	e, input := v.entry, v.input // so that v stays on the stack
	v.locate = func(path []any) []any { return e.locateField(input, path, extra) }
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

// withoutReturned lets what a read returned be edited and sent back. It removes the properties
// that only the read has, if the input holds most of them. One or two alone are an attempt to
// set what cannot be set, which must not pass in silence.
func (e *entry) withoutReturned(input *object) *object {
	if len(e.Returned) == 0 || len(e.Returned) == 1 && !e.hasMostFields(input) {
		return input
	}
	kept := slices.DeleteFunc(slices.Clone(input.members), func(m member) bool { return slices.Contains(e.Returned, m.key) })
	if dropped := len(input.members) - len(kept); 2*dropped > len(e.Returned) {
		return &object{members: kept}
	}
	return input
}

// hasMostFields tells a read from an attempt to set a property, where only one is not the write's.
func (e *entry) hasMostFields(input *object) bool {
	fields, given := 0, 0
	for _, in := range e.Inputs {
		if in.In == inField {
			fields++
			if _, ok := input.get(in.Name); ok {
				given++
			}
		}
	}
	return 2*given > fields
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

// A pruning is a value without its readOnly properties, and with its default tags.
// The value is a copy only if it changed, since a union tries several schemas on the original.
type pruning struct {
	value   any
	changed bool
}

func (p *pruning) update(next pruning) {
	if next.changed {
		*p = next
	}
}

// prune drops the readOnly properties of value, at any depth.
func (v *validator) prune(s *schema, value any) pruning {
	p := pruning{value: value}
	if s == nil || typeOf(value)&(typeArray|typeObject) == 0 {
		return p
	}
	if o, ok := value.(*object); ok {
		p.update(v.pruneObject(s, o))
	} else {
		p.update(v.pruneArray(s, itemsOf(value)))
	}
	if s.ref != "" {
		p.update(v.pruneNamed(v.follow(s), p.value))
	}
	for _, part := range s.allOf {
		p.update(v.prune(part, p.value))
	}
	p.update(v.pruneUnion(s, s.anyOf, p.value))
	p.update(v.pruneUnion(s, s.oneOf, p.value))
	p.update(v.prune(v.consequence(s, p.value), p.value))
	for _, d := range s.dependencies {
		if memberOf(p.value, d.name) != nil {
			p.update(v.prune(d.schema, p.value))
		}
	}
	return p
}

func (v *validator) pruneNamed(s *schema, value any) pruning {
	key := visit{s, identity(value)}
	if p, known := v.pruned[key]; known {
		return p
	}
	return remember(&v.pruned, key, v.prune(s, value))
}

func (v *validator) pruneArray(s *schema, items []any) pruning {
	changed := false
	for i, item := range items {
		if p := v.prune(s.item(i), item); p.changed {
			if !changed {
				items, changed = slices.Clone(items), true
			}
			items[i] = p.value
		}
	}
	return pruning{items, changed}
}

func (v *validator) pruneObject(s *schema, o *object) pruning {
	kept := o
	for i, m := range o.members {
		p := pruning{changed: true}
		dropped := slices.Contains(s.readOnly, m.key)
		if !dropped {
			p = v.pruneMember(s, m)
		}
		if p.changed && kept == o {
			kept = &object{members: slices.Clone(o.members[:i])}
		}
		if kept != o && !dropped {
			kept.add(m.key, p.value)
		}
	}
	return pruning{kept, kept != o}
}

func (v *validator) pruneMember(s *schema, m member) pruning {
	property, declared := s.properties[m.key]
	p := v.prune(property, m.value)
	for _, candidate := range s.patternProperties {
		if v.matches(candidate.pattern, m.key) {
			declared = true
			p.update(v.prune(candidate.schema, p.value))
		}
	}
	if !declared {
		p.update(v.prune(s.additional, p.value))
	}
	return p
}

// pruneUnion follows the discriminated alternative, else the first that is valid
// once pruned, else the one whose failures will be reported.
func (v *validator) pruneUnion(s *schema, alternatives []*schema, value any) pruning {
	if chosen := s.tagged(alternatives, value); chosen != nil {
		return v.prune(chosen, value)
	}
	if s.defaultTags != nil && s.lacksTag(value) {
		if p := v.withDefaultTag(s, alternatives, value); p.changed {
			return p
		}
	}
	fitting := v.fitting(alternatives, value)
	for _, alternative := range fitting {
		if p := v.prune(alternative, value); len(fitting) == 1 || v.passes(alternative, p.value) {
			return p
		}
	}
	return pruning{value: value}
}

// withDefaultTag fills in the tag of the only alternative that value can be, if that tag is its default.
func (v *validator) withDefaultTag(s *schema, alternatives []*schema, value any) pruning {
	filled := pruning{value: value}
	var match *schema
	for _, m := range s.tags.members {
		tagged := &object{members: slices.Concat([]member{{s.tag, m.key}}, membersOf(value))}
		alternative := s.tagged(alternatives, tagged)
		candidate := v.prune(alternative, tagged).value
		if alternative == nil || !v.passes(alternative, candidate) {
			continue
		}
		if match != nil && match != alternative {
			return pruning{value: value}
		}
		match = alternative
		if slices.Contains(s.defaultTags, m.key) {
			filled = pruning{candidate, true}
		}
	}
	return filled
}
