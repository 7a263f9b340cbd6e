package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A chooser picks the arguments of one example.
type chooser struct {
	graph  *ir.Graph
	active map[*Decl]bool // the types whose values are being made
	steps  int            // left for one argument, since a value can double at each level of its type
	depth  int            // of a value that has no type
}

const stepsPerArgument = 2000

func (c *chooser) spend() bool {
	c.steps--
	return c.steps >= 0
}

// Arguments returns the inputs of an example call of m, in the order of its parameters: those that
// it needs, and those in the document's example of the body. A value is the document's example
// where that fits the type, or else the default, or else made up from the schema.
// They are chosen once for all back ends, so none may change them.
func (m *Method) Arguments() []Entry { return m.arguments() }

func (m *Method) chooseArguments(g *ir.Graph) []Entry {
	c := &chooser{graph: g, active: map[*Decl]bool{}}
	shown, needed := c.bodyFields(m)
	var entries []Entry
	for i, f := range m.Params {
		c.steps = stepsPerArgument
		var l *Literal
		switch in := f.Input; {
		case in == nil:
			l = c.otherFields(f.Type, m.Binding, shown, needed)
		case in.In == ir.InField:
			l = c.bodyField(f, shown, needed[in.Wire] != nil)
		case f.Required, in.In == ir.InBody && (in.Example != "" || m.Binding.Body.Required):
			l = c.argument(f)
		}
		if l != nil {
			entries = append(entries, Entry{f.Wire, i, l})
		}
	}
	return entries
}

// bodyFields returns the members of a flattened body's example, and by name the schemas of the fields that the body needs.
func (c *chooser) bodyFields(m *Method) (shown map[string]any, needed map[string]*ir.Schema) {
	body := m.Binding.Body
	if body == nil || !body.Flat {
		return nil, nil
	}
	shown, _ = decode(body.Example).(map[string]any)
	if stream := m.Binding.Stream; stream != nil && len(stream.When) == 1 {
		delete(shown, stream.When[0]) // each method sets it
	}
	s := c.graph.Resolve(body.Schema)
	if len(shown) > 0 {
		return shown, nil
	}
	if s.Union != nil {
		s = c.graph.Resolve(s.Union.Variants[0].Schema)
	}
	needed = map[string]*ir.Schema{}
	property := s.PropertyIndex()
	for _, name := range neededNames(s) {
		if schema := cmp.Or(property(name), anyType.Schema); !schema.ReadOnly {
			needed[name] = schema
		}
	}
	return nil, needed
}

// neededNames returns properties that are enough for an object: those that it requires, those of
// the first of its alternatives, and others up to its least size.
func neededNames(s *ir.Schema) []string {
	if s.Constraints == nil {
		return s.Required
	}
	names := slices.Clone(s.Required)
	for _, part := range slices.Concat(s.AllOf, s.AnyOf[:min(1, len(s.AnyOf))], s.OneOf[:min(1, len(s.OneOf))]) {
		names = append(names, neededNames(part)...)
	}
	for _, p := range s.Properties {
		if len(names) < count(s.MinProperties, 0) && !p.Schema.ReadOnly && !slices.Contains(names, p.Name) {
			names = append(names, p.Name)
		}
	}
	return names
}

func (c *chooser) bodyField(f *Field, shown map[string]any, needed bool) *Literal {
	value, given := shown[f.Input.Wire]
	if given {
		if l := c.fit(f.Type, value); l != nil {
			return l
		}
	}
	if f.Required || needed || given && value != nil {
		return c.argument(f)
	}
	return nil
}

// otherFields returns the fields of a flattened body that have no parameter, or nil.
func (c *chooser) otherFields(t *Type, b *ir.Binding, shown map[string]any, needed map[string]*ir.Schema) *Literal {
	others := map[string]any{}
	for name, value := range shown {
		others[name] = value
	}
	for name, s := range needed {
		others[name] = c.plainValue(s, name, 0)
	}
	for _, in := range b.Inputs {
		if in.In == ir.InField {
			delete(others, in.Wire)
		}
	}
	if len(others) == 0 {
		return nil
	}
	return c.fit(t, others)
}

func (c *chooser) argument(f *Field) *Literal {
	if f.Input.Example != "" {
		if l := c.fit(f.Type, decode(f.Input.Example)); l != nil {
			return l
		}
	}
	c.steps = stepsPerArgument
	return cmp.Or(c.value(f.Type, f.Input.Schema, wordFor(f, f.Input.Schema), 0), &Literal{Type: f.Type, Kind: ir.Never})
}

// wordFor returns the text that stands in for a field's value.
func wordFor(f *Field, s *ir.Schema) string {
	word := strings.Join(f.Name.Words(), "_")
	if s.Secret {
		return "YOUR_" + strings.ToUpper(word)
	}
	return word
}

// value returns a value for a place whose schema is s, or nil if none can be found. The nth value of a list differs from those before it.
func (c *chooser) value(t *Type, s *ir.Schema, word string, nth int) *Literal {
	if nth == 0 && !s.Secret {
		for _, v := range []ir.Value{c.graph.ExampleOf(s), cmp.Or(s.Default, t.Schema.Default)} {
			if isEmpty(v) {
				continue
			}
			if l := c.fit(t, decode(v)); l != nil {
				return l
			}
		}
	}
	l := c.madeUp(t, word, nth)
	if l == nil && t.Nullable {
		return &Literal{Type: t, Kind: ir.Null}
	}
	return l
}

func isEmpty(v ir.Value) bool { return v == "" || v == "null" || v == `""` || v == "[]" || v == "{}" }

func (c *chooser) madeUp(t *Type, word string, nth int) *Literal {
	const deepest = 32
	switch {
	case t.Kind == File:
		return &Literal{Type: t, Kind: ir.String, Text: "example.txt"}
	case t.Kind == List:
		return c.list(t, word)
	case t.Kind == Map:
		return c.object(t, nil, t.Elem)
	case t.Kind != Named || t.Is(Enum):
		return c.fit(t, c.plainValue(t.Schema, word, nth))
	case c.active[t.Decl] || len(c.active) >= deepest || !c.spend():
		return nil
	}
	c.active[t.Decl] = true
	defer delete(c.active, t.Decl)
	switch t.Decl.Form {
	case Struct:
		return c.object(t, t.Decl.Fields, t.Decl.Extra)
	case Union:
		return c.union(t, word)
	default:
		return retyped(t, c.madeUp(t.Decl.Base, word, nth))
	}
}

func (c *chooser) list(t *Type, word string) *Literal {
	l := &Literal{Type: t, Kind: ir.Array}
	for i, s := range itemSchemas(t.Schema) {
		item := c.member(t.Elem, s, word, i)
		if item == nil || !c.spend() {
			break
		}
		l.Items = append(l.Items, item)
	}
	return l
}

// member is [chooser.value] for a member of a list or a map, whose type may say less than its own schema s.
func (c *chooser) member(t *Type, s *ir.Schema, word string, nth int) *Literal {
	if t.Kind == Any {
		return c.fit(t, c.plainValue(s, word, nth))
	}
	return c.value(t, s, word, nth)
}

// object makes a struct or a map. Its members that are not among fields have the type extra.
func (c *chooser) object(t *Type, fields []*Field, extra *Type) *Literal {
	l, property := &Literal{Type: t, Kind: ir.Object}, t.Schema.PropertyIndex()
	names := neededNames(t.Schema)
	isNeeded := (&ir.Schema{Required: names}).RequiredIndex()
	for i, f := range fields {
		if f.ReadOnly || !isNeeded(f.Wire) {
			continue
		}
		value := c.value(f.Type, property(f.Wire), wordFor(f, property(f.Wire)), 0)
		if value == nil {
			return nil
		}
		l.Members = append(l.Members, Entry{f.Wire, i, value})
	}
	if t.Kind == Named && !t.Decl.IsOpen() {
		return l
	}
	if t.Kind == Map && len(names) == 0 && takesAnyKey(t.Schema) {
		names = []string{"key"}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if property(name) != nil {
			continue
		}
		if value := c.member(extra, cmp.Or(t.Schema.AdditionalProperties, anyType.Schema), "value", 0); value != nil {
			l.Members = append(l.Members, Entry{name, -1, value})
		}
	}
	return l
}

func takesAnyKey(s *ir.Schema) bool {
	if s.AdditionalProperties == nil || s.AdditionalProperties.Kind == ir.Never {
		return false
	}
	return s.Constraints == nil || s.PropertyNames == nil && count(s.MaxProperties, 1) > 0
}

// union makes the first variant that has a value.
func (c *chooser) union(t *Type, word string) *Literal {
	for i, v := range t.Decl.Variants {
		l := c.value(v.Type, t.Schema.Union.Variants[i].Schema, word, 0)
		if l != nil && l.Kind != ir.Null && c.setTag(l, t.Decl.Tag, v.Tags) {
			return &Literal{Type: t, Variant: v, Chosen: l}
		}
	}
	return nil
}

// setTag gives a variant's field the tag that picks it, and reports whether the field can hold that.
func (c *chooser) setTag(l *Literal, name string, tags []string) bool {
	if len(tags) == 0 || !l.Type.Is(Struct) {
		return true
	}
	fields := l.Type.Decl.Fields
	i := slices.IndexFunc(fields, func(f *Field) bool { return f.Wire == name && !f.ReadOnly })
	if i < 0 {
		return true
	}
	tag := c.fit(fields[i].Type, tags[0])
	l.Members = slices.Insert(slices.DeleteFunc(l.Members, func(e Entry) bool { return e.Index == i }), 0, Entry{name, i, tag})
	return tag != nil
}
