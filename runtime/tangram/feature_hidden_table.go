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
			enter(parseAt(c.table.schemas[shape], nil))
		}
		return anyChild(layout, enter)
	}
	for _, e := range answering(c) {
		enter(parseAt(e.XML, []string{"responses"}))
	}
}

// addProperties adds to names those of the properties in a binding's results, in lower case. It skips the schemas that are seen.
func (t *Table) addProperties(key string, names, seen map[string]bool) {
	var enter func(schema any) bool
	enter = func(schema any) bool {
		for _, property := range membersOf(memberOf(schema, "properties")) {
			names[strings.ToLower(property.key)] = true
		}
		if ref := stringOf(memberOf(schema, "$ref")); ref != "" && !seen[ref] {
			seen[ref] = true
			enter(parseAt(t.schemas[ref], nil))
		}
		return anyChild(schema, enter)
	}
	binding := parseAt(t.bindings[key], nil)
	enter([]any{memberOf(binding, "responses"), valueAt(binding, []string{"polling", "responses"})})
	for _, name := range itemsOf(memberOf(binding, "fields")) {
		names[strings.ToLower(stringOf(name))] = true
	}
}

// checkFields refuses a hidden field whose first step no result has. The table does not say what events have.
func (t *Table) checkFields(fields []string) error {
	names, seen := map[string]bool{}, map[string]bool{}
	isKnown := func(field string) bool {
		first, _, _ := strings.Cut(field, ".")
		return names[strings.ToLower(field)] || names[strings.ToLower(first)]
	}
	missing := slices.Clone(fields)
	for key, binding := range t.bindings {
		if len(missing) == 0 || textAt(binding, []string{"stream"}) != nil {
			return nil
		}
		t.addProperties(key, names, seen)
		missing = slices.DeleteFunc(missing, isKnown)
	}
	if len(missing) == 0 {
		return nil
	}
	return badArgument("no result has the hidden field %q%s", missing[0], didYouMean(missing[0], slices.Sorted(maps.Keys(names))))
}

// declaredIn returns a hidden field all of whose steps are properties in the call's results, or "".
func (h hider) declaredIn(c *call) string {
	names, seen := map[string]bool{}, map[string]bool{}
	for _, e := range answering(c) {
		c.table.addProperties(e.Key, names, seen)
	}
	for _, path := range h {
		if !slices.ContainsFunc(path, func(step string) bool { return !names[strings.ToLower(step)] }) {
			return strings.Join(path, ".")
		}
	}
	return ""
}
