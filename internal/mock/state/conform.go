package state

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// Folded names of what identifies a thing, the likeliest first.
const (
	idNames   = "id uuid gid sid uid guid"
	nameNames = "login username slug name key code title"
)

// A converter turns what was sent into what an answer's schema admits.
type converter struct {
	*Store
	// nullRemoves is the rule of a merge patch, and blankClears that of a form, which has no null.
	nullRemoves, blankClears bool
	// refer returns the stored item that a scalar under a name stands for, or nil. It may be nil.
	refer func(name, text string) *item
	// lost holds the members that had no place, or did not fit theirs.
	lost  []ir.Path
	path  ir.Path
	steps int
}

// merge returns base with the members that were sent, and those for which the form has no place.
func (c *converter) merge(f *form, base, sent map[string]any) (fields, others map[string]any) {
	changes := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(sent)) {
		name, schema := f.field(key)
		if _, taken := changes[name]; schema != nil && key != name && !strings.HasPrefix(key, "new") && (taken || sent[name] != nil) ||
			schema != nil && key == name && taken && (sent["new_"+name] != nil || sent["new"+words.Pascal([]string{name})] != nil) {
			continue
		}
		c.path = append(c.path, key)
		if value, ok := c.member(f, name, schema, sent[key], base[name]); ok {
			changes[name] = value
		} else {
			c.lost = append(c.lost, slices.Clone(c.path))
			if others == nil {
				others = map[string]any{}
			}
			others[key] = sent[key]
		}
		c.path = c.path[:len(c.path)-1]
	}
	return c.changed(f, base, changes), others
}

func (c *converter) member(f *form, name string, schema *ir.Schema, value, old any) (any, bool) {
	if schema == nil {
		return nil, false
	} else if value != nil && (value != "" || !c.blankClears) {
		if converted, ok := c.convert(schema, name, value, old); ok || value != "" {
			return converted, ok
		}
	}
	choices := []any{nil, fake.Absent, "", []any{}, map[string]any{}}
	if c.nullRemoves || value == "" && f.property(name) == nil {
		choices[0], choices[1] = fake.Absent, nil
	} else if value == "" {
		choices = []any{nil, "", map[string]any{}, []any{}, fake.Absent}
	}
	return c.choose(f, name, choices...)
}

// convert returns a value that fits a schema and says what another does. An object is merged into old.
func (c *converter) convert(schema *ir.Schema, name string, value, old any) (any, bool) {
	const mostSteps, deepest = 200_000, 32
	if c.steps++; c.steps > mostSteps || len(c.path) > deepest { // choices inside choices multiply
		return value, c.admits(schema, value)
	}
	switch value := value.(type) {
	case map[string]any:
		return c.object(schema, name, value, old)
	case []any:
		return c.array(schema, name, value)
	}
	if _, isText := value.(string); isText && c.isShorthand(schema) {
		if object, ok := c.reference(schema, name, value); ok {
			return object, true
		}
	}
	if c.admits(schema, value) {
		return value, true
	} else if value == nil {
		return nil, false
	}
	for _, spelling := range c.spellings(schema, value) {
		if c.Faker.Fits(schema, spelling) {
			return spelling, true
		}
	}
	if value == "" {
		return nil, false
	} else if c.Graph.Resolve(schema).Items != nil {
		return c.array(schema, name, []any{value})
	}
	return c.reference(schema, name, value)
}

// isShorthand reports whether a text in a union is short for an object of that name, which is what
// servers answer with. Beside an object that requires an id, it is that id, which they leave as it is.
func (c *converter) isShorthand(schema *ir.Schema) bool {
	return c.Graph.Resolve(schema).Union != nil && slices.ContainsFunc(c.formsOf(schema), func(f *form) bool {
		return f.names["name"] != "" && f.names["id"] != "" && len(f.schema.Required) == 0
	})
}

// spellings returns other ways to write a scalar.
func (c *converter) spellings(schema *ir.Schema, value any) []any {
	text := fake.Text(value)
	all := []any{text}
	if decoded, ok := fake.Decode(text); ok && decoded != nil {
		all = append(all, decoded)
	} else if moment, err := time.Parse(time.RFC3339, text); err == nil {
		all = append(all, json.Number(strconv.FormatInt(moment.Unix(), 10)))
	}
	for _, member := range c.Graph.Resolve(schema).Enum {
		if own, _ := member.Text(); strings.EqualFold(own, text) {
			all = append(all, own)
		}
	}
	return all
}

func (c *converter) object(schema *ir.Schema, name string, sent map[string]any, old any) (any, bool) {
	forms, lost := c.formsOf(schema), len(c.lost)
	before, _ := old.(map[string]any)
	for _, f := range c.ranked(forms, sent) {
		base := before
		if base == nil || len(forms) > 1 && !c.Faker.Fits(f.schema, base) {
			base = map[string]any{}
			for _, required := range f.schema.Required {
				if value, has := f.blank()[required]; has {
					base[required] = value
				}
			}
		}
		if fields, _ := c.merge(f, base, sent); c.Graph.Resolve(schema) == f.schema && f.schema.Constraints == nil || c.Faker.Fits(schema, fields) {
			return fields, true
		}
		c.lost = c.lost[:lost]
	}
	if c.Faker.Fits(schema, sent) {
		return sent, true
	} else if c.Graph.Resolve(schema).Items != nil {
		return c.array(schema, name, []any{sent})
	}
	for key := range strings.FieldsSeq(idNames + " " + nameNames) {
		if id := sent[key]; id != nil && c.Faker.Fits(schema, id) {
			return id, true
		}
	}
	return nil, false
}

func (c *converter) array(schema *ir.Schema, name string, sent []any) (any, bool) {
	for _, v := range c.variants(schema) {
		if v.Items == nil || len(v.PrefixItems) > 0 {
			continue
		}
		items, lost := make([]any, 0, len(sent)), len(c.lost)
		for i, value := range sent {
			c.path = append(c.path, strconv.Itoa(i))
			converted, ok := c.convert(v.Items, words.Singular(name), value, nil)
			if c.path = c.path[:len(c.path)-1]; !ok {
				break
			}
			items = append(items, converted)
		}
		if len(items) == len(sent) && c.Faker.Fits(schema, items) {
			return items, true
		}
		c.lost = c.lost[:lost]
	}
	if c.Faker.Fits(schema, sent) {
		return sent, true
	}
	return c.convertOnly(schema, name, sent)
}

// convertOnly turns a list of one value into that value.
func (c *converter) convertOnly(schema *ir.Schema, name string, sent []any) (any, bool) {
	if len(sent) != 1 || c.Graph.Resolve(schema).Items != nil {
		return nil, false
	}
	return c.convert(schema, name, sent[0], nil)
}

// reference returns the object that a name or an id stands for: the stored one, or else one that is made up around it.
func (c *converter) reference(schema *ir.Schema, name string, value any) (any, bool) {
	names := nameNames + " " + idNames
	if _, isNumber := value.(json.Number); isNumber {
		names = "number " + idNames
	}
	for _, f := range c.formsOf(schema) {
		field := f.first(names)
		if field == "" {
			continue
		} else if c.refer != nil {
			if known := c.refer(name, fake.Text(value)); known != nil {
				return c.show(schema, known), true
			}
		}
		changes := map[string]any{}
		if id := f.first(idNames); id != "" {
			changes[id] = c.Faker.Value(f.property(id), fake.Options{Key: name + " " + fake.Text(value), Name: id, Fresh: true})
		}
		for _, field := range []string{field, cmp.Or(f.first(idNames), field)} {
			if own, ok := c.choose(f, field, value, fake.Text(value)); ok {
				changes[field] = own
				fields := c.changed(f, f.blank(), changes)
				return fields, c.Faker.Fits(schema, fields)
			}
		}
	}
	return nil, false
}

// A view is an item in another form than its own.
type view struct {
	schema *ir.Schema
	value  any
}

// show returns an item as a value of a schema.
func (s *Store) show(schema *ir.Schema, it *item) any {
	if s.Graph.Resolve(schema) == it.form.schema {
		return it.fields
	} else if last := it.view.Load(); last != nil && last.schema == schema {
		return last.value
	}
	value := s.project(schema, it)
	it.view.Store(&view{schema, value})
	return value
}

func (s *Store) project(schema *ir.Schema, it *item) any {
	forms := s.formsOf(schema)
	if slices.Contains(forms, it.form) && s.Faker.Fits(schema, it.fields) {
		return it.fields
	}
	for _, f := range s.ranked(forms, it.fields) {
		if fields := s.inForm(f, it); len(forms) == 1 || s.Faker.Fits(schema, fields) {
			return fields
		}
	}
	c := &converter{Store: s}
	if len(it.keys) > 0 {
		if key, ok := c.convert(schema, "id", it.keys[len(it.keys)-1], nil); ok {
			return key
		}
	}
	return s.Faker.Value(schema, fake.Options{Key: keyOf(it.keys)})
}

func (s *Store) inForm(f *form, it *item) map[string]any {
	changes, rest := map[string]any{}, map[string]any{}
	for name, value := range it.others {
		if f.property(name) != nil {
			rest[name] = value
		}
	}
	for _, p := range it.form.schema.Properties {
		if _, has := it.fields[p.Name]; !has && !f.requires(p.Name) {
			changes[p.Name] = fake.Absent
		}
	}
	for name, value := range it.fields {
		if p := cmp.Or(f.property(name), f.rest); p != nil && !p.WriteOnly && s.admits(p, value) {
			changes[name] = value
		} else if p != nil || f.names[fake.Fold(name)] != "" {
			rest[name] = value
		}
	}
	fields, _ := (&converter{Store: s}).merge(f, s.changed(f, f.blank(), changes), rest)
	return fields
}
