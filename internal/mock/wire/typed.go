package wire

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/ir"
)

// Outside JSON, a request has only text, and its schema says what that means. A raw value is
// a string, a *File, a parsed, a joined, or a []any or map[string]any of raw values.
type (
	// A parsed value came as JSON.
	parsed struct{ value any }
	// A joined text may be a scalar, or a list or an object with a delimiter between its parts.
	joined struct {
		text, delimiter string
		explode         bool   // an object's members are written as key=value
		inner           string // the delimiters of the lists inside a list
	}
)

// A decoder reads one request into a call.
type decoder struct {
	*Reader
	*Call
	steps int
}

var anything = &ir.Schema{}

// typed returns what a raw value means under s. What cannot be of its type stays as it is, for the validator to name.
func (d *decoder) typed(raw any, s *ir.Schema) any {
	const mostSteps = 100_000 // unions in unions multiply
	if d.steps++; d.steps > mostSteps {
		s = anything
	}
	target := d.g.Resolve(s)
	if raw == "" && s.OrBlank {
		return ""
	} else if raw == "" && s.OrNull && !d.faker.FitsRequest(s, "") {
		return nil
	}
	if target.Union != nil {
		return d.typedVariant(raw, target.Union)
	}
	switch raw := raw.(type) {
	case parsed:
		return raw.value
	case joined:
		return d.typedJoined(raw, s)
	case map[string]any:
		return d.typedMembers(raw, target)
	case []any:
		return d.typedItems(raw, target)
	case *File:
		return d.typedFile(raw, s)
	}
	return d.typedText(raw.(string), s)
}

func (d *decoder) typedVariant(raw any, u *ir.Union) (first any) {
	for i, v := range u.Variants {
		value := d.typed(raw, v.Schema)
		if _, isFile := value.(*File); isFile || d.faker.FitsRequest(v.Schema, value) {
			return value
		} else if i == 0 {
			first = value
		}
	}
	return first
}

func (d *decoder) typedText(text string, s *ir.Schema) any {
	target := d.g.Resolve(s)
	if target.Kind == ir.String {
		return text
	}
	value, isJSON := fake.Decode(text)
	switch value.(type) {
	case json.Number:
		isJSON = isJSON && target.Kind != ir.Object && target.Kind != ir.Boolean
	case string, nil:
		isJSON = false
	}
	switch _, isList := value.([]any); {
	case target.Kind == ir.Array && text == "":
		return []any{}
	case target.Kind == ir.Array && (!isJSON || !isList || !d.faker.FitsRequest(s, value)):
		return d.typedItems([]any{text}, target)
	case target.Kind == ir.Object && text == "":
		return map[string]any{}
	case target.Kind == ir.Boolean && (text == "True" || text == "False"): // as Python writes them
		return text == "True"
	case isJSON && (target.Kind != ir.Any || len(target.Properties) > 0 || !d.faker.FitsRequest(s, text)):
		return value
	}
	return text
}

func (d *decoder) typedJoined(j joined, s *ir.Schema) any {
	target, parts := d.g.Resolve(s), strings.Split(j.text, j.delimiter)
	switch {
	case j.text == "":
	case target.Kind == ir.Array:
		items := make([]any, len(parts))
		for i, part := range parts {
			items[i] = innerList(part, j.inner)
		}
		value := d.typedItems(items, target)
		if len(parts) == 1 || d.faker.FitsRequest(s, value) {
			return value
		} else if whole := d.typed(j.text, s); d.faker.FitsRequest(s, whole) { // one item that holds the delimiter
			return whole
		}
		return value
	case target.Kind == ir.Object && j.text[0] != '{' && (j.explode || len(parts)%2 == 0):
		members := map[string]any{}
		for i, part := range parts {
			if key, value, _ := strings.Cut(part, "="); j.explode {
				members[key] = value
			} else if i%2 == 1 {
				members[parts[i-1]] = part
			}
		}
		return d.typedMembers(members, target)
	}
	return d.typed(j.text, s)
}

func innerList(text, delimiters string) any {
	if delimiters == "" {
		return text
	}
	return joined{text: text, delimiter: delimiters[:1], inner: delimiters[1:]}
}

func (d *decoder) typedItems(raw []any, s *ir.Schema) []any {
	items := make([]any, len(raw))
	for i, item := range raw {
		schema := cmp.Or(s.Items, anything)
		if i < len(s.PrefixItems) {
			schema = s.PrefixItems[i]
		}
		items[i] = d.typed(item, schema)
	}
	return items
}

func (d *decoder) typedMembers(raw map[string]any, s *ir.Schema) any {
	if items, ok := indexed(raw); ok && (s.Kind == ir.Array || s.Kind == ir.Any) {
		return d.typedItems(items, s)
	}
	members := make(map[string]any, len(raw))
	for key, value := range raw {
		schema := cmp.Or(s.Property(key), s.AdditionalProperties, anything)
		if members[key] = d.typed(value, schema); schema.Kind != ir.Array {
			continue
		} else if _, isList := members[key].([]any); !isList && members[key] != nil && members[key] != "" {
			members[key] = []any{members[key]} // one part of JSON for each item
		}
	}
	return members
}

// indexed returns the members as a list, if their keys are indexes.
func indexed(raw map[string]any) (items []any, ok bool) {
	byIndex := map[int]any{}
	for key, value := range raw {
		i, err := strconv.Atoi(key)
		if err != nil {
			return nil, false
		}
		byIndex[i] = value
	}
	for _, i := range slices.Sorted(maps.Keys(byIndex)) {
		items = append(items, byIndex[i])
	}
	return items, len(raw) > 0
}

func (d *decoder) typedFile(f *File, s *ir.Schema) any {
	switch target := d.g.Resolve(s); {
	case target.Format == "binary", target.Kind == ir.Any:
		return f
	case target.Kind == ir.Array && d.g.Resolve(cmp.Or(target.Items, anything)).Format == "binary":
		return []any{f}
	}
	return d.typed(string(f.Data), s)
}
