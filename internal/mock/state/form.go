package state

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

var anything = &ir.Schema{}

// A form is the schema of an object that is no union.
type form struct {
	schema   *ir.Schema
	key      string // decides its made-up values
	property func(name string) *ir.Schema
	requires func(name string) bool
	names    map[string]string // the properties that an answer may have, by folded name
	rest     *ir.Schema        // that of other members, or nil if they are not kept
	// blank returns the fields of a thing of which nothing has been said. They are shared.
	blank func() map[string]any
}

// variants returns a schema, or the variants of its unions at any depth, resolved.
func (s *Store) variants(schema *ir.Schema) (all []*ir.Schema) {
	const most = 256
	seen := map[*ir.Schema]bool{}
	var visit func(*ir.Schema)
	visit = func(schema *ir.Schema) {
		if schema = s.Graph.Resolve(schema); seen[schema] || len(seen) >= most {
			return
		} else if seen[schema] = true; schema.Union == nil {
			all = append(all, schema)
			return
		}
		for _, v := range schema.Union.Variants {
			visit(v.Schema)
		}
	}
	visit(schema)
	return all
}

func isObject(s *ir.Schema) bool {
	return s.Kind == ir.Object || s.Kind == ir.Any && s.Items == nil && len(s.Enum) == 0
}

func (s *Store) admitsObjects(schema *ir.Schema) bool {
	return slices.ContainsFunc(s.variants(schema), isObject)
}

// firstObject returns the first variant that has properties, or nil.
func (s *Store) firstObject(schema *ir.Schema) *ir.Schema {
	for _, v := range s.variants(schema) {
		if len(v.Properties) > 0 {
			return v
		}
	}
	return nil
}

// formsOf returns the forms that an object of a schema may take. The caller must not change the list.
func (s *Store) formsOf(schema *ir.Schema) []*form {
	schema = s.Graph.Resolve(schema)
	if known, ok := s.forms.Load(schema); ok {
		return known.([]*form)
	}
	var forms []*form
	if schema.Union == nil && isObject(schema) {
		forms = []*form{s.newForm(schema)}
	} else if schema.Union != nil {
		for _, v := range s.variants(schema) {
			forms = append(forms, s.formsOf(v)...)
		}
	}
	known, _ := s.forms.LoadOrStore(schema, forms)
	return known.([]*form)
}

func (s *Store) newForm(schema *ir.Schema) *form {
	f := &form{schema: schema, property: schema.PropertyIndex(), requires: schema.RequiredIndex(), names: map[string]string{}, rest: schema.AdditionalProperties}
	for _, p := range schema.Properties {
		if name := fake.Fold(p.Name); !p.Schema.WriteOnly {
			f.names[name] = cmp.Or(f.names[name], p.Name)
		}
	}
	if f.rest == nil && (len(schema.Properties) == 0 || len(schema.PatternProperties) > 0) {
		f.rest = anything
	} else if f.rest != nil && f.rest.Kind == ir.Never {
		f.rest = nil
	}
	f.key = strings.Join(slices.Sorted(maps.Keys(f.names)), " ")
	f.blank = sync.OnceValue(func() map[string]any { return s.blank(f) })
	return f
}

// first returns the first of some folded names that is a property's, as the form spells it, or "".
func (f *form) first(names string) string {
	for name := range strings.FieldsSeq(names) {
		if own := f.names[name]; own != "" {
			return own
		}
	}
	return ""
}

// field returns the member that holds what is sent under a name, with its schema, or nil.
func (f *form) field(sent string) (string, *ir.Schema) {
	if p := f.property(sent); p != nil && p.WriteOnly {
		return "", nil
	} else if p != nil {
		return sent, p
	} else if f.rest != nil {
		return sent, f.rest
	}
	name := fake.Fold(sent)
	spellings := []string{name, name + "id", strings.TrimSuffix(name, "s") + "ids"}
	if all := words.Split(sent); len(all) > 1 {
		switch stem := strings.Join(all[:len(all)-1], ""); {
		case all[0] == "new":
			spellings = append(spellings, strings.TrimPrefix(name, "new"))
		case all[len(all)-1] == "id":
			spellings = append(spellings, stem)
		case all[len(all)-1] == "ids":
			spellings = append(spellings, stem+"s")
		}
	}
	if own := f.first(strings.Join(spellings, " ")); own != "" {
		return own, f.property(own)
	}
	return "", nil
}

// ranked returns forms with the one that suits some members best first.
func (s *Store) ranked(forms []*form, members map[string]any) []*form {
	if len(forms) < 2 {
		return forms
	}
	const againstTag = 1000
	scores := map[*form]int{}
	for _, f := range forms {
		for name, value := range members {
			if p := f.property(name); p != nil && len(s.Graph.Resolve(p).Enum) > 0 && !s.Faker.Fits(p, value) {
				scores[f] -= againstTag
			} else if p != nil {
				scores[f]++
			}
		}
	}
	return slices.SortedStableFunc(slices.Values(forms), func(a, b *form) int { return cmp.Compare(scores[b], scores[a]) })
}

// choose returns the first choice that a form admits for a member. [fake.Absent] leaves the member out.
func (s *Store) choose(f *form, name string, choices ...any) (any, bool) {
	for _, choice := range choices {
		if choice == fake.Absent && !f.requires(name) || choice != fake.Absent && s.admits(cmp.Or(f.property(name), f.rest, anything), choice) {
			return choice, true
		}
	}
	return nil, false
}

// admits is stricter about null than the validator, which lets it stand for a missing member.
func (s *Store) admits(schema *ir.Schema, value any) bool {
	if target := s.Graph.Resolve(schema); value == nil && !schema.OrNull && target.Kind != ir.Null && (target.Kind != ir.Any || target.Union != nil) {
		return false
	}
	return s.Faker.Fits(schema, value)
}

// changed returns a copy of base with changes that each fit their property, less those that break a rule about the whole.
func (s *Store) changed(f *form, base, changes map[string]any) map[string]any {
	with := func(base map[string]any, names ...string) map[string]any {
		all := make(map[string]any, len(base))
		maps.Copy(all, base)
		for _, name := range names {
			if all[name] = changes[name]; changes[name] == fake.Absent {
				delete(all, name)
			}
		}
		return all
	}
	names := slices.Collect(maps.Keys(changes))
	all := with(base, names...)
	if f.schema.Constraints == nil && len(f.schema.PatternProperties) == 0 || s.Faker.Fits(f.schema, all) || !s.Faker.Fits(f.schema, base) {
		return all
	}
	const mostTried = 200
	all = with(base)
	slices.Sort(names)
	for _, name := range names[:min(len(names), mostTried)] {
		if next := with(all, name); s.Faker.Fits(f.schema, next) {
			all = next
		}
	}
	return all
}

func (s *Store) blank(f *form) map[string]any {
	made, _ := s.Faker.Value(f.schema, fake.Options{Key: f.key}).(map[string]any)
	changes := map[string]any{}
	for name := range made {
		if f.property(name) == nil && !f.requires(name) {
			changes[name] = fake.Absent
		}
	}
	for _, p := range f.schema.Properties {
		if value, ok := s.choose(f, p.Name, s.emptiness(p)...); ok && !p.Schema.WriteOnly {
			changes[p.Name] = value
		}
	}
	return s.changed(f, made, changes)
}

// initialStates are what a new thing's state is called, the likeliest first.
const initialStates = "open active enabled available new created pending draft"

// emptiness returns what a property may be in a new thing, the best first. With none, it keeps its made-up value.
func (s *Store) emptiness(p ir.Property) []any {
	target, name, all := s.Graph.Resolve(p.Schema), fake.Fold(p.Name), words.Split(p.Name)
	if value, ok := fake.Decode(cmp.Or(p.Schema.Default, target.Default)); ok && s.admits(p.Schema, value) {
		return []any{value}
	}
	last := all[max(0, len(all)-1):]
	endsIn := func(list string) bool { return len(last) > 0 && among(last[0], list) }
	switch {
	case among(name, idNames+" "+createdNames+" "+updatedNames+" user owner author creator permissions url"):
		return nil
	case among(name, "state status") && target.Kind == ir.String:
		return initial(target.Enum)
	case target.Kind == ir.Array:
		return []any{[]any{}}
	case target.Kind == ir.Object && len(target.Properties) == 0:
		return []any{map[string]any{}}
	case target.Kind == ir.Boolean && !among(name, "deleted"):
		return []any{among(name, "active enabled isactive isenabled ok success")}
	case p.Schema.OrNull:
		return []any{nil}
	case len(target.Properties) > 0 || target.Union != nil || name == "deleted" || endsIn("at date on reason error"):
		return []any{fake.Absent}
	case (target.Kind == ir.Integer || target.Kind == ir.Number) && !endsIn("id number version"):
		return []any{json.Number("0")}
	}
	return nil
}

// initial returns those values of an enum that are the states of new things.
func initial(enum []ir.Value) (states []any) {
	for state := range strings.FieldsSeq(initialStates) {
		for _, value := range enum {
			if text, _ := value.Text(); strings.EqualFold(text, state) {
				states = append(states, text)
			}
		}
	}
	return states
}
