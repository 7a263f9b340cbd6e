package openapi

import (
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

func (l *lowerer) object(s *ir.Schema, c *conjunction) {
	s.Properties = l.properties(c.each("properties"), func(name string) string { return name })
	s.PatternProperties = l.properties(c.each("patternProperties"), func(string) string { return "value" })
	for _, patterns := range c.each("patternProperties") {
		for m := range patterns.node.Members() {
			l.checkPattern(m, m.Key)
		}
	}
	additional := c.each("additionalProperties")
	if evaluatesInPlace(c) {
		additional = append(additional, c.each("unevaluatedProperties")...)
	}
	s.AdditionalProperties = l.subschema(additional, "value")
	l.required(s, c)
}

// evaluatesInPlace reports whether merging leaves nothing else to evaluate a
// member, so that "unevaluated" means "additional".
func evaluatesInPlace(c *conjunction) bool {
	return len(c.choices) == 0 && len(c.each("if")) == 0 && len(c.each("dependentSchemas")) == 0
}

// subschema lowers the conjunction of a keyword's values, or returns nil if there is none.
func (l *lowerer) subschema(values []site, word string) *ir.Schema {
	if len(values) == 0 {
		return nil
	}
	sites := make([]site, len(values))
	for i, v := range values {
		sites[i] = v.child(v.node, word)
	}
	return l.lower(sites...)
}

// properties merges maps of schemas, in the order in which the names first appear.
func (l *lowerer) properties(maps []site, word func(name string) string) []ir.Property {
	if len(maps) == 0 {
		return nil
	}
	var merged []ir.Property
	sites := map[string][]site{}
	for _, m := range maps {
		for p := range l.follow(m.node).Members() {
			if !p.Is(tree.Object) && !p.Is(tree.Bool) && !p.Is(tree.Null) {
				l.warn(p, "schema.malformed", "the property %q is ignored because its value is not a schema; check its indentation", p.Key)
				continue
			}
			if sites[p.Key] == nil {
				merged = append(merged, ir.Property{Name: p.Key})
			}
			sites[p.Key] = append(sites[p.Key], m.child(p, word(p.Key)))
		}
	}
	for i, p := range merged {
		all := sites[p.Name]
		s := l.lower(all...)
		s.OrNull = s.OrNull || isNullable(all[len(all)-1].node) // an heir may add it
		merged[i].Schema = s
	}
	return merged
}

func (l *lowerer) required(s *ir.Schema, c *conjunction) {
	seen := map[string]bool{}
	require := func(name string) {
		if !seen[name] {
			seen[name] = true
			s.Required = append(s.Required, name)
		}
	}
	closed := isClosed(s) && len(s.PatternProperties) == 0 && len(c.choices) == 0
	for _, list := range c.each("required") {
		l.spend(list.node, list.node.Len()/2)
		for name := range list.node.Elements() {
			if closed && s.Property(name.Text) == nil {
				l.warn(name, "schema.required", "%q is required but not allowed, so it is not demanded; declare the property or remove it here", name.Text)
				continue
			}
			require(name.Text)
		}
	}
	for _, properties := range c.each("properties") {
		for p := range properties.node.Members() {
			if flag := p.Get("required"); flag.True() {
				l.warn(flag, "schema.required", "`required: true` on a property is read as meant; list %q in the object's `required` instead", p.Key)
				require(p.Key)
			}
		}
	}
}

func isClosed(s *ir.Schema) bool {
	return s.AdditionalProperties != nil && s.AdditionalProperties.Kind == ir.Never
}

func (l *lowerer) array(s *ir.Schema, c *conjunction) {
	var items []site
	tuples := c.each("prefixItems")
	for _, v := range c.each("items") {
		switch {
		case !v.node.Is(tree.Array):
			items = append(items, v)
		case v.node.Len() == 1: // meant as "a list of these"
			items = append(items, site{node: &v.node.Items[0], at: v.at})
		default: // a tuple, as drafts before 2020-12 wrote it
			tuples = append(tuples, v)
			items = append(items, c.each("additionalItems")...)
		}
	}
	if len(items) == 0 && evaluatesInPlace(c) && len(c.each("contains")) == 0 {
		items = c.each("unevaluatedItems")
	}
	s.Items = l.subschema(items, "item")
	for i := 0; ; i++ {
		tuples = slices.DeleteFunc(tuples, func(t site) bool { return !t.node.Is(tree.Array) || t.node.Len() <= i })
		if len(tuples) == 0 {
			return
		}
		var nth []site
		for _, t := range tuples {
			nth = append(nth, site{node: &t.node.Items[i], at: t.at})
		}
		s.PrefixItems = append(s.PrefixItems, l.subschema(nth, "element"))
	}
}
