package fake

import (
	"cmp"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
)

// hasOtherConditions reports whether more than a union applies to the values of s.
func hasOtherConditions(s *ir.Schema) bool { return len(constraintsOf(s).AllOf) > 0 }

// flatten returns s merged with one choice of each of its alternatives. That is only a guess
// at what satisfies them all, so the caller checks the value.
func (m *maker) flatten(s *ir.Schema, n int) *ir.Schema {
	c := constraintsOf(s)
	parts := slices.Clone(c.AllOf)
	for _, choices := range [][]*ir.Schema{c.AnyOf, c.OneOf} {
		if len(choices) > 0 {
			parts = append(parts, choices[m.choose(len(choices), n)])
		}
	}
	if s.Union != nil {
		parts = append(parts, s.Union.Variants[m.choose(len(s.Union.Variants), n)].Schema)
	}
	if c.If != nil && m.choose(2, n) == 0 {
		parts = append(parts, c.If, c.Then)
	} else if c.If != nil {
		parts = append(parts, c.Else)
	}
	for _, dependent := range c.DependentSchemas {
		if m.fill == fillAll || s.Requires(dependent.Name) {
			parts = append(parts, dependent.Schema)
		}
	}
	for _, part := range parts {
		if m.steps++; part != nil && m.steps < mostSteps {
			s = m.merge(s, m.flatten(m.g.Resolve(part), n))
		}
	}
	return s
}

// merge returns a schema with what either says. Where both speak, the narrower one is taken to be b.
func (m *maker) merge(a, b *ir.Schema) *ir.Schema {
	merged, c := *a, *constraintsOf(a)
	merged.Constraints = &c
	merged.Kind, merged.Format = cmp.Or(b.Kind, a.Kind), cmp.Or(b.Format, a.Format)
	merged.Items, merged.AdditionalProperties = cmp.Or(b.Items, a.Items), cmp.Or(b.AdditionalProperties, a.AdditionalProperties)
	merged.Required = slices.Concat(a.Required, b.Required)
	if len(b.Enum) > 0 {
		merged.Enum = b.Enum
	}
	merged.Properties = slices.Clone(a.Properties)
	for _, p := range b.Properties {
		i := slices.IndexFunc(merged.Properties, func(own ir.Property) bool { return own.Name == p.Name })
		if inner := m.g.Resolve(p.Schema); i < 0 {
			merged.Properties = append(merged.Properties, p)
		} else if kindOf(inner) != ir.Any || len(inner.Enum) > 0 || inner.Union != nil {
			merged.Properties[i] = p
		}
	}
	other := constraintsOf(b)
	c.Pattern, c.UniqueItems = cmp.Or(other.Pattern, c.Pattern), c.UniqueItems || other.UniqueItems
	for i, bound := range c.Bounds() {
		*bound.Value = cmp.Or(*other.Bounds()[i].Value, *bound.Value)
	}
	return &merged
}
