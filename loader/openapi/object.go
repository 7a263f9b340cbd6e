package openapi

import (
	"cmp"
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
	if value := s.AdditionalProperties; value != nil && isBareObject(value) {
		value.Kind = ir.Any // Java's tools write Map<String, Object> so, and their servers take any value
	}
	if s.Kind == ir.Object && (len(s.Properties) > 0 || s.AdditionalProperties == nil) {
		l.conditionalProperties(s, c)
	}
	l.required(s, c)
}

func isBareObject(s *ir.Schema) bool {
	return s.Kind == ir.Object && s.Ref == "" && s.AdditionalProperties == nil && len(s.PatternProperties) == 0 &&
		len(s.Required) == 0 && s.Constraints == nil
}

// conditionalProperties declares the properties that only a condition describes, as optional ones.
// The condition still holds their constraints; here they have just the type that its branches agree on.
func (l *lowerer) conditionalProperties(s *ir.Schema, c *conjunction) {
	own := len(s.Properties)
	for _, branch := range l.branches(c) {
		for _, p := range l.properties(branch.each("properties"), func(name string) string { return name }) {
			i := slices.IndexFunc(s.Properties, func(q ir.Property) bool { return q.Name == p.Name })
			p.Schema.Constraints = nil
			switch {
			case p.Schema.Kind == ir.Never: // the branch forbids it
			case i < 0:
				s.Properties = append(s.Properties, p)
			case i >= own && !sameButForExamples(s.Properties[i].Schema, p.Schema):
				s.Properties[i].Schema = l.eitherOf(s.Properties[i].Schema, p.Schema)
			}
		}
	}
}

// eitherOf returns a schema that admits what a or b does.
func (l *lowerer) eitherOf(a, b *ir.Schema) *ir.Schema {
	either := &ir.Schema{Description: cmp.Or(a.Description, b.Description), OrNull: a.OrNull || b.OrNull, OrBlank: a.OrBlank || b.OrBlank}
	if a.Ref != "" && a.Ref == b.Ref {
		either.Ref = a.Ref
	} else if kind := l.resolve(a).Kind; kind == l.resolve(b).Kind {
		either.Kind = kind
	}
	return either
}

// branches returns the schemas under then, else and dependentSchemas, and those under theirs.
func (l *lowerer) branches(c *conjunction) []*conjunction {
	all := []*conjunction{c}
	var seen []*tree.Node
	add := func(branch rawSchema) {
		if branch.node.Is(tree.Object) && !slices.Contains(seen, branch.node) {
			seen, all = append(seen, branch.node), append(all, l.flatten(branch))
		}
	}
	for i := 0; i < len(all); i++ {
		for _, f := range all[i].parts {
			for m := range f.node.Members() {
				switch m.Key {
				case "then", "else":
					add(f.child(m, m.Key))
				case "dependentSchemas", "dependencies":
					for dependent := range m.Members() {
						add(f.child(dependent, "with "+dependent.Key))
					}
				}
			}
		}
	}
	return all[1:]
}

// evaluatesInPlace reports whether merging leaves nothing else to evaluate a
// member, so that "unevaluated" means "additional".
func evaluatesInPlace(c *conjunction) bool {
	return len(c.choices) == 0 && len(c.each("if")) == 0 && len(c.each("dependentSchemas")) == 0
}

// subschema lowers the conjunction of a keyword's values, or returns nil if there is none.
func (l *lowerer) subschema(values []rawSchema, word string) *ir.Schema {
	switch len(values) {
	case 0:
		return nil
	case 1:
		return l.lowerChild(values[0], word)
	}
	schemas := make([]rawSchema, len(values))
	for i, v := range values {
		schemas[i] = v.child(v.node, word)
	}
	return l.lower(schemas...)
}

// lowerChild lowers a value that has the type name of its holder. It makes the value's own only if that may be needed.
func (l *lowerer) lowerChild(value rawSchema, word string) *ir.Schema {
	if s := l.lowerPlain(value.node); s != nil {
		return s
	}
	return l.lowerMerged(value.child(value.node, word))
}

// properties merges maps of schemas, in the order in which the names first appear.
func (l *lowerer) properties(maps []rawSchema, word func(name string) string) []ir.Property {
	written := l.writtenProperties(maps)
	merged := slices.Grow([]ir.Property(nil), len(written))
	for _, p := range written {
		name, last := p.node.Key, p.node
		var s *ir.Schema
		if len(p.others) == 0 {
			s = l.lowerChild(p.rawSchema, word(name))
		} else {
			s, last = l.subschema(append([]rawSchema{p.rawSchema}, p.others...), word(name)), p.others[len(p.others)-1].node
		}
		s.OrNull = s.OrNull || isNullable(last) // a subtype may add it
		merged = append(merged, ir.Property{Name: name, Schema: s})
	}
	return merged
}

// A writtenProperty is the first schema of a property and any others, each with the type name of its holder.
type writtenProperty struct {
	rawSchema
	others []rawSchema
}

func (l *lowerer) writtenProperties(maps []rawSchema) []writtenProperty {
	size := 0
	for _, m := range maps {
		size += m.node.Len()
	}
	written, names := make([]writtenProperty, 0, size), positions[string]{keys: make([]string, 0, size)}
	for _, m := range maps {
		for p := range l.follow(m.node).Members() {
			if !p.Is(tree.Object) && !p.Is(tree.Bool) && !p.Is(tree.Null) {
				l.warn(p, "schema.malformed", "the property %q is ignored because its value is not a schema; check its indentation", p.Key)
			} else if i, isNew := names.add(p.Key); isNew {
				written = append(written, writtenProperty{rawSchema: rawSchema{node: p, at: m.at}})
			} else {
				written[i].others = append(written[i].others, rawSchema{node: p, at: m.at})
			}
		}
	}
	return written
}

func (l *lowerer) required(s *ir.Schema, c *conjunction) {
	closed := isClosed(s) && len(s.PatternProperties) == 0 && len(c.choices) == 0
	var property func(name string) *ir.Schema
	if closed {
		property = s.PropertyIndex()
	}
	for _, list := range c.each("required") {
		l.spend(list.node, list.node.Len()/2)
		s.Required = slices.Grow(s.Required, list.node.Len())
		for name := range list.node.Elements() {
			if closed && property(name.Text) == nil {
				l.warn(name, "schema.required", "%q is required but not allowed, so it is not checked for; declare the property or remove it here", name.Text)
				continue
			}
			s.Required = append(s.Required, name.Text)
		}
	}
	for _, properties := range c.each("properties") {
		for p := range properties.node.Members() {
			if flag := p.Get("required"); flag.True() {
				l.warn(flag, "schema.required", "`required: true` on a property is read as meant; list %q in the object's `required` instead", p.Key)
				s.Required = append(s.Required, p.Key)
			}
		}
	}
	s.Required = distinct(s.Required)
}

func isClosed(s *ir.Schema) bool {
	return s.AdditionalProperties != nil && s.AdditionalProperties.Kind == ir.Never
}

func (l *lowerer) array(s *ir.Schema, c *conjunction) {
	var items []rawSchema
	tuples := c.each("prefixItems")
	for _, v := range c.each("items") {
		switch {
		case !v.node.Is(tree.Array):
			items = append(items, v)
		case v.node.Len() == 1: // meant as "a list of these"
			items = append(items, rawSchema{node: &v.node.Items[0], at: v.at})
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
		tuples = slices.DeleteFunc(tuples, func(t rawSchema) bool { return !t.node.Is(tree.Array) || t.node.Len() <= i })
		if len(tuples) == 0 {
			return
		}
		var nth []rawSchema
		for _, t := range tuples {
			nth = append(nth, rawSchema{node: &t.node.Items[i], at: t.at})
		}
		s.PrefixItems = append(s.PrefixItems, l.subschema(nth, "element"))
	}
}
