package tangram

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// Actions returns every binding, in the order of their keys. It sends nothing.
func (c *Client) Actions() ([]Binding, error) {
	rows, err := c.table.rows()
	if err != nil {
		return nil, err
	}
	bindings := make([]Binding, len(rows))
	for i, r := range rows {
		e, err := c.table.entry(r.key)
		if err != nil {
			return nil, err
		}
		bindings[i] = e.describe()
	}
	return bindings, nil
}

// Schemas returns self-contained JSON Schemas, without descriptions, of the input of the
// action that ref names and of its JSON result. The latter is nil if none is declared.
func (c *Client) Schemas(ref string) (input, result json.RawMessage, err error) {
	e, err := c.table.resolve(ref)
	if err != nil {
		return nil, nil, err
	}
	binding := parseAt(c.table.bindings[e.Key], nil)
	var results []any
	for _, m := range membersOf(memberOf(binding, "responses")) {
		if !slices.ContainsFunc(results, func(s any) bool { return sameValue(s, m.value) }) {
			results = append(results, m.value)
		}
	}
	if len(results) == 1 {
		result = c.table.bundle(results[0])
	} else if len(results) > 1 {
		result = c.table.bundle(&object{members: []member{{"anyOf", results}}})
	}
	return c.table.bundle(c.table.inputSchema(e, binding)), result, nil
}

func (t *Table) inputSchema(e *entry, binding any) any {
	body := valueAt(binding, []string{"body", "schema"})
	fields := body
	for hops := 0; memberOf(fields, "$ref") != nil && hops < len(t.schemas); hops++ {
		fields = parseAt(t.schemas[stringOf(memberOf(fields, "$ref"))], nil)
	}
	declared, _ := memberOf(binding, "inputs").([]any)
	properties, required := new(object), []any{}
	for i, in := range e.Inputs {
		s, needed := memberOf(declared[i], "schema"), in.Required && (in.In != inHeader || in.Wire != e.KeyHeader)
		if in.In == inField && e.Body != nil {
			s = valueAt(fields, []string{"properties", in.Wire})
			needed = e.Body.Required && slices.Contains(itemsOf(memberOf(fields, "required")), any(in.Wire))
		} else if in.In == inBody && e.Body != nil {
			s, needed = body, needed || e.Body.Required
		}
		if properties.add(in.Name, cmp.Or(s, any(true))); needed {
			required = append(required, in.Name)
		}
	}
	return &object{members: []member{{"type", "object"}, {"properties", properties}, {"required", required}}}
}

// bundle returns a schema with the named ones that it reaches under $defs.
func (t *Table) bundle(root any) json.RawMessage {
	var names []string
	seen := map[string]bool{}
	refer := func(name string) string {
		if !seen[name] {
			seen[name], names = true, append(names, name)
		}
		return "#/$defs/" + url.PathEscape(strings.NewReplacer("~", "~0", "/", "~1").Replace(name))
	}
	root, defs := standardize(root, refer), new(object)
	for i := 0; i < len(names); i++ {
		defs.add(names[i], standardize(parseAt(t.schemas[names[i]], nil), refer))
	}
	if len(names) > 0 {
		root = withValueAt(root, []string{"$defs"}, defs)
	}
	return appendJSON(nil, root)
}

// standardize turns a schema of the table, or a list of them, into plain JSON Schema.
func standardize(s any, refer func(name string) string) any {
	if items, ok := s.([]any); ok {
		plain := make([]any, len(items))
		for i, item := range items {
			plain[i] = standardize(item, refer)
		}
		return plain
	}
	o, ok := s.(*object)
	if !ok {
		return s
	}
	plain := new(object)
	for _, m := range o.members {
		switch m.key {
		case "patternSource", "discriminator", "readOnlyProperties", "writeOnlyProperties", "strayNulls", "neverNull", "quoted":
		case "const", "enum", "dependentRequired":
			plain.add(m.key, m.value)
		case "$ref":
			plain.add(m.key, refer(stringOf(m.value)))
		case "required": // a property that goes only one way cannot be required of both
			oneWay := slices.Concat(itemsOf(memberOf(o, "readOnlyProperties")), itemsOf(memberOf(o, "writeOnlyProperties")))
			plain.add(m.key, slices.DeleteFunc(slices.Clone(itemsOf(m.value)), func(name any) bool { return slices.Contains(oneWay, name) }))
		case "properties", "patternProperties", "dependentSchemas":
			each := new(object)
			for _, property := range membersOf(m.value) {
				each.add(property.key, standardize(property.value, refer))
			}
			plain.add(m.key, each)
		default:
			plain.add(m.key, standardize(m.value, refer))
		}
	}
	return plain
}
