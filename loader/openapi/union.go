package openapi

import (
	"cmp"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A plan is a choice with what its options say, read before any is lowered.
type plan struct {
	choice
	shapes    []shape
	own       []string // the properties that stand beside the choice
	typed     bool     // the options are types, not mere constraints
	inherited bool     // the options extend the holder, which is one more
}

// A shape is the outline of one option.
type shape struct {
	*conjunction
	kind       ir.Kind // Any unless there is exactly one
	properties []string
	name       string // declared, if the option is a reference
}

// planChoices reads the conjunction's choices and settles what they imply for s itself.
func (l *lowerer) planChoices(s *ir.Schema, at *place, c *conjunction) []plan {
	choices := c.choices
	heirs, inherited := l.inheritance(c)
	if inherited = inherited && at.declared; inherited {
		choices = []choice{heirs}
	}
	var plans []plan
	for _, ch := range choices {
		p := plan{choice: ch, own: propertyNames(c), inherited: inherited}
		for _, option := range ch.options {
			p.shapes = append(p.shapes, l.shapeOf(option))
		}
		p.typed = inherited || p.addsTypes(s.Kind)
		s.OrNull = s.OrNull || p.orNull || !inherited && slices.ContainsFunc(p.shapes, shape.admitsNull)
		s.OrBlank = s.OrBlank || p.orBlank
		// `type: object` beside options that are not objects is a habit, not a constraint.
		if slices.ContainsFunc(p.shapes, func(o shape) bool { return conflict(o.kind, s.Kind) }) {
			s.Kind = ir.Any
		}
		plans = append(plans, p)
	}
	return plans
}

func conflict(a, b ir.Kind) bool {
	return a != ir.Any && b != ir.Any && a != b && (!isNumeric(a) || !isNumeric(b))
}

func (l *lowerer) shapeOf(option site) shape {
	c := l.gather(option)
	o := shape{conjunction: c, properties: propertyNames(c)}
	kinds := l.kinds(c)
	if len(kinds) == 0 && len(c.facets) > 0 {
		kinds = []ir.Kind{commonKind(l.valuesOfKind(enumValues(c.facets[len(c.facets)-1].node), ir.Any))}
	}
	if len(kinds) == 1 {
		o.kind = kinds[0]
	}
	if cores := l.peel([]site{option}).cores; len(cores) == 1 && cores[0].at.declared {
		o.name = cores[0].at.path[0]
	}
	return o
}

// needsSiblings reports whether the option is a whole type only together with
// the properties and the kind that stand beside its choice.
func (o shape) needsSiblings(properties []string, kind ir.Kind) bool {
	return !conflict(o.kind, ir.Object) && !containsAll(o.properties, properties) ||
		o.kind == ir.Any && kind != ir.Any && len(o.choices) == 0
}

func (o shape) admitsNull() bool { return o.orNull || facetsAdmitNull(o.conjunction) }

func propertyNames(c *conjunction) []string {
	var names []string
	for _, properties := range c.each("properties") {
		for p := range properties.node.Members() {
			names = append(names, p.Key)
		}
	}
	return names
}

func (p *plan) addsTypes(own ir.Kind) bool {
	if p.scalarKind(own) != ir.Any {
		return false
	}
	return slices.ContainsFunc(p.shapes, func(o shape) bool {
		return len(o.choices) > 0 || !containsAll(p.own, o.properties) || len(o.each("items")) > 0 ||
			o.name != "" && o.kind != ir.Any || o.kind != own && o.kind != ir.Any
	})
}

// addsMembers reports whether an option may have members that do not stand beside the choice.
func (p *plan) addsMembers(o shape) bool {
	return !containsAll(p.own, o.properties) || len(o.choices)+len(o.each("additionalProperties"))+len(o.each("patternProperties")) > 0 || len(p.own) == 0
}

// scalarKind returns the one scalar kind that all options have, or else Any.
func (p *plan) scalarKind(own ir.Kind) ir.Kind {
	return sharedKind(p.shapes, func(o shape) ir.Kind {
		kind := cmp.Or(o.kind, own)
		if kind == ir.Object || kind == ir.Array || len(o.choices) > 0 {
			return ir.Any
		}
		return kind
	})
}

func containsAll(set, names []string) bool {
	const worthHashing = 32
	if len(names) < worthHashing {
		return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(set, name) })
	}
	held := make(map[string]bool, len(set))
	for _, name := range set {
		held[name] = true
	}
	return !slices.ContainsFunc(names, func(name string) bool { return !held[name] })
}

// applyChoice makes the first choice among types s's union. Any other only constrains it.
func (l *lowerer) applyChoice(s *ir.Schema, at *place, c *conjunction, p plan) {
	union := l.union(s, at, c, p)
	pending := pendingUnion{union: union, plan: p, owner: s, discriminator: l.discriminatorOf(p.holder.node)}
	pending.constrains = !p.typed || s.Union != nil
	if !pending.constrains {
		s.Union = union
		if isClosed(s) && slices.ContainsFunc(p.shapes, p.addsMembers) {
			s.AdditionalProperties = nil // it would refuse what the variants add
		}
	} else if kind := p.scalarKind(s.Kind); kind != ir.Any {
		s.Kind = kind
		if l.mergeEnums(s, union) {
			return
		}
	}
	if pending.constrains {
		// A member of AllOf, so that any number can stand beside a union.
		pending.owner = &ir.Schema{}
		constraintsOf(pending.owner).AnyOf = variantSchemas(union)
		constraintsOf(s).AllOf = append(constraintsOf(s).AllOf, pending.owner)
	}
	l.unions = append(l.unions, pending)
}

func variantSchemas(u *ir.Union) []*ir.Schema {
	var schemas []*ir.Schema
	for _, v := range u.Variants {
		schemas = append(schemas, v.Schema)
	}
	return schemas
}

// mergeEnums turns a choice among enums, which is how values get descriptions, into one enum.
func (l *lowerer) mergeEnums(s *ir.Schema, u *ir.Union) bool {
	var values []ir.Value
	for _, v := range u.Variants {
		variant := l.resolve(v.Schema)
		if len(variant.Enum) == 0 || len(s.Enum) > 0 {
			return false
		}
		values = append(values, variant.Enum...)
	}
	s.Enum = distinct(values)
	return true
}

func (l *lowerer) union(s *ir.Schema, at *place, c *conjunction, p plan) *ir.Union {
	union := &ir.Union{Exclusive: p.exclusive}
	for i, name := range variantNames(p) {
		if i == len(p.options) {
			base := l.lowerAt(at.child(name), bare(c.facets), ir.Any)
			union.Variants = append(union.Variants, ir.Variant{Name: name, Schema: base})
			break
		}
		option, o := p.options[i], p.shapes[i]
		if !option.at.declared {
			option.at = p.holder.at.variant(name)
		}
		var variant *ir.Schema
		if p.typed && o.needsSiblings(p.own, s.Kind) {
			variant = l.lowerAt(at.variant(name), append(bare(c.facets), option), ir.Any)
		} else {
			variant = l.lower(option)
		}
		variant.OrNull = variant.OrNull && variant.Ref != "" && l.resolve(variant).OrNull // the union admits it
		union.Variants = append(union.Variants, ir.Variant{Name: name, Schema: variant})
	}
	return union
}
