package tangram

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// This file finds what the call table declares of hidden fields.

// withXMLNames adds the names that the hidden fields have in the call's XML, where those differ.
func (h hider) withXMLNames(c *call) hider {
	all := slices.Clip(h)
	visitLayouts(c, func(key, name string) {
		if name != "" && !strings.EqualFold(key, name) {
			all = append(all, h.renamed(key, name)...)
		}
	})
	return all
}

// renamed returns the paths that have a step named key, from that step on and with name in its place.
func (h hider) renamed(key, name string) (paths hider) {
	for _, path := range h {
		if i := slices.IndexFunc(path, func(step string) bool { return strings.EqualFold(step, key) }); i >= 0 {
			paths = append(paths, append([]string{name}, path[i+1:]...))
		}
	}
	return paths
}

// answering returns the call's binding, and the others that the server may take its request for.
func answering(c *call) []*entry {
	others, _ := c.table.overlapping(c.entry, c.args) // the policy reports a damaged table
	if c.entry.isRaw() {
		others, _ = c.table.reachedBy(c.entry.Method, c.entry.Path, c.baseURL)
	}
	return append(others, c.entry)
}

// visitLayouts calls visit with the key and the local name of each field of the call's XML responses.
func visitLayouts(c *call, visit func(key, name string)) {
	seen := map[string]bool{}
	var enter func(layout any) bool
	enter = func(layout any) bool {
		if key := stringOf(memberOf(layout, "key")); key != "" {
			name := cmp.Or(stringOf(memberOf(layout, "name")), stringOf(valueAt(layout, []string{"item", "name"})))
			visit(key, name[strings.IndexByte(name, ':')+1:])
		}
		if shape := stringOf(memberOf(layout, "shape")); shape != "" && !seen[shape] {
			seen[shape] = true
			enter(parseAt(c.table.schemas.find(shape), nil))
		}
		return anyChild(layout, enter)
	}
	for _, e := range answering(c) {
		enter(parseAt(e.XML, []string{"responses"}))
	}
}

// addProperties adds to names those of the properties in a binding's results, in lower case and with their schemas.
// It skips the schemas that are seen.
func (t *Table) addProperties(key string, names map[string][]any, seen map[string]bool) {
	add := func(name string, schema any) {
		name = strings.ToLower(name)
		names[name] = append(names[name], schema)
	}
	var enter func(schema any) bool
	enter = func(schema any) bool {
		for _, property := range membersOf(memberOf(schema, "properties")) {
			add(property.key, property.value)
		}
		if ref := stringOf(memberOf(schema, "$ref")); ref != "" && !seen[ref] {
			seen[ref] = true
			enter(parseAt(t.schemas.find(ref), nil))
		}
		return anyChild(schema, enter)
	}
	binding := parseAt(t.bindings.find(key), nil)
	enter([]any{memberOf(binding, "responses"), valueAt(binding, []string{"polling", "responses"})})
	for _, name := range itemsOf(memberOf(binding, "fields")) {
		add(stringOf(name), true)
	}
}

// holdsAnyName reports whether one of the schemas, or of their items or parts, is a map or says nothing of its members.
func (t *Table) holdsAnyName(schemas []any) bool {
	seen := map[string]bool{}
	for pending := slices.Clone(schemas); len(pending) > 0; pending = pending[1:] {
		s, before := pending[0], len(pending)
		for _, key := range []string{"items", "allOf", "anyOf", "oneOf"} {
			if inner := memberOf(s, key); inner != nil {
				pending = append(pending, itemsOf(inner)...)
			}
		}
		ref, types, others := stringOf(memberOf(s, "$ref")), memberOf(s, "type"), memberOf(s, "additionalProperties")
		if ref != "" && !seen[ref] {
			seen[ref], pending = true, append(pending, parseAt(t.schemas.find(ref), nil))
		}
		isBare := ref == "" && len(pending) == before && memberOf(s, "properties") == nil
		mayHold := types == nil || slices.Contains(itemsOf(types), "object") || slices.Contains(itemsOf(types), "array")
		if isBare && mayHold || others != nil && others != false || memberOf(s, "patternProperties") != nil {
			return true
		}
	}
	return false
}

// hasField reports whether each step of a field is among the names, up to one that may hold any.
func (t *Table) hasField(names map[string][]any, field string) bool {
	field = strings.ToLower(field)
	for step := range strings.SplitSeq(field, ".") {
		if names[step] == nil {
			return names[field] != nil
		} else if t.holdsAnyName(names[step]) {
			break
		}
	}
	return true
}

// checkFields refuses a hidden field with a step that no result has. The table does not say what events have.
func (t *Table) checkFields(fields []string) error {
	names, seen := map[string][]any{}, map[string]bool{}
	isKnown := func(field string) bool { return t.hasField(names, field) }
	missing := slices.Clone(fields)
	for key, binding := range t.bindings.all {
		if len(missing) == 0 || textAt(binding, []string{"stream"}) != nil {
			return nil
		}
		t.addProperties(key, names, seen)
		missing = slices.DeleteFunc(missing, isKnown)
	}
	if len(missing) == 0 {
		return nil
	}
	steps := strings.Split(strings.ToLower(missing[0]), ".")
	unknown := steps[slices.IndexFunc(steps, func(step string) bool { return names[step] == nil })]
	return badArgument("no result has the hidden field %q%s", missing[0], didYouMean(unknown, slices.Sorted(maps.Keys(names))))
}

// declaredIn returns a hidden field all of whose steps are properties in the call's results, or "".
func (h hider) declaredIn(c *call) string {
	names, seen := map[string][]any{}, map[string]bool{}
	for _, e := range answering(c) {
		c.table.addProperties(e.Key, names, seen)
	}
	for _, path := range h {
		if !slices.ContainsFunc(path, func(step string) bool { return names[strings.ToLower(step)] == nil }) {
			return strings.Join(path, ".")
		}
	}
	return ""
}
