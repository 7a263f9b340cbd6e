package state

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// notFilters are parameters that shape an answer, even if an item has a field of their name.
const notFilters = "sort sortby order orderby direction fields expand include embed select format page limit offset cursor perpage pagesize pretty apiversion"

// A test says whether a list shows an item.
type test func(*item) bool

// defaultFilter returns the value by which an enum filters when it is left out.
func (s *Store) defaultFilter(in *ir.Input) (any, bool) {
	target := s.Graph.Resolve(in.Schema)
	value, has := fake.Decode(cmp.Or(in.Schema.Default, target.Default))
	return value, has && len(target.Enum) > 0 && isScalar(value) && !meansAll(value)
}

func meansAll(value any) bool { return among(strings.ToLower(fake.Text(value)), "all any both *") }

// tests returns what the request's path and query ask of an item.
func (r *request) tests(l *listing) (all []test) {
	if via := r.via(); via != "" {
		all = append(all, r.belongs(via))
	}
	for _, in := range l.filters {
		name := cmp.Or(in.Wire, in.Name)
		value, given := r.call.Input[in.Name]
		members, isObject := value.(map[string]any)
		if !given {
			if value, has := r.defaultFilter(in); has {
				all = append(all, r.testOf(name, value, true))
			}
		} else if isObject && among(fake.Fold(name), "filter filters where") {
			for name, value := range members {
				all = append(all, r.testOf(name, value, false))
			}
		} else if value != "*" && (!meansAll(value) || len(r.Graph.Resolve(in.Schema).Enum) == 0) {
			all = append(all, r.testOf(name, value, false))
		}
	}
	return slices.DeleteFunc(all, func(t test) bool { return t == nil })
}

// belongs tests whether an item was created under the path's last variable, or names it as its owner.
func (r *request) belongs(via string) test {
	owner := r.values[len(r.values)-1]
	field, _ := r.fieldCalled(r.variables[len(r.variables)-1])
	if among(fake.Fold(field), idNames+" "+nameNames+" "+numberNames) {
		field = ""
	}
	return func(it *item) bool {
		return it.via == via || len(it.keys) > 1 && it.keys[0] == owner || field != "" && matches(it.fields[field], owner)
	}
}

// fieldCalled returns the field that a parameter names, and its schema, or nil.
func (r *request) fieldCalled(parameter string) (string, *ir.Schema) {
	if inner, isNested := strings.CutPrefix(parameter, "filter["); isNested {
		parameter = strings.TrimSuffix(inner, "]")
	}
	parameter = strings.TrimSuffix(strings.TrimPrefix(parameter, "filter."), "[]")
	for _, f := range r.formsOf(r.kind.schema) {
		for _, name := range []string{parameter, words.Singular(parameter), parameter + "s"} {
			if own, schema := f.field(name); schema != nil && (f.property(own) != nil || len(f.names) == 0) {
				return own, schema
			}
		}
	}
	return "", nil
}

// testOf returns nil for a parameter that is no filter. A lenient test passes an item that lacks the field.
func (r *request) testOf(parameter string, wanted any, lenient bool) test {
	name, schema := r.fieldCalled(parameter)
	if text, isText := wanted.(string); isText && (schema == nil || schema == anything) && among(fake.Fold(parameter), "q query search keyword") {
		return containing(text)
	} else if schema == nil || wanted == "" {
		return nil
	}
	target := r.Graph.Resolve(schema)
	if _, isFlag := wanted.(bool); isFlag && target.Kind != ir.Boolean && target != anything || lenient && !r.Faker.Fits(schema, wanted) {
		return nil // it asks for the field to be included, or means something else by the name
	}
	return func(it *item) bool {
		value, has := it.fields[name]
		return !has && (lenient || target == anything && it.form.rest != nil && !r.anyHas(name)) || matches(value, wanted)
	}
}

// anyHas reports whether the first few items of a kind without a schema have a field.
func (r *request) anyHas(name string) bool {
	const few = 20
	held := r.shelfAt(r.of, r.values, false).held()
	return slices.ContainsFunc(held[:min(few, len(held))], func(at *slot) bool { return at.item.fields[name] != nil })
}

// containing searches an item's texts. A query in some language, with a colon, passes all.
func containing(text string) test {
	if text = strings.ToLower(text); strings.ContainsAny(text, ":=") {
		return nil
	}
	return func(it *item) bool {
		for name, value := range it.fields {
			if own, _ := value.(string); !strings.HasSuffix(name, "url") && strings.Contains(strings.ToLower(own), text) {
				return true
			}
		}
		return false
	}
}

// matches reports whether a field's value is what a parameter asks for.
func matches(value, wanted any) bool {
	switch wanted := wanted.(type) {
	case []any:
		return len(wanted) == 0 || slices.ContainsFunc(wanted, func(one any) bool { return matches(value, one) })
	case map[string]any:
		for name, bound := range wanted {
			if !satisfies(value, name, bound) {
				return false
			}
		}
		return true
	}
	text := fake.Text(wanted)
	switch value := value.(type) {
	case nil:
		return text == "none" || text == "null"
	case map[string]any:
		return isCalled(value, text)
	case []any:
		has := func(text string) bool {
			return slices.ContainsFunc(value, func(one any) bool { return matches(one, text) })
		}
		return has(text) || !slices.ContainsFunc(strings.Split(text, ","), func(one string) bool { return !has(strings.TrimSpace(one)) })
	}
	return compare(value, wanted) == 0
}

// satisfies reads one member of a parameter that is an object: a bound, or a member of the field.
func satisfies(value any, name string, bound any) bool {
	switch order := compare(value, bound); name {
	case "gt", "gte", "lt", "lte":
		return value != nil && (order > 0 && name[0] == 'g' || order < 0 && name[0] == 'l' || order == 0 && len(name) == 3)
	case "eq", "in":
		return matches(value, bound)
	}
	members, isObject := value.(map[string]any)
	return !isObject && value != nil || matches(members[name], bound)
}

func compare(a, b any) int {
	textA, textB := plain(a), plain(b)
	if number, isNumber := a.(json.Number); isNumber && textA != textB && (!isDigits(textA) || len(textA) != len(textB)) {
		x, errA := number.Float64()
		y, errB := json.Number(textB).Float64()
		if errA == nil && errB == nil {
			return cmp.Compare(x, y)
		}
	}
	return cmp.Compare(textA, textB)
}

// plain is [fake.Text], but quick for a number.
func plain(value any) string {
	if number, isNumber := value.(json.Number); isNumber {
		return string(number)
	}
	return fake.Text(value)
}
