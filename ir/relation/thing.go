package relation

import (
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// A thing is an object's schema, or those of a union's objects taken together.
type thing struct {
	objects []*ir.Schema
	fields  []ir.Property
	byName  map[string]ir.Property // by squashed name
	arrays  []ir.Property          // see arraysOf
}

// mostVariants bounds the work on one union, however many others include it.
const mostVariants = 64

// variants returns s, or the variants of its unions at any depth, resolved.
func (s *Set) variants(schema *ir.Schema) []*ir.Schema {
	all := []*ir.Schema{s.graph.Resolve(schema)}
	for i := 0; i < len(all); i++ {
		if all[i].Union == nil {
			continue
		}
		for _, v := range all[i].Union.Variants {
			if variant := s.graph.Resolve(v.Schema); len(all) < mostVariants && !slices.Contains(all, variant) {
				all = append(all, variant)
			}
		}
	}
	return slices.DeleteFunc(all, func(variant *ir.Schema) bool { return variant.Union != nil })
}

// thingOf returns nil for a schema that declares no property.
func (s *Set) thingOf(schema *ir.Schema) *thing {
	if schema == nil {
		return nil
	}
	schema = s.graph.Resolve(schema)
	if schema.Union == nil && len(schema.Properties) == 0 {
		return nil
	}
	t, known := s.things[schema]
	if !known {
		t = newThing(s.variants(schema))
		s.things[schema] = t
	}
	return t
}

func newThing(variants []*ir.Schema) *thing {
	objects := slices.DeleteFunc(variants, func(v *ir.Schema) bool { return len(v.Properties) == 0 })
	if len(objects) == 0 {
		return nil
	}
	usual := len(objects[0].Properties)
	t := &thing{objects: objects, fields: make([]ir.Property, 0, usual), byName: make(map[string]ir.Property, usual)}
	for _, object := range objects {
		for _, p := range object.Properties {
			if name := squash(p.Name); t.byName[name].Schema == nil && !p.Schema.WriteOnly {
				t.byName[name], t.fields = p, append(t.fields, p)
			}
		}
	}
	return t
}

func (t *thing) has(squashed string) bool { return t != nil && t.byName[squashed].Schema != nil }

// isIdentified reports whether t has a name or an id of its own, which an envelope has not.
func (t *thing) isIdentified() bool {
	return slices.ContainsFunc([]string{"id", "uuid", "gid", "sid", "name", "sha", "slug"}, t.has)
}

// sameType reports whether two things can be of one declared type.
func sameType(a, b *thing) bool {
	return a != nil && b != nil && slices.ContainsFunc(a.objects, func(object *ir.Schema) bool { return slices.Contains(b.objects, object) })
}

// alike reports whether two things may be views of one: most fields of the smaller are the other's too.
func alike(a, b *thing) bool { return overlap(a, b, 65) }

// overlap reports whether two things have one type, or share a percentage of the smaller one's fields.
func overlap(a, b *thing, percent int) bool {
	if a == nil || b == nil || sameType(a, b) {
		return a != nil && b != nil
	}
	if len(a.fields) > len(b.fields) {
		a, b = b, a
	}
	n := common(a, b)
	return n*100 >= percent*len(a.fields) && (n > 1 || len(b.fields) == 1)
}

// common counts the fields of a that b has too.
func common(a, b *thing) (n int) {
	if a == nil {
		return 0
	}
	for name := range a.byName {
		if b.has(name) {
			n++
		}
	}
	return n
}

// itemsOf returns the schema of an array's items, or nil if the schema is no array's.
func (s *Set) itemsOf(schema *ir.Schema) *ir.Schema {
	if resolved := s.graph.Resolve(schema); resolved.Union == nil {
		if resolved.Items == nil && resolved.Kind == ir.Array {
			return &ir.Schema{}
		}
		return resolved.Items
	}
	for _, v := range s.variants(schema) {
		if v.Items != nil {
			return v.Items
		}
	}
	return nil
}

// A result is what a body holds, under any envelope.
type result struct {
	at     ir.Path
	list   bool
	schema *ir.Schema // of the thing, or of a list's item; nil if undeclared
	thing  *thing
}

// envelopes are the names under which an answer holds what it is about.
const envelopes = "data result results item items value values resource resources response records entries objects content payload list"

func (s *Set) resultOf(op *operation) result {
	b := op.Binding
	if b.Result == nil || b.Result.Schema == nil {
		return result{list: b.Paging != nil}
	}
	for _, paging := range []*ir.Paging{b.Paging, b.UnknownPaging} {
		if paging == nil {
			continue
		}
		if list := s.graph.SchemaAt(b.Result.Schema, paging.Items); list != nil && s.itemsOf(list) != nil {
			return s.newResult(paging.Items, true, s.itemsOf(list))
		}
	}
	return s.unwrap(b.Result.Schema, op)
}

func (s *Set) newResult(at ir.Path, list bool, schema *ir.Schema) result {
	return result{at: at, list: list, schema: schema, thing: s.thingOf(schema)}
}

// unwrap takes off the envelopes of one of op's bodies.
func (s *Set) unwrap(schema *ir.Schema, op *operation) result {
	const deepest = 3
	var at ir.Path
	for {
		t := s.thingOf(schema)
		if items := s.itemsOf(schema); items != nil && (t == nil || !op.node.isVariable()) {
			return s.newResult(at, true, items)
		}
		inner, wrapped := s.content(t, op)
		if !wrapped || len(at) == deepest {
			return s.newResult(at, false, schema)
		}
		at, schema = append(at, inner.Name), inner.Schema
	}
}

// content returns the property that holds what t is about, if t is only an envelope.
func (s *Set) content(t *thing, op *operation) (ir.Property, bool) {
	const mostFields = 10
	if t == nil || len(t.fields) > mostFields || t.isIdentified() {
		return ir.Property{}, false
	}
	noun := nounOf(op.node.literal())
	var others []ir.Property
	for _, p := range t.fields {
		items, name := s.itemsOf(p.Schema), squash(p.Name)
		holds := items != nil || s.thingOf(p.Schema) != nil || name == "data" && s.graph.Resolve(p.Schema).Kind == ir.Object
		switch {
		case !holds || among(name, "links meta metadata errors error warnings messages pagination paging included responsemetadata"):
		case among(name, envelopes):
			return p, true
		case nounOf(words.Split(p.Name)) == noun && (items != nil || t.countData() <= 2):
			return p, true
		case items == nil || s.thingOf(items) != nil:
			others = append(others, p)
		}
	}
	if len(others) != 1 {
		return ir.Property{}, false
	}
	// Under a name of its own, a list may stand beside its count and cursors, and an object beside a flag.
	only := others[0]
	if items := s.itemsOf(only.Schema); items != nil {
		return only, len(t.fields) == 1 || !op.node.isVariable() && len(t.fields) <= 4
	}
	return only, s.thingOf(only.Schema).isIdentified() && t.countData() == 1
}

// countData counts the fields that say more than how a request went.
func (t *thing) countData() (n int) {
	for name := range t.byName {
		if !among(name, "ok success status code links meta requestid responsemetadata") {
			n++
		}
	}
	return n
}
