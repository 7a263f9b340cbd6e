package fake

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

var (
	anything = &ir.Schema{}
	anyText  = &ir.Schema{Kind: ir.String}
)

func (m *maker) object(s *ir.Schema, depth int) map[string]any {
	c := constraintsOf(s)
	least, most := span(c.MinProperties, c.MaxProperties, mostElements)
	object, property := map[string]any{}, s.PropertyIndex()
	for _, key := range s.Required {
		if p := cmp.Or(property(key), m.otherMember(s, key)); !m.isOtherWay(p) {
			object[key] = m.value(p, key, depth+1)
		}
	}
	for _, p := range s.Properties {
		_, made := object[p.Name]
		wanted := len(object) < least || m.wants(depth) && !m.recurs(p.Schema)
		if !made && wanted && len(object) < most && !m.isOtherWay(p.Schema) {
			m.addOptional(object, p.Name, p.Schema, depth)
		}
	}
	isMap := len(s.Properties) == 0 && (len(s.PatternProperties) > 0 || s.AdditionalProperties != nil && kindOf(m.g.Resolve(s.AdditionalProperties)) != ir.Any)
	if isMap && m.wants(depth) && (s.AdditionalProperties == nil || !m.recurs(s.AdditionalProperties)) {
		least = max(least, min(1, most))
	}
	for n := 0; len(object) < least && n < least+attempts && m.steps < mostSteps; n++ {
		key := m.key(s, n)
		m.addOptional(object, key, m.otherMember(s, key), depth)
	}
	return object
}

// addOptional leaves out a member for which nothing fits, as with bounds that contradict each other.
func (m *maker) addOptional(object map[string]any, key string, s *ir.Schema, depth int) {
	if m.g.Resolve(s).Kind == ir.Never {
		return
	}
	if value := m.value(s, key, depth+1); !m.retry || m.fits(s, value) {
		object[key] = value
	}
}

func (m *maker) isOtherWay(s *ir.Schema) bool {
	return m.Request && s.ReadOnly || !m.Request && s.WriteOnly
}

// recurs reports whether s is, or is a list of, an object that is under way.
func (m *maker) recurs(s *ir.Schema) bool {
	s = m.g.Resolve(s)
	return len(s.Properties) > 0 && m.open[s] > 0 || s.Items != nil && m.open[m.g.Resolve(s.Items)] > 0
}

// otherMember returns the schema of a member that is not declared by name.
func (m *maker) otherMember(s *ir.Schema, key string) *ir.Schema {
	for _, p := range s.PatternProperties {
		if compiled := m.pattern(p.Name); compiled != nil && compiled.MatchString(key) {
			return p.Schema
		}
	}
	return cmp.Or(s.AdditionalProperties, anything)
}

// key makes the nth key of a map.
func (m *maker) key(s *ir.Schema, n int) string {
	switch c := constraintsOf(s); {
	case len(s.PatternProperties) > 0:
		longer := json.Number(strconv.Itoa(2 * n)) // than the last try, which may have been the only match of its length
		return m.text(&ir.Schema{Constraints: &ir.Constraints{Pattern: s.PatternProperties[0].Name, MinLength: longer}}, "key")
	case c.PropertyNames != nil:
		return Text(m.checked(c.PropertyNames, "key", 0))
	case n > 0:
		return m.word() + strconv.Itoa(n)
	}
	return m.word()
}

func (m *maker) array(s *ir.Schema, name string, depth int) []any {
	c := constraintsOf(s)
	least, most := span(c.MinItems, c.MaxItems, mostElements)
	item, count := cmp.Or(s.Items, anyText), max(least, len(s.PrefixItems))
	// As a parameter, an empty list is not sent.
	if (m.Request && depth == 0 || m.wants(depth)) && m.open[m.g.Resolve(item)] == 0 && m.g.Resolve(item).Kind != ir.Never {
		count = max(count, 1)
	}
	items := []any{}
	for _, prefix := range s.PrefixItems[:min(most, len(s.PrefixItems))] {
		items = append(items, m.value(prefix, name, depth+1))
	}
	if c.Contains != nil {
		matches, _ := span(cmp.Or(c.MinContains, "1"), "", mostElements)
		for ; matches > 0 && m.steps < mostSteps; matches-- {
			m.steps++
			items = append(items, m.plain(m.merge(m.g.Resolve(cmp.Or(s.Items, anything)), m.g.Resolve(c.Contains)), name, depth+1))
		}
	}
	retry, seen := m.retry, []string{}
	defer func() { m.retry = retry }()
	for n := 0; len(items) < min(count, most) && n < 4*count+attempts && m.steps < mostSteps; n++ {
		value := m.value(item, words.Singular(name), depth+1)
		if c.UniqueItems {
			if m.retry = true; slices.Contains(seen, Text(value)) {
				continue
			}
			seen = append(seen, Text(value))
		}
		items = append(items, value)
	}
	return items
}
