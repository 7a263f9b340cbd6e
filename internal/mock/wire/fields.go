package wire

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/ir"
)

// Fields are the raw values of a query, a form, cookies or a multipart body, by name. Taking one removes it.
type fields map[string][]any

// parsePairs is [url.ParseQuery], but keeps a pair with a semicolon or a stray percent sign, as servers do.
func parsePairs(text string) url.Values {
	pairs := url.Values{}
	for pair := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '&' }) {
		name, value, _ := strings.Cut(strings.ReplaceAll(pair, "+", " "), "=")
		pairs.Add(unescape(name), unescape(value))
	}
	return pairs
}

func fieldsOf(pairs url.Values) fields {
	f := fields{}
	for name, values := range pairs {
		for _, value := range values {
			f[name] = append(f[name], value)
		}
	}
	return f
}

// take returns the raw value under a name, or under that name with brackets after it, or nil.
func (f fields) take(name string, s ir.Serialization) any {
	values, found := f[name]
	if !found {
		return f.takeNested(name)
	}
	delete(f, name)
	for i, value := range values {
		text, isText := value.(string)
		switch {
		case !isText:
		case s.Style == "json":
			values[i] = jsonOrText(text)
		case s.Style != "" && s.Style != "deepObject" && !s.Explode && len(values) == 1:
			values[i] = joined{text: text, delimiter: delimiterOf(s.Style), inner: s.ItemDelimiters}
		case s.ItemDelimiters != "":
			values[i] = innerList(text, s.ItemDelimiters)
		}
	}
	if len(values) == 1 && (s.ItemDelimiters == "" || !s.Explode) {
		return values[0]
	}
	return values
}

func jsonOrText(text string) any {
	if value, ok := fake.Decode(text); ok {
		return parsed{value}
	}
	return text
}

func delimiterOf(style string) string {
	switch style {
	case "spaceDelimited":
		return " "
	case "pipeDelimited":
		return "|"
	case "tabDelimited":
		return "\t"
	}
	return ","
}

// takeNested reads name[a][0]=x and name[a][]=x.
func (f fields) takeNested(name string) (raw any) {
	const deepest = 32
	var keys []string
	for key := range f {
		if strings.HasPrefix(key, name+"[") && strings.HasSuffix(key, "]") {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		raw = nest(raw, strings.SplitN(key[len(name)+1:len(key)-1], "][", deepest), f[key])
		delete(f, key)
	}
	return raw
}

// nest returns raw with values at a path.
func nest(raw any, path []string, values []any) any {
	switch {
	case len(path) == 0 && len(values) == 1:
		return values[0]
	case len(path) == 0:
		return values
	case path[0] == "": // the nth value belongs to the nth item
		items, _ := raw.([]any)
		for i := range values {
			if i == len(items) {
				items = append(items, nil)
			}
			items[i] = nest(items[i], path[1:], values[i:i+1])
		}
		return items
	}
	members, ok := raw.(map[string]any)
	if !ok {
		members = map[string]any{}
	}
	members[path[0]] = nest(members[path[0]], path[1:], values)
	return members
}

// takeRest takes all that is left, as an object's members.
func (f fields) takeRest() map[string]any {
	members := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(f)) {
		name := key
		if open := strings.IndexByte(key, '['); open > 0 && strings.HasSuffix(key, "]") {
			name = key[:open]
		}
		if _, left := f[key]; left && name == key {
			members[name] = f.take(name, ir.Serialization{})
		} else if left {
			members[name] = nest(members[name], strings.SplitN(key[len(name)+1:len(key)-1], "][", 32), f[key])
		}
	}
	clear(f)
	return members
}

// A slot is a parameter or a property that fields may fill.
type slot struct {
	key, name string // in the result, and on the wire
	schema    *ir.Schema
	required  bool
	ir.Serialization
}

// fill returns the raw values of slots, by key. An exploded object has no name of its own, so it takes what the others leave.
func (d *decoder) fill(f fields, slots []slot) map[string]any {
	found := map[string]any{}
	for _, exact := range []bool{true, false} {
		for _, s := range slots {
			if _, has := f[s.name]; found[s.key] == nil && has == exact {
				found[s.key] = f.take(s.name, s.Serialization)
			}
		}
	}
	for _, s := range slots {
		if found[s.key] == nil && s.Explode && s.Style != "deepObject" && s.Style != "json" {
			found[s.key] = d.takeExploded(f, s)
		}
	}
	maps.DeleteFunc(found, func(_ string, raw any) bool { return raw == nil })
	return found
}

func (d *decoder) takeExploded(f fields, s slot) any {
	members, properties := map[string]any{}, d.propertiesOf(s.schema)
	for _, p := range properties {
		if raw := f.take(p.Name, ir.Serialization{}); raw != nil {
			members[p.Name] = raw
		}
	}
	isObject := d.g.Resolve(s.schema).Kind == ir.Object
	if isObject && len(properties) == 0 {
		members = f.takeRest()
	}
	if len(members) == 0 && (!isObject || !s.required) { // an empty object leaves no trace
		return nil
	}
	return members
}

// propertiesOf returns the properties of s and of its variants.
func (d *decoder) propertiesOf(s *ir.Schema) (properties []ir.Property) {
	shapes := []*ir.Schema{d.g.Resolve(s)}
	for i := 0; i < len(shapes); i++ {
		properties = append(properties, shapes[i].Properties...)
		for inner := range shapes[i].Applied() {
			if inner = d.g.Resolve(inner); !slices.Contains(shapes, inner) {
				shapes = append(shapes, inner)
			}
		}
	}
	return properties
}

// form reads all of the fields as one object.
func (d *decoder) form(f fields, s *ir.Schema, styles map[string]ir.Serialization) any {
	var slots []slot
	for _, p := range d.propertiesOf(s) {
		style := styles[p.Name]
		if style.Style == "" && isJSONType(style.ContentType) && d.g.Resolve(p.Schema).Kind != ir.String {
			style.Style = "json"
		}
		slots = append(slots, slot{p.Name, p.Name, p.Schema, false, style})
	}
	members := d.fill(f, slots)
	for key, raw := range f.takeRest() {
		if members[key] == nil {
			members[key] = raw
		}
	}
	for _, slot := range slots { // an empty object leaves no trace
		if members[slot.key] == nil && d.g.Resolve(s).Requires(slot.key) && d.faker.FitsRequest(slot.schema, map[string]any{}) && d.g.Resolve(slot.schema).Kind == ir.Object {
			members[slot.key] = map[string]any{}
		}
	}
	return d.typed(members, s)
}
