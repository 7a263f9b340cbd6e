package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

func (p Policy) pins() map[string]string {
	pins := map[string]string{}
	for _, s := range p.grant().Scopes {
		for name, value := range s.Pin {
			pins[name] = ir.PinText(value)
		}
	}
	return pins
}

func (p Policy) hidden() (fields []string) {
	for _, s := range p.grant().Scopes {
		fields = append(fields, s.Hide...)
	}
	return fields
}

// pinsAndHidden compares what scopes say of the whole API.
func (c *comparer) pinsAndHidden() {
	c.policies(func(whose string, old, next Policy) {
		was, is := old.pins(), next.pins()
		for _, name := range namesIn(was, is) {
			if was[name] != is[name] && was[name] != "" {
				c.add(Widening, "pin.removed", "", "%s%s is no longer pinned to %q", whose, name, was[name])
			}
			if was[name] != is[name] && is[name] != "" {
				c.add(Breaking, "pin.added", "", "%s%s is now pinned to %q", whose, name, is[name])
			}
		}
		for _, field := range uncovered(old.hidden(), next.hidden()) {
			c.add(Widening, "hide.removed", "", "%s%s is no longer hidden", whose, field)
		}
		for _, field := range uncovered(next.hidden(), old.hidden()) {
			c.add(Breaking, "hide.added", "", "%s%s is now hidden", whose, field)
		}
	})
}

// uncovered returns the fields that none of the others hides. Both "address" and "billing" hide "billing.address".
func uncovered(fields, others []string) []string {
	return slices.DeleteFunc(slices.Clone(fields), func(field string) bool {
		return slices.ContainsFunc(others, func(other string) bool { return strings.Contains("."+field+".", "."+other+".") })
	})
}

// scoped compares what scopes say of one action. What the grant says of it does not matter, since a program may allow more.
func (c *comparer) scoped(place string, old, next ir.Target) {
	c.policies(func(whose string, oldPolicy, nextPolicy Policy) {
		was, is := oldPolicy.grant().Inside(old), nextPolicy.grant().Inside(next)
		if was != is && !explained(oldPolicy.pins(), nextPolicy.pins(), is) {
			state := map[bool]string{true: "inside", false: "outside"}
			c.add(classOf(is), "pin."+state[is], place, "%sit was %s the pins and is %s", whose, state[was], state[is])
		}
		if !was || !is {
			return
		}
		before, after := limitsOf(c.old.Graph, oldPolicy, old), limitsOf(c.next.Graph, nextPolicy, next)
		for _, l := range unmet(before, after) {
			c.add(Widening, "rule.loosened", place, "%sthis may no longer hold: %s", whose, l)
		}
		for _, l := range unmet(after, before) {
			c.add(Breaking, "rule.tightened", place, "%sthis may be new: %s", whose, l)
		}
	})
}

// explained reports whether a change of the pins themselves accounts for an action that is now inside, or now outside.
func explained(old, next map[string]string, inside bool) bool {
	removed, added := difference(slices.Collect(maps.Keys(old)), slices.Collect(maps.Keys(next)))
	return inside && len(removed) > 0 || !inside && len(added) > 0
}

// A limit is what one rule says of one input.
type limit struct {
	input   string
	schema  ir.Value
	confirm bool
}

func (l limit) String() string {
	outcome := map[bool]string{true: ", or the call needs confirmation", false: ", or the call is denied"}
	return ir.InputRule{Inputs: map[string]ir.Value{l.input: l.schema}}.Words() + outcome[l.confirm]
}

func limitsOf(g *ir.Graph, p Policy, t ir.Target) (limits []limit) {
	for _, rule := range g.RulesFor(p.grant().Scopes, t) {
		for _, input := range slices.Sorted(maps.Keys(rule.Inputs)) {
			limits = append(limits, limit{input, rule.Inputs[input], rule.Otherwise == ir.OtherwiseConfirm})
		}
	}
	return limits
}

// unmet returns the limits that none of the others plainly enforces.
func unmet(limits, others []limit) []limit {
	return slices.DeleteFunc(slices.Clone(limits), func(l limit) bool {
		return slices.ContainsFunc(others, func(other limit) bool {
			return other.input == l.input && (l.confirm || !other.confirm) && ir.RuleWithin(other.schema, l.schema)
		})
	})
}
