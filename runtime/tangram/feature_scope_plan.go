package tangram

import (
	"encoding/json"
	"slices"
	"strings"
)

// A scopePlan is what a scope asks of one action.
type scopePlan struct {
	lacks  string // a pin that the action does not take and is not exempt from
	pins   []pinPlan
	limits []limitPlan
}

type pinPlan struct {
	pin
	inputs []*inputSpec // that take it
	fills  []pinFill
}

// A pinFill is an input that gets a pin's value.
type pinFill struct {
	*inputSpec
	value    any
	withBody bool // only if there is a body anyway
}

type limitPlan struct {
	*limit
	location
	asks bool
}

// A location is where a rule's name leads: to some inputs, and then along a path.
type location struct {
	head   string
	inputs []*inputSpec
	path   []string
}

// plan returns what s asks of e.
func (s *scope) plan(op operation, e *entry) *scopePlan {
	if known, ok := s.plans.Load(e); ok {
		return known.(*scopePlan)
	}
	plan := new(scopePlan)
	for _, p := range s.pins {
		inputs := e.pinnedInputs(p.name)
		if len(inputs) == 0 && plan.lacks == "" && !e.isIn(s.unpinned) {
			plan.lacks = p.name
		}
		plan.pins = append(plan.pins, pinPlan{p, inputs, planFills(&validator{table: op.table}, e, p, inputs)})
	}
	for _, r := range s.rules {
		if e.isIn(r.actions) {
			for _, l := range r.limits {
				plan.limits = append(plan.limits, limitPlan{l, e.locate(l.name), r.asks})
			}
		}
	}
	if e.declared == e {
		s.plans.Store(e, plan)
	}
	return plan
}

func (e *entry) pinnedInputs(name string) (inputs []*inputSpec) {
	for _, in := range e.Inputs {
		if in.In != inBody && in.In != inContentType && in.In != inQueryString && (in.Name == name || in.hasWire(name)) {
			inputs = append(inputs, in)
		}
	}
	return inputs
}

func (in *inputSpec) hasWire(name string) bool {
	return in.Wire == name || in.In == inHeader && strings.EqualFold(in.Wire, name)
}

// locate finds the input with the longest name that a dotted one starts with.
func (e *entry) locate(name string) location {
	steps := strings.Split(name, ".")
	for n := len(steps); n > 0; n-- {
		at := location{head: strings.Join(steps[:n], "."), path: steps[n:]}
		if in := e.byName[at.head]; in != nil {
			at.inputs = []*inputSpec{in}
		} else {
			at.inputs = e.pinnedInputs(at.head)
		}
		if at.inputs != nil {
			return at
		}
	}
	return location{head: name}
}

// planFills leaves an optional input alone if the path has the pin, since it is then often a new name.
func planFills(v *validator, e *entry, p pin, inputs []*inputSpec) (fills []pinFill) {
	pathHasIt := slices.ContainsFunc(inputs, func(in *inputSpec) bool { return in.In == inPath })
	for _, in := range inputs {
		s, required := in.Schema, in.Required
		if in.In == inField && e.Body != nil {
			s, required = v.property(e.Body.Schema, in.Wire)
		}
		if in.In == inPath || required || !pathHasIt {
			fills = append(fills, pinFill{in, p.as(v.admits(s)), pathHasIt && in.In == inField && !e.Body.Required})
		}
	}
	return fills
}

// property returns the schema of an object's property, and whether that is required.
func (v *validator) property(s *schema, name string) (found *schema, required bool) {
	if s == nil {
		return nil, false
	}
	found, required = s.properties[name], slices.Contains(s.required, name)
	for _, part := range append(slices.Clip(s.allOf), v.follow(s)) {
		inner, needed := v.property(part, name)
		if found == nil {
			found = inner
		}
		required = required || needed
	}
	return found, required
}

// as returns the pin's value in one of the given types, if it can be written so.
func (p pin) as(types typeSet) any {
	switch {
	case types&typeOf(p.value) != 0:
		return p.value
	case types&typeNumber != 0 && isNumber(p.text):
		return json.Number(p.text)
	case types&typeBoolean != 0 && (p.text == "true" || p.text == "false"):
		return p.text == "true"
	}
	return p.text
}

// dropUnsetPins takes a pinned input that is "" or 0 out of typed parameters, where a required field cannot be left out.
func dropUnsetPins(c *call) {
	for _, s := range c.allScopes() {
		for _, p := range s.plan(c.operation, c.entry).pins {
			for _, f := range p.fills {
				if value := memberOf(c.input, f.Name); value == "" || value == json.Number("0") {
					c.input = withoutValueAt(c.input, []string{f.Name}).(*object)
				}
			}
		}
	}
}

// fillPins gives the call's input the pinned values. It leaves another value that the input has, and returns its pin.
func fillPins(c *call, scopes []*scope) (contradicted *pin) {
	input := &object{members: append(make([]member, 0, len(c.input.members)+2), c.input.members...)}
	for _, s := range scopes {
		plan := s.plan(c.operation, c.entry.declared)
		for i := range plan.pins {
			if p := &plan.pins[i]; !p.fill(c.entry, input) {
				contradicted = &p.pin
			}
		}
	}
	c.input = input
	return contradicted
}

// fill changes input, and reports whether that has no other value for the pin.
func (p *pinPlan) fill(e *entry, input *object) (agrees bool) {
	agrees = true
	for _, in := range p.inputs {
		holder, key := input, in.Name
		if whole, ok := memberOf(input, wholeBody).(*object); ok && in.In == inField && e.byName[wholeBody] == nil {
			if _, there := whole.get(in.Wire); there {
				holder, key = &object{members: slices.Clone(whole.members)}, in.Wire
				input.set(wholeBody, holder)
			}
		}
		value, given := holder.get(key)
		i := slices.IndexFunc(p.fills, func(f pinFill) bool { return f.inputSpec == in })
		switch {
		case given && pinText(value) != p.text:
			agrees = false
		case i >= 0 && (given || !p.fills[i].withBody || e.givesBody(input)):
			holder.set(key, p.fills[i].value)
		}
	}
	return agrees
}

func (e *entry) givesBody(input *object) bool {
	return slices.ContainsFunc(input.members, func(m member) bool {
		if in := e.byName[m.key]; in != nil {
			return in.In == inField
		}
		return m.key == wholeBody && m.value != nil
	})
}

func (o *object) set(key string, value any) {
	if i := slices.IndexFunc(o.members, func(m member) bool { return m.key == key }); i >= 0 {
		o.members[i].value = value
	} else {
		o.add(key, value)
	}
}

// decideAction returns what the policy says of the operation, whatever its arguments.
func (op operation) decideAction() Decision {
	decision := op.grant(op.entry).decide(op.entry)
	for _, s := range op.allScopes() {
		plan := s.plan(op, op.entry)
		if plan.lacks != "" || slices.ContainsFunc(plan.limits, func(l limitPlan) bool { return l.inputs == nil && !l.asks }) {
			return Denied
		}
	}
	return decision
}
